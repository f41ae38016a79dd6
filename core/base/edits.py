"""A user's corrections to a file, and the JSON that holds them.

A person is named by where their face is, and a file by its content. A number could come to mean somebody else.
"""

import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from mien.core.base.choices import chosen
from mien.core.base.errors import MienError
from mien.core.base.files import AnyPath

FORMAT = 1


class Do(StrEnum):
    LEAVE = "leave visible"
    PARTICIPANT = "participant"
    NOT_A_FACE = "not a face"
    REDRAW = "new stand-in"
    JOIN = "join"
    SPLIT = "split"
    COVER = "cover"


# The keys that each needs, and those that it may have.
_KEYS = {do: ({"face"}, set[str]()) for do in Do} | {
    Do.JOIN: ({"face", "other"}, set()),
    Do.SPLIT: ({"face", "start"}, set()),
    Do.COVER: ({"box"}, {"start", "end", "page"}),
}


@dataclass(frozen=True)
class Place:
    """A point on a face."""

    x: float
    y: float
    seconds: float = 0
    page: int = 1

    def __str__(self) -> str:
        when = f" at {self.seconds:g} s" * bool(self.seconds) + f" on page {self.page}" * (self.page > 1)
        return f"x {self.x:g}, y {self.y:g}{when}"


@dataclass(frozen=True)
class Edit:
    do: Do
    face: Place | None = None
    other: Place | None = None
    box: tuple[int, int, int, int] | None = None  # left, top, right, bottom
    start: float = 0
    end: float = math.inf
    page: int = 1

    def check_fits(self, size_wh: Sequence[int]) -> None:
        if self.box and (min(self.box[2:]) <= 0 or self.box[0] >= size_wh[0] or self.box[1] >= size_wh[1]):
            raise MienError(f"the box {list(self.box)} of its edits lies outside the picture")

    def as_json(self) -> dict[str, Any]:
        needed, allowed = _KEYS[self.do]
        given = asdict(self).items()
        return {"do": self.do} | {k: v for k, v in given if k in needed | allowed and v != math.inf}

    @staticmethod
    def parse(stored: object) -> Edit:
        do = chosen(Do, _object(stored, {"do"}, set(Edit.__dataclass_fields__))["do"])
        values = _object(stored, {"do", *_KEYS[do][0]}, _KEYS[do][1])
        edit = Edit(do, **{key: _value(key, value) for key, value in values.items() if key != "do"})
        if edit.end < edit.start:
            raise MienError("it ends before it starts")
        return edit


@dataclass(frozen=True)
class FileEdits:
    name: str  # only for messages
    sha256: str
    edits: tuple[Edit, ...]


def as_json(files: Iterable[FileEdits]) -> bytes:
    listed = [vars(file) | {"edits": [edit.as_json() for edit in file.edits]} for file in files]
    return json.dumps({"format": FORMAT, "files": listed}, indent=1).encode()


def parse_edits(content: bytes, name: str) -> list[FileEdits]:
    where, files = name, list[FileEdits]()
    try:
        stored = _object(json.loads(content), {"format", "files"})
        if stored["format"] != FORMAT:
            raise MienError(f"its format is not {FORMAT}")
        for number, listed in enumerate(_list(stored, "files"), 1):
            where, edits = f"{name}, file {number}", []
            file = _object(listed, {"name", "sha256", "edits"})
            digest = str(file["sha256"]).lower()
            if not re.fullmatch(r"[0-9a-f]{64}", digest):
                raise MienError("'sha256' must be the file's SHA-256, in 64 hexadecimal digits")
            if any(digest == other.sha256 for other in files):
                raise MienError("an earlier file has the same SHA-256")
            for place, edit in enumerate(_list(file, "edits"), 1):
                where = f"{name}, file {number}, edit {place}"
                edits.append(Edit.parse(edit))
            files.append(FileEdits(str(file["name"]), digest, tuple(edits)))
    except (ValueError, RecursionError) as error:
        raise MienError(f"{name} is no JSON file: {error}") from None
    except MienError as error:
        raise MienError(f"{where}: {str(error).rstrip('.')}.") from None
    return files


def read_edits(path: AnyPath | None) -> list[FileEdits]:
    return parse_edits(Path(path).read_bytes(), str(path)) if path else []


def edits_by_digest(files: Sequence[FileEdits], digests: Iterable[str]) -> dict[str, tuple[Edit, ...]]:
    """A cover that silently went unapplied would be a leak, so each file must be among the inputs."""
    present = set(digests)
    if strays := [file.name for file in files if file.sha256 not in present]:
        raise MienError(
            f"The edits for {', '.join(map(repr, strays[:5]))} fit no input. Edits are bound to a file's content: "
            "it has changed, or is not among the inputs."
        )
    return {file.sha256: file.edits for file in files}


def _object(value: object, needed: set[str], allowed: Iterable[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise MienError(f"it needs an object with {_listed(needed)}")
    if missing := needed - value.keys():
        raise MienError(f"it lacks {_listed(missing)}")
    if unknown := value.keys() - needed - set(allowed):
        raise MienError(f"{_listed(unknown)} has no meaning here")
    return value


def _list(values: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(values[key], list):
        raise MienError(f"{key!r} must be a list")
    return list(values[key])


def _value(key: str, value: Any) -> Any:
    if key in ("face", "other"):
        return Place(**{k: _value(k, v) for k, v in _object(value, {"x", "y"}, {"seconds", "page"}).items()})
    if key == "box":
        edges = [_value("an edge", edge) for edge in value] if isinstance(value, list | tuple) else []
        if len(edges) != 4 or edges[0] >= edges[2] or edges[1] >= edges[3]:
            raise MienError("'box' must be [left, top, right, bottom], and not empty")
        return (*map(math.floor, edges[:2]), *map(math.ceil, edges[2:]))
    if type(value) not in (int, float) or not abs(value) < 1e9:
        raise MienError(f"{key!r} must be a number")
    if key == "page" and (type(value) is not int or value < 1):
        raise MienError("'page' must be a whole number from 1")
    return value


def _listed(keys: Iterable[str]) -> str:
    return ", ".join(map(repr, sorted(keys)))
