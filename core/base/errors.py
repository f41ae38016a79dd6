"""The errors that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class MienError(Exception):
    """Bad input or a missing resource, with a message that names the cause."""


class NotMedia(MienError):
    """The file is no photo or video."""


class FileError(MienError):
    """The system refused to read or write a file."""


class JobError(MienError):
    """A run or a study stopped before its end."""


@contextmanager
def own_errors() -> Iterator[None]:
    """For the Python API, whose callers need to catch only MienError."""
    try:
        yield
    except OSError as error:
        raise FileError(in_one_line(error)) from error


def in_one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror + f" ({error.filename})" * bool(error.filename)
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    text = " ".join(str(error).split())
    return text if isinstance(error, MienError) else f"{type(error).__name__}: {text}".removesuffix(": ")
