"""A run's account of itself: what was done to each file and face, and why."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from core import VERSION
from core.anonymize.outcomes import Span
from core.anonymize.plan import real_path
from core.anonymize.task import FileOutcome, Status
from core.errors import MienError
from core.files import write_atomically
from core.media.formats import format_named_by

FORMAT = 1
SPANS_TOLD = 10
SOUND_DROPPED = "The sound was dropped, since a voice identifies people."


def check_report_path(path: Path, out: Path) -> None:
    folder = path.parent.resolve()
    if real_path(out) in map(real_path, (path, folder, *folder.parents)):
        raise MienError(f"The report names the real files, so it can't lie in {out}. Put it beside that.")
    if format_named_by(path) or out.resolve().is_relative_to(path.resolve()):
        raise MienError(f"The report can't be written to {path}. Name a .json file of its own.")
    _check_replaceable(path)


def _check_replaceable(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if re.match(rb'{\s*"format":\s*\d+,\s*"mien":', file.read(100)):
                return
    if os.path.lexists(path):
        raise MienError(f"{path} exists and is no report of Mien's. Give the report another name.")


def write_report(path: Path, outcomes: list[FileOutcome], **settings: object) -> None:
    _check_replaceable(path)
    report = {"format": FORMAT, "mien": VERSION, "settings": settings, "files": list(map(asdict, outcomes))}
    write_atomically(path, json.dumps(report, indent=1, default=str).encode())


def told(outcomes: list[FileOutcome]) -> Iterator[str]:
    """What the user should know after a run, a line at a time."""
    for outcome in outcomes:
        if outcome.why and outcome.status not in (Status.WRITTEN, Status.SKIPPED):
            yield f"{outcome.status.capitalize()} {outcome.input}: {outcome.why}"
        if outcome.stray and outcome.stray not in outcome.why:
            yield f"{outcome.stray} is not from this run, so check it before sharing."
        if outcome.review:
            yield f"Review these moments of {outcome.input}:"
            yield from (f"  {Span(**span)}" for span in outcome.review[:SPANS_TOLD])
        if len(outcome.review) > SPANS_TOLD:
            yield f"  and {len(outcome.review) - SPANS_TOLD} more, which --report lists."
    if any(outcome.sound_dropped for outcome in outcomes):
        yield f"{SOUND_DROPPED} --keep-audio keeps it."
    faces = [face for outcome in outcomes for face in outcome.faces]
    line = f"Files: {tally(outcome.status for outcome in outcomes)}."
    frames = sum((Counter(face["frames"]) for face in faces if "frames" in face), Counter[str]())
    stills = [face["action"] for face in faces if "frames" not in face]
    line += f" Faces: {tally(stills)}." * bool(stills or not frames)
    yield line + f" Faces in video frames: {tally(frames)}." * bool(frames)
    if any(outcome.status is Status.SKIPPED for outcome in outcomes):
        yield "Skipped files were already done: input, settings, model and output match an earlier run."


def all_written(outcomes: list[FileOutcome]) -> bool:
    statuses = {outcome.status for outcome in outcomes} - {Status.IGNORED}
    greyed = any(span["withheld"] for outcome in outcomes for span in outcome.review)
    return bool(statuses) and statuses <= {Status.WRITTEN, Status.SKIPPED} and not greyed


def tally(words: Iterable[str]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in Counter(words).most_common()) or "none"
