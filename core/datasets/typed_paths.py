"""Matching the paths in a manifest with files: any slashes or capitals, another computer's folders, no extension."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path, PurePosixPath, PureWindowsPath

from mien.core.base.errors import MienError
from mien.core.media.formats import format_named_by

Parts = tuple[str, ...]


def finder(files: list[str], typed: list[str], folder: Path, confined: bool) -> Callable[[str], str | None]:
    """`files` lie in `folder`. Unless `confined` to those, a path may lead to a photo elsewhere."""
    exact, by_name = set(files), defaultdict(list)
    for file in files:
        *folders, name = _parts(file)
        for known in {name, PurePosixPath(name).stem}:
            by_name[(*folders, known)].append(file)
            for start in range(1, len(folders) + 1):
                by_name[("*", *folders[start:], known)].append(file)

    def surplus(paths: list[Parts]) -> int:
        """How many leading folders to drop. All paths lose the same ones, so p9/happy.jpg never becomes happy.jpg."""
        shared = len(
            list(takewhile(lambda level: len(set(level)) == 1, zip(*(p[:-1] for p in paths), strict=False)))
        )
        return max(range(shared + 1), key=lambda start: sum(path[start:] in by_name for path in paths))

    absolute = surplus([_parts(path) for path in typed if _is_absolute(path)])
    relative = surplus([_parts(path) for path in typed if not _is_absolute(path)])

    def find(path: str) -> str | None:
        path = path.replace("\\", "/")
        if path in exact:
            return path
        if not confined and format_named_by(PurePosixPath(path)) and os.path.isfile(folder / path):
            there = Path(os.path.relpath(folder / path, folder)).as_posix()
            if there in exact or there.startswith("../"):
                return there
        wanted = _parts(path)
        keys = [wanted, ("*", *wanted), wanted[absolute if _is_absolute(path) else relative :]]
        matches = next((by_name[key] for key in keys if key in by_name), [])
        if len(matches) > 1:
            raise MienError(f"{path!r} could be {matches[0]} or {matches[1]}")
        return matches[0] if matches else None

    return find


def _parts(path: str) -> Parts:
    return PurePosixPath(unicodedata.normalize("NFC", path).replace("\\", "/").casefold()).parts


def _is_absolute(path: str) -> bool:
    return bool(PureWindowsPath(path).anchor)
