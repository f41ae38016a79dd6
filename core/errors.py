"""The errors that users are meant to read."""


class MienError(Exception):
    """Bad input or a missing resource, with a message that names the cause."""


class NotMedia(MienError):
    """The file is no photo or video."""


def in_one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror + f" ({error.filename})" * bool(error.filename)
    text = " ".join(str(error).split())
    return text if isinstance(error, MienError) else f"{type(error).__name__}: {text}"
