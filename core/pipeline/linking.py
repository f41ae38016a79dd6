"""What the files of one labelled person share: their rest, and where asked, one stand-in."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import FolderLayout
from mien.core.base.errors import MienError
from mien.core.faces.landmarks import Face, find_faces
from mien.core.faces.quality import why_unreadable
from mien.core.media.images import Photo
from mien.core.media.read import read_media
from mien.core.methods.base import Anonymizer, FaceReplacer, rest_of
from mien.core.pipeline.decision import decide
from mien.core.pipeline.plan import PlannedFile
from mien.core.pipeline.settings import Settings

REFERENCES = 12
_rests: dict[object, Array | None] = {}


def with_people(
    files: list[PlannedFile], folders: list[Path], layout: FolderLayout | None = None
) -> list[PlannedFile]:
    """The files, each with the person that its folder's layout or manifest names."""
    from mien.core.datasets.listing import UnknownLayout, list_photos  # its imports are slow

    people: dict[str, str] = {}
    for folder in folders:
        if not folder.is_dir():
            raise MienError(f"--linkable needs labelled folders or an imported set, and {folder} is a file.")
        try:
            root, _, entries = list_photos(folder, all_views=True, folders=layout)
        except UnknownLayout as error:
            raise MienError(f"--linkable needs to know who is who in {folder}. {error}") from None
        people |= {os.path.abspath(root / entry.file): entry.person for entry in entries}
    files = [replace(planned, person=people.get(os.path.abspath(planned.source), "")) for planned in files]
    return with_references(files, [planned.person for planned in files])


def with_references(files: list[PlannedFile], people: list[str]) -> list[PlannedFile]:
    """Each with the same few files of its person, spread over all that they have."""
    theirs = defaultdict(list)
    for planned, person in zip(files, people, strict=True):
        theirs[person].append(planned.source)
    spread = {
        person: tuple(all_[:: math.ceil(len(all_) / REFERENCES)]) for person, all_ in theirs.items() if person
    }
    return [
        replace(planned, references=spread.get(person, ()))
        for planned, person in zip(files, people, strict=True)
    ]


def as_labelled(planned: PlannedFile, settings: Settings) -> Settings:
    """With the rest of the file's person, and with --linkable their one stand-in."""
    if not planned.references:
        return settings
    linked = _replacer_of(planned, settings) if planned.person else None
    return replace(
        settings, linked=linked, rest=_rest_in(planned.references, settings.anonymizer), labelled=True
    )


def _rest_in(references: tuple[Path, ...], anonymizer: Anonymizer) -> Array | None:
    """It is kept, since each of the person's files asks."""
    key = (anonymizer.fingerprint, *((path, path.stat().st_mtime_ns) for path in references if path.exists()))
    if key not in _rests:
        observed = [anonymizer.observe(image, face) for image, face in _views(references)]
        _rests[key] = rest_of(observed) if observed else None
    return _rests[key]


def _replacer_of(planned: PlannedFile, settings: Settings) -> FaceReplacer:
    """Chosen by the first of their files that allows it."""
    for image, face in _views(planned.references):
        rng = settings.key.rng("person", planned.person)
        if callable(decided := decide(image, face, settings, rng, main=True, lasting=True)):
            return decided
    raise MienError(
        "none of this person's first files shows a face to choose a stand-in by; a clip must show them alone"
    )


def _views(references: tuple[Path, ...]) -> Iterator[tuple[Rgb, Face]]:
    for reference in references:
        with suppress(MienError):
            media = read_media(reference)
            image = media.pages[0].rgb if isinstance(media, Photo) else media.middle()
            faces = find_faces(image, thorough=False)
            # In a clip of several people, the nearest may be a visitor.
            alone = isinstance(media, Photo) or all(map(why_unreadable, faces[1:]))
            if faces and alone and not why_unreadable(faces[0]):
                yield image, faces[0]
