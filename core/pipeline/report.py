"""A run's account of itself: what was done to each file and face, and why."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from mien import __version__
from mien.core.base.choices import Verdict
from mien.core.base.errors import MienError
from mien.core.base.files import write_atomically
from mien.core.media.formats import format_named_by
from mien.core.pipeline.outcomes import FileOutcome, FileStatus, frames_by_action
from mien.core.pipeline.plan import real_path

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
SPANS_LISTED = 10
SOUND_DROPPED = "The sound was dropped, since a voice identifies people."
NO_REST = "A photo's blendshapes are written only where a labelled set has three or more photos of the person, to show their rest."


@dataclass
class Report:
    settings: dict[str, object] = field(default_factory=dict)
    files: list[FileOutcome] = field(default_factory=list)
    verdict: Verdict | None = None  # of a shared set's audit
    notes: list[str] = field(default_factory=list)  # on a shared set; the last says whether it is ready

    @property
    def complete(self) -> bool:
        """Whether all media were written, and no stretch of a clip withheld."""
        statuses = {file.status for file in self.files} - {FileStatus.IGNORED}
        greyed = any(span.withheld for file in self.files for span in file.review)
        return bool(statuses) and statuses <= {FileStatus.WRITTEN, FileStatus.SKIPPED} and not greyed

    def lines(self) -> Iterator[str]:
        """What the user should know after a run."""
        for file in self.files:
            if file.why and file.status not in (FileStatus.WRITTEN, FileStatus.SKIPPED):
                yield f"{file.status.capitalize()} {file.input}: {file.why}"
            if file.stray and file.stray not in file.why:
                yield f"{file.stray} is not from this run, so check it before sharing."
            if file.review:
                yield f"Review these moments of {file.input}:"
                yield from (f"  {span}" for span in file.review[:SPANS_LISTED])
            if len(file.review) > SPANS_LISTED:
                yield f"  and {len(file.review) - SPANS_LISTED} more, which --report lists."
        if any(file.sound_dropped for file in self.files):
            yield f"{SOUND_DROPPED} --keep-audio keeps it."
        if self.settings.get("measures") and any(file.faces for file in self.files):
            yield NO_REST
        stills = [face.action for file in self.files for face in file.faces]
        frames = frames_by_action(track for file in self.files for track in file.tracks)
        line = f"Files: {tally(file.status for file in self.files)}."
        line += f" Faces: {tally(stills)}." * bool(stills or not frames)
        yield line + f" Faces in video frames: {tally(frames)}." * bool(frames)
        if any(file.status is FileStatus.SKIPPED for file in self.files):
            yield "Skipped files were already done: input, settings, model and output match an earlier run."
        yield from self.notes

    def table(self) -> pd.DataFrame:
        """A row for each input."""
        import pandas as pd

        rows = [(f.input, str(f.status), f.why, len(f.faces or f.tracks), f.outputs) for f in self.files]
        return pd.DataFrame(rows, columns=["input", "status", "why", "faces", "outputs"])

    def save(self, path: Path) -> None:
        _check_replaceable(path)
        files = [file.as_json() for file in self.files]
        report = {"format": FORMAT, "mien": __version__, "settings": self.settings, "files": files}
        write_atomically(path, json.dumps(report, indent=1).encode())

    def _repr_html_(self) -> str:
        from mien.core.base.tables import as_html

        return as_html(list(self.lines()), [self.table()])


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


def tally(words: Iterable[str]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in Counter(words).most_common()) or "none"
