"""Writing files so that a crash or a full disk leaves no half of one."""

import hashlib
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

AnyPath = str | os.PathLike[str]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` once the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield scratch
        os.replace(scratch, path)
    except OSError as error:
        if error.errno and (
            not error.filename or str(scratch) in (str(error.filename), str(error.filename2))
        ):
            raise OSError(error.errno, error.strerror, str(path)) from error  # users know no scratch file
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_privately(path: Path, content: bytes) -> None:
    """A new file that only its owner can read. Windows ignores modes, but a file keeps the rights of the folder it was made in."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as private:
        scratch = Path(private, "part")
        scratch.touch(0o600)
        scratch.write_bytes(content)
        path.touch(0o600, exist_ok=False)
        scratch.replace(path)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(folder: Path) -> Iterator[Path]:
    """Every file of a tree in a steady order, through links but never in a circle. Then the folders that can't be read."""
    visited = set()
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append, followlinks=True):
        real = os.path.realpath(parent)
        folders[:], names[:] = ([], []) if real in visited else (sorted(folders), sorted(names))
        visited.add(real)
        yield from (Path(parent, name) for name in names)
    yield from (Path(error.filename) for error in errors)
