"""Pseudonymization: each labelled person keeps one stand-in in all their files."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from core.anonymize.plan import Job
from core.datasets.folder_layout import FolderLayout
from core.datasets.listing import UnknownLayout, list_photos
from core.errors import MienError

REFERENCES = 5


def with_people(jobs: list[Job], folders: list[Path], layout: FolderLayout | None = None) -> list[Job]:
    """The jobs, each with the person that its folder's layout or manifest names."""
    people: dict[str, str] = {}
    for folder in folders:
        if not folder.is_dir():
            raise MienError(f"--linkable needs labelled folders or an imported set, and {folder} is a file.")
        try:
            root, _, entries = list_photos(folder, all_views=True, folders=layout)
        except UnknownLayout as error:
            raise MienError(f"--linkable needs to know who is who in {folder}. {error}") from None
        people |= {os.path.abspath(root / entry.file): entry.person for entry in entries}
    return linked([replace(job, person=people.get(os.path.abspath(job.source), "")) for job in jobs])


def linked(jobs: list[Job]) -> list[Job]:
    theirs = defaultdict(list)
    for job in jobs:
        theirs[job.person].append(job.source)
    return [
        replace(job, references=tuple(theirs[job.person][:REFERENCES])) if job.person else job for job in jobs
    ]
