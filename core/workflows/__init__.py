"""What a page, a command and the Python API each call."""
