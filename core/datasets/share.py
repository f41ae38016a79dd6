"""An anonymized copy of an imported set, ready to share: new faces, new file names and new ids."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pandas as pd

from core.anonymize.batch import anonymize_files
from core.anonymize.linking import linked
from core.anonymize.outcomes import Action
from core.anonymize.plan import Job
from core.anonymize.settings import Settings
from core.anonymize.task import FileOutcome, Status
from core.audit.folders import Pair, audit_pairs
from core.audit.recognizers import best_recognizer
from core.choices import Cover
from core.datasets.dataset import Dataset
from core.datasets.entries import Entry
from core.errors import MienError
from core.media.formats import CLIP_FORMATS, format_named_by
from core.pools import Progress, quietly
from core.tables import as_csv


@dataclass(frozen=True)
class Shared:
    outcomes: list[FileOutcome]
    audit: str
    folder: Path
    map_file: Path

    def notice(self) -> str:
        return f"{self.folder} is ready to share. Keep {self.map_file} to yourself: it names the real people."


def share_dataset(
    dataset: Dataset,
    out: Path,
    settings: Settings,
    linkable: bool,
    progress: Progress = quietly,
    cluster: str | None = None,
) -> Shared:
    """`out` appears whole or not at all. The map back to the real ids is written beside it."""
    out = out.resolve()
    map_file = out.with_name(f"{out.name} - private map.csv")
    if format_named_by(out) or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise MienError(
            f"A data set is written whole, so OUT must be a new or empty folder, and {out} is not."
        )
    if map_file.exists():
        raise MienError(f"{map_file} is the map of an earlier copy. Move it, or choose another OUT.")

    def code(*parts: str) -> str:
        return settings.key.digest("shared", *parts).hex()[:12]

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".part", dir=out.parent) as scratch:
        folder = Path(scratch, "set")
        jobs = [
            _job(dataset, entry, folder / "faces" / code(entry.file, entry.digest), linkable)
            for entry in dataset.photos
        ]
        # Written in the order of the new names, so that file times don't give away the old order.
        work = sorted(zip(linked(jobs), dataset.photos, strict=True), key=lambda pair: pair[0].target)
        coming = anonymize_files([job for job, _ in work], settings, cluster=cluster)
        outcomes = list(progress(coming, len(work), "Anonymizing"))
        kept = {}
        for (job, entry), outcome in zip(work, outcomes, strict=True):
            if path := _labelled_face(outcome, settings.cover):
                kept[entry.file] = entry, Pair(job.source, [path], settings.cover is Cover.PORTRAIT)
            outcome.input, outcome.outputs = entry.file, [str(out / path.relative_to(folder))] if path else []
        if not kept:
            raise MienError(f"No file of {dataset.name} could be anonymized. The first: {outcomes[0].why}.")

        table = pd.DataFrame(
            {
                "file": f"faces/{pair.outputs[0].name}",
                "person": e.person and f"p{code(e.person)}",
                "emotion": e.emotion,
            }
            | {"real file": e.file, "real person": e.person}
            for e, pair in kept.values()
        )
        pairs, recognizer = {name: pair for name, (_, pair) in kept.items()}, best_recognizer()
        audit = audit_pairs(pairs, [entry for entry, _ in kept.values()], recognizer, progress)
        (folder / "manifest.csv").write_bytes(as_csv(table[["file", "person", "emotion"]]))
        text = [_what_it_is(dataset, settings, linkable), audit.summary(), recognizer.notice()]
        text += [audit.attack_table().to_string(index=False)] if audit.attacks else []
        (folder / "audit.txt").write_text("\n\n".join(text) + "\n", encoding="utf-8")
        with open(map_file, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as private:
            private.write(as_csv(table))
        if out.exists():
            out.rmdir()
        shutil.move(folder, out)
    return Shared(outcomes, f"{audit.summary()} {recognizer.notice()}", out, map_file)


def _job(dataset: Dataset, entry: Entry, stem: Path, linkable: bool) -> Job:
    """Clips keep their format. Photos all become PNG, since a format can tell where a photo came from."""
    name = PurePosixPath(entry.file)
    is_clip = format_named_by(name) in CLIP_FORMATS
    target = stem.with_suffix(name.suffix.lower() if is_clip else ".png")
    return Job(dataset.path(entry), target, True, None if is_clip else "PNG", entry.person * linkable)


def _labelled_face(outcome: FileOutcome, cover: Cover) -> Path | None:
    """The one output that the labels describe. Portraits of bystanders are deleted."""
    paths = list(map(Path, outcome.outputs))
    if paths and cover is Cover.PORTRAIT and outcome.faces[0]["action"] == Action.OMITTED:
        outcome.status, outcome.why = Status.WITHHELD, "its largest face could not be redrawn"
    keep = outcome.status is Status.WRITTEN
    for path in paths[keep:]:
        path.unlink()
    return paths[0] if keep else None


def _what_it_is(dataset: Dataset, settings: Settings, linkable: bool) -> str:
    shown = (
        "portraits of invented people"
        if settings.cover is Cover.PORTRAIT
        else "real scenes, in which only the faces are invented"
    )
    each = (
        "Each person keeps one stand-in, so the set is pseudonymized."
        if linkable
        else "Each file has a stand-in of its own."
    )
    synthetic = " The originals are synthetic too." * dataset.synthetic
    return f"Made with Mien: {shown}. {each} The manifest's ids still tell which files are of one person.{synthetic}"
