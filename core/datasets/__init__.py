"""Labelled face sets: reading, measuring and storing them."""
