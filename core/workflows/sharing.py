"""An anonymized copy of an imported set: new faces, new file names and new ids."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import pandas as pd

from mien.core.base.choices import CoverName, Verdict
from mien.core.base.edits import Edit
from mien.core.base.errors import MienError
from mien.core.base.files import AnyPath
from mien.core.base.keys import Key
from mien.core.base.pools import Progress
from mien.core.base.tables import as_csv
from mien.core.datasets.dataset import Dataset
from mien.core.datasets.entries import Entry, emotion_name, is_emotion
from mien.core.evaluation.audit.folders import Audit, Pair, audit_pairs
from mien.core.evaluation.audit.recognizers import Recognizer, best_recognizer
from mien.core.media.formats import CLIP_FORMATS, SUFFIXES, format_named_by
from mien.core.media.read import clip_kind
from mien.core.pipeline import measures_file
from mien.core.pipeline.batch import run_batch
from mien.core.pipeline.linking import with_references
from mien.core.pipeline.outcomes import Action, FileOutcome, FileStatus, main_face
from mien.core.pipeline.plan import PlannedFile
from mien.core.pipeline.settings import Settings
from mien.core.workflows.shared_labels import KeptLabels

LINKABLE = (
    "Each person keeps one stand-in, so the set is pseudonymized. An attacker who knows whom one shared file "
    "shows finds that person's others by the stand-in. That is why attackers who learn from anonymized files can "
    "name up to all of the people; it does not mean that a stand-in resembles its person."
)
REAL_SURROUNDINGS = (
    "Hair, body and place are real, and can tell who it is whatever face is drawn. Share these only with "
    "people who are bound to confidence; to publish, write portraits or scenes."
)


@dataclass(frozen=True)
class _File:
    real: Entry
    public: Entry
    pair: Pair
    outcome: FileOutcome

    def withhold(self, why: str) -> None:
        self.pair.outputs[0].unlink()
        Path(f"{self.pair.outputs[0]}{measures_file.SUFFIX}").unlink(missing_ok=True)
        self.outcome.status, self.outcome.why = FileStatus.WITHHELD, why


def unknown_labels(dataset: Dataset) -> list[str]:
    """These would be published as they are, and may be names."""
    return sorted({e.emotion for e in dataset.photos if e.emotion and not is_emotion(e.emotion)})


def share_dataset(
    dataset: Dataset,
    out: Path,
    settings: Settings,
    linkable: bool,
    recognizer_file: AnyPath | None,
    confirmed_labels: Collection[str] | Callable[[list[str]], bool],
    keep_labels: Collection[str],
    progress: Progress,
    cluster: str | None,
) -> tuple[list[FileOutcome], Verdict, list[str]]:
    """`out` appears whole or not at all, with the map to the real ids beside it. The last of the notes says which."""
    labels, unknown = KeptLabels(dataset.photos, keep_labels), unknown_labels(dataset)
    if callable(confirmed_labels):
        confirmed_labels = unknown if unknown and confirmed_labels(unknown) else []
    if unconfirmed := sorted(set(unknown) - set(map(emotion_name, confirmed_labels))):
        raise MienError(
            f"The copy would publish labels that Mien doesn't know, and that may name people: "
            f"{', '.join(map(repr, unconfirmed))}. Confirm each with --confirm-label, or correct them and import again."
        )
    out = out.resolve()
    map_file = out.with_name(f"{out.name} - private map.csv")
    if format_named_by(out) or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise MienError(f"A data set is written whole, so it needs a new or empty folder, and {out} is not.")
    if map_file.exists():
        raise MienError(f"{map_file} is the map of an earlier copy. Move it, or choose another folder.")

    recognizer = best_recognizer(recognizer_file)
    key = settings.key if linkable else Key()  # else one key would link the people of two sets

    def code(*parts: str) -> str:
        return key.digest("shared", *parts).hex()[:12]

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".part", dir=out.parent) as scratch:
        folder = Path(scratch, "set")
        planned_files = [
            _planned(dataset, entry, folder / "faces" / code(entry.file, entry.digest), linkable)
            for entry in dataset.photos
        ]
        planned_files = with_references(planned_files, [entry.person for entry in dataset.photos])
        # Written in the order of the new names, so that file times don't give away the old order.
        work = sorted(zip(planned_files, dataset.photos, strict=True), key=lambda pair: pair[0].target)
        settings = replace(settings, labelled=True)
        coming = run_batch([planned for planned, _ in work], settings, cluster=cluster, recorded=False)
        outcomes, files = list(progress(coming, len(work), "Anonymizing")), {}
        for (planned, real), outcome in zip(work, outcomes, strict=True):
            path = _labelled_face(outcome)
            outcome.input, outcome.outputs = real.file, []
            if path:
                public = Entry(f"faces/{path.name}", real.person and f"p{code(real.person)}", real.emotion)
                pair = Pair(planned.source, [path], settings.cover.portraits)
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
        text += [LINKABLE] * linkable + [REAL_SURROUNDINGS] * settings.cover.in_place
        if audit.verdict is Verdict.FAILED:
            leaks = set(audit.leaks)
            for name, file in files.items():
                file.withhold("the audit matched it with an original" if name in leaks else "")
            return outcomes, audit.verdict, [*text, f"The audit failed, so {out} was not written."]

        table = pd.DataFrame(
            [
                (f.public.file, f.public.person, f.public.emotion, f.real.file, f.real.person)
                for f in files.values()
            ],
            columns=["file", "person", "emotion", "real file", "real person"],
        )
        kept, on_labels = labels.of(list(table["real file"]))
        manifest = pd.concat([table[["file", "person", "emotion"]], kept], axis=1)
        (folder / "manifest.csv").write_bytes(as_csv(manifest))
        published = [_what_it_is(dataset, settings, linkable), *text]
        published += [audit.attack_table().to_string(index=False)] if audit.attacks else []
        (folder / "audit.txt").write_text("\n\n".join(published) + "\n", encoding="utf-8")
        with open(map_file, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as private:
            private.write(as_csv(pd.concat([table, kept], axis=1)))
        if out.exists():
            out.rmdir()
        shutil.move(folder, out)
    for name, file in files.items():
        file.outcome.outputs = [str(out / name)]
    state = (
        "is ready to share"
        if audit.verdict is Verdict.PASSED
        else "is written but not verified: only an independent recogniser can clear it. Write it anew with one"
    )
    return (
        outcomes,
        audit.verdict,
        [*text, *on_labels, f"{out} {state}. Keep {map_file} to yourself: it names the real people."],
    )


def _audit(files: dict[str, _File], recognizer: Recognizer, progress: Progress) -> Audit:
    """It learns only the new names, since its text is published."""
    pairs = {name: file.pair for name, file in files.items()}
    return audit_pairs(pairs, [file.public for file in files.values()], recognizer, progress)


def _planned(dataset: Dataset, entry: Entry, stem: Path, linkable: bool) -> PlannedFile:
    """Clips keep their format if they can. Photos all become PNG, since a format can tell where one came from."""
    source, name = dataset.path(entry), PurePosixPath(entry.file)
    edits = tuple(map(Edit.parse, entry.edits))
    if not (kind := clip_kind(source)):
        return PlannedFile(
            source, stem.with_suffix(".png"), True, "PNG", entry.person * linkable, edits=edits
        )
    suffix = name.suffix.lower() if format_named_by(name) in CLIP_FORMATS else SUFFIXES.get(kind, [".mp4"])[0]
    return PlannedFile(source, stem.with_suffix(suffix), True, None, entry.person * linkable, edits=edits)


def _labelled_face(outcome: FileOutcome) -> Path | None:
    """The one output that the labels describe. Portraits of bystanders are deleted."""
    paths = list(map(Path, outcome.outputs))
    face, track = main_face(outcome.faces), next((t for t in outcome.tracks if t.participant), None)
    if paths and face and face.action is Action.OMITTED:
        outcome.status, outcome.why = FileStatus.WITHHELD, "its labelled face could not be redrawn"
    if paths and track and not track.frames.keys() & {Action.REDRAWN, Action.OBSCURED}:
        outcome.status, outcome.why = FileStatus.WITHHELD, "its participant could not be redrawn"
    keep = outcome.status is FileStatus.WRITTEN
    for path in paths:
        if not (keep and path.name.removesuffix(measures_file.SUFFIX) == paths[0].name):
            path.unlink()
    return paths[0] if keep else None


def _what_it_is(dataset: Dataset, settings: Settings, linkable: bool) -> str:
    shown = {
        CoverName.FACE: "real pictures, in which only the faces are invented",
        CoverName.PORTRAIT: "portraits of invented people",
        CoverName.SCENE: "invented people with drawn bodies, on a plain ground",
    }[settings.cover.name]
    each = " Each file has a stand-in of its own." * (not linkable)
    synthetic = " The originals are synthetic too." * dataset.synthetic
    return f"Made with Mien: {shown}.{each} The manifest's ids still tell which files are of one person.{synthetic}"
