"""Unpacking a zip of photos inside the workspace, for as long as it is being read."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from filelock import FileLock, Timeout

from mien.core.base.errors import MienError
from mien.core.base.workspace import workspace
from mien.core.datasets.manifest import SUFFIXES

MAX_FILES = 2_000_000
MAX_UNPACKED_BYTES = 20 * 2**30
MAX_INFLATION = 200  # photos hardly pack at all
_UNPACKING, _PREVIEWING = "unpacking", "previewing"
_LABELS = (*SUFFIXES, ".txt", ".json", ".npy")


@contextmanager
def opened(source: Path | BinaryIO, labels_only: bool = False) -> Iterator[Path]:
    """A folder or a manifest as it is, and a zip as a folder. With `labels_only`, a zip's photos are empty files."""
    if isinstance(source, Path) and not source.exists():
        raise MienError(f"{source} does not exist.")
    if isinstance(source, Path) and (source.is_dir() or source.suffix.lower() != ".zip"):
        yield source
        return
    place = _PREVIEWING if labels_only else _UNPACKING  # apart, so that a preview never waits for an import
    with FileLock(workspace("locks") / place):
        shutil.rmtree(workspace(place))  # faces that a killed import left
        with tempfile.TemporaryDirectory(dir=workspace(place)) as folder:
            try:
                _unpack(source, Path(folder), labels_only)
            except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
                raise MienError(
                    f"The zip is damaged or locked ({error}). Unpack it and import the folder."
                ) from None
            yield Path(folder)


def holds(folder: Path) -> bool:
    """Whether it came out of a zip, whose manifest has no business with other files of this computer."""
    place = folder.parent
    return place.name in (_UNPACKING, _PREVIEWING) and place.samefile(workspace(place.name))


def clear_abandoned() -> None:
    """The faces that a killed import left, unless another import is at work and has cleared them."""
    for place in (_UNPACKING, _PREVIEWING):
        with suppress(Timeout), FileLock(workspace("locks") / place, timeout=0):
            shutil.rmtree(workspace(place))


def _unpack(source: Path | BinaryIO, folder: Path, labels_only: bool) -> None:
    with zipfile.ZipFile(source) as archive:
        members = [member for member in archive.infolist() if "__MACOSX" not in member.filename]
        size, packed = sum(m.file_size for m in members), sum(m.compress_size for m in members)
        if len(members) > MAX_FILES or size > min(MAX_UNPACKED_BYTES, 2**27 + MAX_INFLATION * packed):
            raise MienError(
                f"The zip unpacks to {size / 2**30:.1f} GiB in {len(members):,} files. The limits are "
                f"{MAX_UNPACKED_BYTES >> 30} GiB, {MAX_INFLATION} times its own size and {MAX_FILES:,} files."
            )
        for member in members:
            path = PureWindowsPath(member.filename)  # knows both kinds of slash
            if path.anchor or ".." in path.parts:
                raise MienError(f"The zip is refused: {member.filename} would land outside its folder.")
            member.filename = member.filename.replace("\\", "/")
        for member in members:
            place = folder / member.filename
            if labels_only and not member.is_dir() and place.suffix.lower() not in _LABELS:
                place.parent.mkdir(parents=True, exist_ok=True)
                place.touch()
            else:
                archive.extract(member, folder)
