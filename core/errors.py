"""The one error that users are meant to read."""


class MienError(Exception):
    """Bad input or a missing resource, with a message that names the cause."""
