"""Pseudonymization: each labelled person keeps one stand-in in all their files."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from mien.core.base.choices import FolderLayout
from mien.core.base.errors import MienError
from mien.core.datasets.listing import UnknownLayout, list_photos
from mien.core.pipeline.plan import PlannedFile

REFERENCES = 5


def with_people(
    files: list[PlannedFile], folders: list[Path], layout: FolderLayout | None = None
) -> list[PlannedFile]:
    """The files, each with the person that its folder's layout or manifest names."""
    people: dict[str, str] = {}
    for folder in folders:
        if not folder.is_dir():
            raise MienError(f"--linkable needs labelled folders or an imported set, and {folder} is a file.")
        try:
            root, _, entries = list_photos(folder, all_views=True, folders=layout)
        except UnknownLayout as error:
            raise MienError(f"--linkable needs to know who is who in {folder}. {error}") from None
        people |= {os.path.abspath(root / entry.file): entry.person for entry in entries}
    return linked(
        [replace(planned, person=people.get(os.path.abspath(planned.source), "")) for planned in files]
    )


def linked(files: list[PlannedFile]) -> list[PlannedFile]:
    theirs = defaultdict(list)
    for planned in files:
        theirs[planned.person].append(planned.source)
    return [
        replace(planned, references=tuple(theirs[planned.person][:REFERENCES])) if planned.person else planned
        for planned in files
    ]
