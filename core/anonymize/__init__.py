"""Anonymizing an image, a file, and a whole tree of files."""
