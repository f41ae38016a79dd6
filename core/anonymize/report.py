"""A run's account of itself: what was done to each file and face, and why."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from core import VERSION
from core.anonymize.batch import FileOutcome
from core.anonymize.plan import Job, real_path
from core.errors import MienError
from core.files import write_atomically
from core.media.formats import format_named_by

FORMAT = 1


def check_report_path(path: Path, jobs: list[Job], *others: Path | None) -> None:
    # An earlier report in an input folder is no input, so it may be replaced.
    media = [file for job in jobs for file in (job.source, job.target) if job.named or file.suffix != ".json"]
    taken = {real_path(file) for file in (*media, *others) if file}
    if real_path(path) in taken or format_named_by(path) or path.is_dir():
        raise MienError(f"The report can't be written to {path}. Name a .json file of its own.")


def write_report(path: Path, outcomes: list[FileOutcome], **settings: object) -> None:
    report = {"format": FORMAT, "mien": VERSION, "settings": settings, "files": list(map(asdict, outcomes))}
    write_atomically(path, json.dumps(report, indent=1, default=str).encode())


def summary(outcomes: list[FileOutcome]) -> str:
    files = tally(outcome.status for outcome in outcomes)
    faces = tally(face["action"] for outcome in outcomes for face in outcome.faces)
    return f"Files: {files}. Faces: {faces}."


def tally(words: Iterable[str]) -> str:
    return ", ".join(f"{count} {word}" for word, count in Counter(words).most_common()) or "none"
