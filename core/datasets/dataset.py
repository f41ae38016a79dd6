"""A labelled face set with its landmarks, read from a folder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import FolderLayout
from mien.core.base.edits import Do, FileEdits, edits_by_digest
from mien.core.base.errors import MienError
from mien.core.base.files import digest_of
from mien.core.base.pools import Progress, parallel_map, quietly
from mien.core.base.wording import counted
from mien.core.datasets.entries import Entry
from mien.core.datasets.listing import read_listing
from mien.core.datasets.manifest import MISSING
from mien.core.datasets.measure import MEASUREMENT, LandmarkCache, share_inside_box
from mien.core.media.read import read_rgb

THESIS_CONFIDENCE = 0.95
DUPLICATE, CONFLICT = "duplicate of", "conflicting labels:"
SAME_PICTURE = "the same picture as"


@dataclass(frozen=True)
class Options:
    all_views: bool = False
    keep_duplicates: bool = False
    min_confidence: float | None = None  # None: the thesis's for FDF, else no filter
    folders: FolderLayout | None = None  # None: told by the names
    columns: dict[str, str] = field(
        default_factory=dict
    )  # a manifest's headings by role, where the user says


@dataclass(frozen=True)
class Dataset:
    name: str
    layout: str
    entries: list[Entry]  # every photo, the dropped ones too
    measurements: Array  # a MEASUREMENT for each of `photos`
    root: Path
    stored: bool = False  # in the workspace, where a photo's name is its digest
    synthetic: bool = False
    options: Options = field(default_factory=Options)
    derived: dict[object, Any] = field(default_factory=dict, init=False)  # results kept while the set is open

    @cached_property
    def photos(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.dropped]

    @cached_property
    def people(self) -> Array:
        return np.array([entry.person for entry in self.photos])

    @cached_property
    def emotions(self) -> Array:
        return np.array([entry.emotion for entry in self.photos])

    def __reduce__(self) -> tuple[object, ...]:
        """For a cluster's worker, without what was derived here."""
        return Dataset, (
            self.name,
            self.layout,
            self.entries,
            self.measurements,
            self.root.absolute(),
            self.stored,
        )

    def path(self, entry: Entry) -> Path:
        return self.root / (entry.digest if self.stored else entry.file)

    def with_edits(self, files: Sequence[FileEdits]) -> Dataset:
        """These take the place of those that the same files were imported with."""
        edits = edits_by_digest(files, (entry.digest for entry in self.photos))
        stored = {digest: [edit.as_json() for edit in own] for digest, own in edits.items()}
        return replace(self, entries=[replace(e, edits=stored.get(e.digest, e.edits)) for e in self.entries])

    def image(self, index: int) -> Rgb:
        return read_rgb(self.path(self.photos[index]))

    def summary(self) -> str:
        people, emotions = set(self.people) - {""}, set(self.emotions) - {""}
        return (
            f"{counted(len(self.photos), 'synthetic ' * self.synthetic + 'photo')} of "
            f"{counted(len(people), 'person', 'people')} in {counted(len(emotions), 'emotion')}; "
            f"{len(self.entries) - len(self.photos):,} dropped"
        )


def read_dataset(
    source: Path,
    name: str,
    options: Options,
    progress: Progress = quietly,
    caching: bool = True,
    edits: Sequence[FileEdits] = (),
) -> Dataset:
    """Landmarks are cached last, so that a reading that fails or is cancelled leaves none."""
    listing = read_listing(source, options.all_views, options.folders, options.columns)
    listing.check_sure()
    root, layout, entries = listing.root, listing.layout, listing.entries
    threshold = (
        options.min_confidence
        if options.min_confidence is not None
        else THESIS_CONFIDENCE * (layout == "FDF")
    )
    cache, corrections = LandmarkCache(), {file.sha256: file.edits for file in edits}

    def measure(entry: Entry) -> tuple[Entry, Array | None]:
        if entry.dropped == MISSING or (entry.dropped and not (root / entry.file).is_file()):
            return entry, None
        try:
            digest = digest_of(root / entry.file)
        except OSError as error:
            return replace(entry, dropped=entry.dropped or f"it can't be read: {error.strerror}"), None
        if entry.dropped:  # its digest lets a withdrawal find what was made of it
            return replace(entry, digest=digest), None
        own = corrections.get(digest, ())
        participant = next((edit.face for edit in own if edit.do is Do.PARTICIPANT), None)
        measurement = cache.measure(root / entry.file, digest, participant)
        dropped, confidence = measurement["problem"].item().decode(), share_inside_box(measurement, entry.box)
        if not dropped and confidence < threshold:
            dropped = f"only {confidence:.0%} of its landmarks lie in the face's box"
        return replace(
            entry, digest=digest, dropped=dropped, edits=[edit.as_json() for edit in own]
        ), measurement

    measured = list(progress(parallel_map(measure, entries), len(entries), "Finding landmarks"))
    entries = [entry for entry, _ in measured]
    edits_by_digest(edits, (entry.digest for entry in entries))
    if not options.keep_duplicates:
        copies = defaultdict(list)
        for index, (entry, measurement) in enumerate(measured):
            if measurement is not None and not entry.dropped:
                copies[measurement["pixels"].item()].append(index)
        for group in copies.values():
            for index, reason in zip(
                group, _reasons_to_drop([entries[i] for i in group], layout), strict=True
            ):
                entries[index] = replace(entries[index], dropped=reason)
    kept = [
        measurement for entry, (_, measurement) in zip(entries, measured, strict=True) if not entry.dropped
    ]
    if not kept:
        raise MienError(
            f"None of the {len(entries):,} photos can be used. The first, {entries[0].file}: {entries[0].dropped}."
        )
    if caching:
        cache.keep(
            measurement for entry, measurement in measured if measurement is not None and not entry.edits
        )
    return Dataset(name, layout, entries, np.array(kept, MEASUREMENT), root, options=options)


def _reasons_to_drop(copies: list[Entry], layout: str) -> list[str]:
    """One copy of a picture stays. Where the labels differ none does, since either could be wrong."""
    labels = {(entry.person, entry.emotion) for entry in copies}
    if len(labels) == 1 or layout in ("FairFace", "FDF"):  # there, a person is only a file's name
        return ["", *[f"{DUPLICATE} {copies[0].file}"] * (len(copies) - 1)]
    # Yale's subject04.sad is known to be a copy of the neutral photo.
    known = (
        layout == "Yale" and labels == {("subject04", "neutral"), ("subject04", "sad")} and len(copies) == 2
    )
    return [
        "" if known and entry.emotion == "neutral" else f"{CONFLICT} {SAME_PICTURE} {copies[i - 1].file}"
        for i, entry in enumerate(copies)
    ]
