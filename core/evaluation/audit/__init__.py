"""Checking anonymized photos, of Mien or of any other tool, against their originals."""
