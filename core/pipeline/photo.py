"""Anonymizing a photo, in memory: one image, or the pages of a file."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.pools import map_each
from mien.core.faces.detect import detect_faces
from mien.core.faces.landmarks import Face, find_faces
from mien.core.media.encode import encode
from mien.core.media.images import Photo
from mien.core.media.page import Page
from mien.core.media.previews import jpeg
from mien.core.pipeline.covers import WHOLE, Replacement
from mien.core.pipeline.decision import decide
from mien.core.pipeline.outcomes import Action, Box, FaceOutcome
from mien.core.pipeline.paste import with_margin
from mien.core.pipeline.settings import Settings


@dataclass
class Edits:
    """A user's corrections to one image. Faces are counted from 0, the largest first."""

    redraws: dict[int, int] = field(default_factory=dict)
    left: set[int] = field(default_factory=set)
    boxes: list[Box] = field(default_factory=list)


@dataclass(frozen=True)
class AnonymizedImage:
    image: Rgb | None = field(repr=False)  # None where the portraits are the result
    covered: Array = field(repr=False)  # which pixels of it were replaced
    faces: list[FaceOutcome]
    portraits: list[Rgb] = field(repr=False)

    @property
    def picture(self) -> Rgb:
        """The image, or the portraits side by side."""
        return np.hstack(self.portraits) if self.image is None else self.image

    def _repr_jpeg_(self) -> bytes:
        return jpeg(self.picture)


@dataclass(frozen=True)
class AnonymizedPhoto:
    pages: list[AnonymizedImage]
    files: dict[str, bytes]  # by name; empty where the photo is withheld
    why_withheld: str = ""


def faces_on(page: Page) -> list[Face]:
    """Those of its colours, then those that only its transparency shows, which can't be redrawn."""
    faces = find_faces(page.rgb)
    for hidden in (found for picture in page.alpha_pictures() for found in detect_faces(picture)):
        if not any(face.detection.holds(hidden) for face in faces):
            faces.append(Face(hidden, np.zeros((68, 2)), 0))
    return faces


def anonymize_image(
    image: Rgb, faces: list[Face], settings: Settings, edits: Edits | None = None
) -> AnonymizedImage:
    edits, cover, anonymizer = edits or Edits(), settings.cover, settings.anonymizer
    left_visible, marked = (edits.left, edits.boxes) if cover.in_place else (set(), [])
    upright = np.rot90(image, faces[0].detection.quarter_turns if faces else 0)
    content = hashlib.sha256(np.ascontiguousarray(upright).data).digest()

    def replaced(index: int) -> tuple[Replacement, FaceOutcome]:
        face = faces[index] if index else replace(faces[0], rest=settings.rest)
        rng = settings.key.rng(content, index, edits.redraws.get(index, 0))
        decided = decide(image, face, settings, rng, main=not index, lasting=False)
        patch, why = (
            (None, decided)
            if isinstance(decided, str)
            else (decided(image, face, None), "the landmarks are reliable")
        )
        action, box = cover.action(patch is not None, anonymizer.invents), face.detection.box_xyxy
        if index in left_visible:
            action, why = Action.LEFT, "left visible on request"
        left, top, right, bottom = np.rint(box).clip(0, image.shape[1::-1] * 2).astype(int).tolist()
        outcome = FaceOutcome((left, top, right, bottom), action, why, round(face.confidence, 2))
        return Replacement(index, patch, with_margin(box), rng if anonymizer.invents else None), outcome

    done = list(map_each(replaced, range(len(faces))))
    replacements = [r for r, _ in reversed(done) if r.number not in left_visible]  # nearer faces go on top
    replacements += [Replacement(len(faces), None, np.array(box)) for box in marked]
    outcomes = [outcome for _, outcome in done] + [
        FaceOutcome(box, Action.FILLED, "marked by hand") for box in marked
    ]
    sides = dict.fromkeys(cover.outputs(r.number for r in replacements if r.patch), anonymizer.patch_size)
    covered = np.zeros(image.shape[:2], bool)
    pictures = cover.render(image.copy(), replacements, sides, covered)
    return AnonymizedImage(
        pictures.pop(WHOLE, None), covered, outcomes, [pictures[n] for n in sorted(pictures)]
    )


def why_withheld(pages: list[AnonymizedImage], keep_faceless: bool) -> str:
    """Empty where they may go out."""
    faceless = [str(number) for number, page in enumerate(pages, 1) if not page.faces]
    if pages[0].image is None:
        why = "no face was found" if len(faceless) == len(pages) else "no face in it could be redrawn"
        return "" if any(page.portraits for page in pages) else why
    where = f" on page {', '.join(faceless[:5])}{' ...' * (len(faceless) > 5)}" if len(pages) > 1 else ""
    return f"no face was found{where}" if faceless and not keep_faceless else ""


def anonymize_photo(
    photo: Photo,
    name: str,
    settings: Settings,
    *,
    kind: str | None = None,
    faces: list[list[Face]] | None = None,
    edits: list[Edits] | None = None,
) -> AnonymizedPhoto:
    """`kind` is the format to write. `faces`, if already found, and `edits` have an entry for each page."""
    pages = [
        anonymize_image(
            page.rgb, faces[i] if faces else faces_on(page), settings, edits[i] if edits else None
        )
        for i, page in enumerate(photo.pages)
    ]
    if why := why_withheld(pages, settings.keep_faceless):
        return AnonymizedPhoto(pages, {}, why)
    kind = kind or photo.format
    whole = [
        old.repainted(new.image, new.covered)
        for old, new in zip(photo.pages, pages, strict=True)
        if new.image is not None
    ]
    outputs = [whole] if whole else [[Page(portrait)] for page in pages for portrait in page.portraits]
    files = {
        settings.cover.file_name(PurePath(name), place, kind): encode(replace(photo, pages=output), kind)
        for place, output in enumerate(outputs, 1)
    }
    return AnonymizedPhoto(pages, files)
