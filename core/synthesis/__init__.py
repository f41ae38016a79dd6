"""Inventing a face: what it keeps, who wears it, and how it is drawn."""
