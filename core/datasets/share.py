"""An anonymized copy of an imported set: new faces, new file names and new ids."""

import os
import shutil
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import pandas as pd

from core.anonymize.batch import anonymize_files
from core.anonymize.linking import linked
from core.anonymize.outcomes import Action
from core.anonymize.plan import Job
from core.anonymize.settings import Key, Settings
from core.anonymize.task import FileOutcome, Status
from core.audit.folders import Audit, Pair, audit_pairs
from core.audit.recognizers import Recognizer
from core.audit.verdict import Verdict
from core.choices import Cover
from core.datasets.dataset import Dataset
from core.datasets.entries import Entry, emotion_name, is_emotion
from core.errors import MienError
from core.media.formats import CLIP_FORMATS, format_named_by
from core.pools import Progress, quietly
from core.tables import as_csv

LINKABLE = (
    "Each person keeps one stand-in, so the set is pseudonymized. An attacker who knows whom one shared file "
    "shows finds that person's others by the stand-in. That is why attackers who learn from anonymized files can "
    "name up to all of the people; it does not mean that a stand-in resembles its person."
)
SCENES = (
    "Hair, body and place are real, and can tell who it is whatever face is drawn. Share scenes only with "
    "people who are bound to confidence; to publish, write portraits."
)


@dataclass(frozen=True)
class Shared:
    outcomes: list[FileOutcome]
    audit: list[str]  # in paragraphs
    verdict: Verdict
    folder: Path
    map_file: Path

    def notice(self) -> str:
        if self.verdict is Verdict.FAILED:
            return f"The audit failed, so {self.folder} was not written."
        state = (
            "is ready to share"
            if self.verdict is Verdict.PASSED
            else "is written but not verified: only an independent recogniser can clear it. Write it anew with one"
        )
        return f"{self.folder} {state}. Keep {self.map_file} to yourself: it names the real people."


@dataclass(frozen=True)
class _File:
    real: Entry
    public: Entry
    pair: Pair
    outcome: FileOutcome

    def withhold(self, why: str) -> None:
        self.pair.outputs[0].unlink()
        self.outcome.status, self.outcome.why = Status.WITHHELD, why


def unknown_labels(dataset: Dataset) -> list[str]:
    """These would be published as they are, and may be names."""
    return sorted({e.emotion for e in dataset.photos if e.emotion and not is_emotion(e.emotion)})


