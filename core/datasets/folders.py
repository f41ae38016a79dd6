"""Sets that are labelled by the names of their folders and files. Mien asks where it would have to guess."""

import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import PurePosixPath

from mien.core.base.choices import FolderLayout
from mien.core.base.errors import MienError
from mien.core.datasets.entries import Entry, emotion_name, is_emotion


class UnknownLayout(MienError):
    pass


def read_folders(files: list[str], layout: FolderLayout | None = None) -> list[Entry]:
    nested = [file for file in files if "/" in file]
    return _read(nested, layout or _evident_layout(nested)) if nested else []


def _read(files: list[str], layout: FolderLayout) -> list[Entry]:
    levels, entries = layout.split("/"), []
    for file in files:
        path = PurePosixPath(unicodedata.normalize("NFC", file))
        # happy_2.jpg is a second take of happy.jpg.
        stem = re.sub(r"(?<=[^\W\d_])[\W\d_]+$", "", path.stem) if levels[-1] == "emotion" else path.stem
        if len(path.parts) >= len(levels):
            names = dict(zip(levels, (*path.parts[-len(levels) : -1], stem), strict=True))
            entries.append(Entry(file, names["person"], emotion_name(names["emotion"])))
    return entries


def _evident_layout(files: list[str]) -> FolderLayout:
    """Known emotions tell which names are the labels. Half must be known, since a person may be called Joy."""
    readings = {
        layout: _read(files, layout) for layout in FolderLayout if layout is not FolderLayout.EMOTION_PERSON
    }
    known = {layout: sum(is_emotion(e.emotion) for e in entries) for layout, entries in readings.items()}
    layout = max(known, key=known.__getitem__)
    if known[layout] < max(1, len(readings[layout]) / 2) or (
        layout is FolderLayout.PERSON_EMOTION_PHOTO and _files_could_be_people(readings[layout])
    ):
        raise UnknownLayout(
            f"In paths such as {max(files, key=lambda file: file.count('/'))}, Mien can't tell which name is the person "
            f"and which the emotion. Choose the layout (--layout) from {', '.join(FolderLayout)}, "
            "or add a manifest with the columns file, person and emotion."
        )
    return layout


def _files_could_be_people(entries: list[Entry]) -> bool:
    """As in study/happy/Ada.jpg, where "study" is nobody."""
    stems = defaultdict[str, Counter[str]](Counter)
    for entry in entries:
        stems[entry.person][PurePosixPath(entry.file).stem] += 1
    if len(stems) == 1:
        return any(uses > 1 or not stem.isdigit() for stem, uses in stems[entries[0].person].items())
    return any(
        sum(uses > 1 and not re.search(r"\d", stem) for stem, uses in theirs.items()) > 1
        for theirs in stems.values()
    )
