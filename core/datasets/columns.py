"""Which column of a manifest is the file, the person and the emotion."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from mien.core.base.errors import MienError

ROLES = ("file", "person", "emotion")
NONE = "none"  # chosen for a role that no column has
# The clearest headings first.
_HEADINGS = {
    "file": ("file", "filename filepath path image imagefile imagename imagepath photo picture"),
    "person": ("person", "personid subject subjectid participant participantid patient patientid identity", "id name"),
    "emotion": ("emotion", "emotionlabel expression", "mood feeling", "label"),
}  # fmt: skip
_ATTRIBUTES = ("gender", "sex", "age", "race", "ethnicity", "view", "note", "notes", "comment", "comments")
Chosen = Mapping[str, str]  # headings by role, as the user gives them


@dataclass(frozen=True)
class Columns:
    header: list[str]
    places: dict[str, int]  # by role
    doubts: dict[str, str]  # by role: why the user has to say

    @property
    def attributes(self) -> dict[str, int]:
        others = {name.casefold(): i for i, name in enumerate(self.header) if i not in self.places.values()}
        return {name: place for name, place in others.items() if name}

    def description(self) -> str:
        parts = [
            f"{role} from {self.header[self.places[role]]!r}" if role in self.places else f"no {role}"
            for role in ROLES
        ]
        parts += [f"other labels: {', '.join(self.attributes)}"] * bool(self.attributes)
        return f"Columns: {'; '.join(parts)}."


def is_header(row: list[str], chosen: Chosen) -> bool:
    wanted = [_plain(chosen["file"])] if "file" in chosen else " ".join(_HEADINGS["file"]).split()
    return sum(map(bool, row)) > 1 and any(_plain(cell) in wanted for cell in row)


def find_columns(header: list[str], rows: list[list[str]], chosen: Chosen) -> Columns:
    places = {role: _place(header, name) for role, name in chosen.items() if name != NONE or role == "file"}
    if len(set(places.values())) < len(places):
        raise MienError("One column can't have two roles.")
    doubts = {}
    for role in (role for role in ROLES if role not in chosen):
        free = {i: _plain(name) for i, name in enumerate(header) if name and i not in places.values()}
        tiers = ([i for i in free if free[i] in words.split()] for words in _HEADINGS[role])
        found = next(filter(None, tiers), [])
        if role == "person" and found and free[found[0]] in _HEADINGS[role][-1].split():
            # "ID" and "Name" are as often the row's or the photo's. A person comes again.
            repeating = [i for i in found if _count(rows, i) < _count(rows, places["file"])]
            if not repeating:
                doubts[role] = f"{header[found[0]]!r} differs in every row, so it may not be the person."
            found = repeating or found
        if len(found) > 1:
            doubts[role] = f"{' and '.join(repr(header[i]) for i in found)} could each be the {role}."
        if found:
            places[role] = found[0]
    unknown = [
        repr(header[i])
        for i in Columns(header, places, {}).attributes.values()
        if _plain(header[i]) not in _ATTRIBUTES
    ]
    for role in (role for role in ROLES if unknown and role not in {*places, *chosen}):
        doubts[role] = f"No heading names the {role}. Is it {' or '.join(unknown[:5])}?"
    return Columns(header, places, doubts)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold()) or heading


def _place(header: list[str], name: str) -> int:
    found = [i for i, cell in enumerate(header) if cell == name]
    found = found or [i for i, cell in enumerate(header) if _plain(cell) == _plain(name)]
    if len(found) != 1:
        raise MienError(f"{name!r} must be one of the columns, which are: {', '.join(header)}.")
    return found[0]


def _count(rows: list[list[str]], place: int) -> int:
    return len({row[place] for row in rows if any(row[place : place + 1])})
