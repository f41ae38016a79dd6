"""Anonymizing an image, a clip, a file and a tree of files."""
