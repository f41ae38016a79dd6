"""The one error that users are meant to read."""


class MienError(Exception):
    """Bad input or a missing resource, with a message that names the cause."""


def in_one_line(error: Exception) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, MienError) else f"{type(error).__name__}: {text}"