def share_dataset(
    dataset: Dataset,
    out: Path,
    settings: Settings,
    linkable: bool,
    recognizer: Recognizer,
    confirmed_labels: Collection[str] = (),
    progress: Progress = quietly,
    cluster: str | None = None,
) -> Shared:
    """`out` appears whole or not at all. The map back to the real ids is written beside it."""
    if unconfirmed := sorted(set(unknown_labels(dataset)) - set(map(emotion_name, confirmed_labels))):
        raise MienError(
            f"The copy would publish labels that Mien doesn't know, and that may name people: "
            f"{', '.join(map(repr, unconfirmed))}. Confirm each with --confirm-label, or correct them and import again."
        )
    out = out.resolve()
    map_file = out.with_name(f"{out.name} - private map.csv")
    if format_named_by(out) or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise MienError(
            f"A data set is written whole, so OUT must be a new or empty folder, and {out} is not."
        )
    if map_file.exists():
        raise MienError(f"{map_file} is the map of an earlier copy. Move it, or choose another OUT.")

    key = settings.key if linkable else Key()  # else one key would link the people of two sets

    def code(*parts: str) -> str:
        return key.digest("shared", *parts).hex()[:12]

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".part", dir=out.parent) as scratch:
        folder = Path(scratch, "set")
        jobs = [
            _job(dataset, entry, folder / "faces" / code(entry.file, entry.digest), linkable)
            for entry in dataset.photos
        ]
        # Written in the order of the new names, so that file times don't give away the old order.
        work = sorted(zip(linked(jobs), dataset.photos, strict=True), key=lambda pair: pair[0].target)
        settings = replace(settings, labelled=True)
        coming = anonymize_files([job for job, _ in work], settings, cluster=cluster, recorded=False)
        outcomes, files = list(progress(coming, len(work), "Anonymizing")), {}
        for (job, real), outcome in zip(work, outcomes, strict=True):
            path = _labelled_face(outcome, settings.cover)
            outcome.input, outcome.outputs = real.file, []
            if path:
                public = Entry(f"faces/{path.name}", real.person and f"p{code(real.person)}", real.emotion)
                pair = Pair(job.source, [path], settings.cover is Cover.PORTRAIT)
                files[public.file] = _File(real, public, pair, outcome)
        if not files:
            raise MienError(f"No file of {dataset.name} could be anonymized. The first: {outcomes[0].why}.")

        audit = _audit(files, recognizer, progress)
        # A leak fails the whole set: to drop only what this recogniser caught would be to select by it.
        if audit.unchecked and not audit.leaks:
            for name, why in audit.unchecked.items():
                files.pop(name).withhold(f"the audit could not check it: {why}")
            audit = _audit(files, recognizer, progress) if files else audit
        text = [audit.summary(), recognizer.notice()]
        text += [LINKABLE] * linkable + [SCENES] * (settings.cover is Cover.FACE)
        shared = Shared(outcomes, text, audit.verdict, out, map_file)
        if audit.verdict is Verdict.FAILED:
            leaks = set(audit.leaks)
            for name, file in files.items():
                file.withhold("the audit matched it with an original" if name in leaks else "")
            return shared

        table = pd.DataFrame(
            [
                (f.public.file, f.public.person, f.public.emotion, f.real.file, f.real.person)
                for f in files.values()
            ],
            columns=["file", "person", "emotion", "real file", "real person"],
        )
        (folder / "manifest.csv").write_bytes(as_csv(table[["file", "person", "emotion"]]))
        text = [_what_it_is(dataset, settings, linkable), *text]
        text += [audit.attack_table().to_string(index=False)] if audit.attacks else []
        (folder / "audit.txt").write_text("\n\n".join(text) + "\n", encoding="utf-8")
        with open(map_file, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as private:
            private.write(as_csv(table))
        if out.exists():
            out.rmdir()
        shutil.move(folder, out)
    for name, file in files.items():
        file.outcome.outputs = [str(out / name)]
    return shared


def _audit(files: dict[str, _File], recognizer: Recognizer, progress: Progress) -> Audit:
    """It learns only the new names, since its text is published."""
    pairs = {name: file.pair for name, file in files.items()}
    return audit_pairs(pairs, [file.public for file in files.values()], recognizer, progress)


def _job(dataset: Dataset, entry: Entry, stem: Path, linkable: bool) -> Job:
    """Clips keep their format. Photos all become PNG, since a format can tell where a photo came from."""
    name = PurePosixPath(entry.file)
    is_clip = format_named_by(name) in CLIP_FORMATS
    target = stem.with_suffix(name.suffix.lower() if is_clip else ".png")
    return Job(dataset.path(entry), target, True, None if is_clip else "PNG", entry.person * linkable)


def _labelled_face(outcome: FileOutcome, cover: Cover) -> Path | None:
    """The one output that the labels describe. Portraits of bystanders are deleted."""
    paths = list(map(Path, outcome.outputs))
    stills = [face for face in outcome.faces if "page" in face]  # a clip draws only the labelled person
    if paths and stills and cover is Cover.PORTRAIT and stills[0]["action"] == Action.OMITTED:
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
    each = " Each file has a stand-in of its own." * (not linkable)
    synthetic = " The originals are synthetic too." * dataset.synthetic
    return f"Made with Mien: {shown}.{each} The manifest's ids still tell which files are of one person.{synthetic}"
