"""Anonymizing a photo, in memory: one image, or the pages of a file."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.edits import Do, Edit
from mien.core.base.errors import MienError
from mien.core.base.pools import map_each
from mien.core.faces import bodies, heads, limbs
from mien.core.faces.detect import detect, detect_faces
from mien.core.faces.detection import MIN_SCORE, SURE_SCORE, index_at
from mien.core.faces.landmarks import Face, unread
from mien.core.faces.measures import pose_of
from mien.core.faces.quality import located, shows_pose, why_unreadable
from mien.core.media.encode import encode
from mien.core.media.images import Photo
from mien.core.media.page import Page
from mien.core.media.previews import jpeg
from mien.core.methods.paste import with_margin
from mien.core.pipeline import measures_file
from mien.core.pipeline.covers import WHOLE, Cover, Replacement
from mien.core.pipeline.decision import decide
from mien.core.pipeline.in_front import behind_hands, skin_of
from mien.core.pipeline.outcomes import Action, Box, FaceOutcome, main_face
from mien.core.pipeline.settings import Settings
from mien.core.synthesis.figure import Figure

BY_HAND = "marked by hand"


@dataclass
class Edits:
    """A user's corrections to one image. Faces are counted from 0, the largest first."""

    redraws: dict[int, int] = field(default_factory=dict)
    left: set[int] = field(default_factory=set)
    boxes: list[Box] = field(default_factory=list)
    dismissed: set[int] = field(default_factory=set)
    participant: int | None = None

    @staticmethod
    def of(edits: Sequence[Edit], faces: list[Face], page: int) -> Edits:
        named: dict[Do, list[int]] = {do: [] for do in Do}
        for edit in edits:
            if edit.face and edit.face.page == page:
                named[edit.do].append(index_at([face.detection for face in faces], edit.face))
        if len(set(named[Do.PARTICIPANT])) > 1:
            raise MienError("its edits name more than one participant")
        return Edits(
            Counter(named[Do.REDRAW]),
            set(named[Do.LEAVE]),
            [edit.box for edit in edits if edit.box and edit.page == page],
            set(named[Do.NOT_A_FACE]),
            next(iter(named[Do.PARTICIPANT]), None),
        )


@dataclass(frozen=True)
class AnonymizedImage:
    image: Rgb | None = field(repr=False)  # None where the portraits are the result
    covered: Array = field(repr=False)  # which pixels of it were replaced
    faces: list[FaceOutcome]
    portraits: list[Rgb] = field(repr=False)
    portrayed: list[int] = field(default_factory=list, repr=False)  # the number of each one's face, from 1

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
    """Those of its colours, then those that only its transparency shows, which are filled as doubtful."""
    faces = list(map_each(partial(located, page.rgb), detect(page.rgb)))
    for hidden in (found for picture in page.alpha_pictures() for found in detect_faces(picture)):
        if not any(face.detection.holds(hidden) for face in faces):
            faces.append(unread(replace(hidden, score=MIN_SCORE)))
    return faces


def anonymize_image(
    image: Rgb, faces: list[Face], settings: Settings, edits: Edits | None = None
) -> AnonymizedImage:
    edits, cover, anonymizer = edits or Edits(), settings.cover, settings.anonymizer
    left_visible, marked = (edits.left, edits.boxes) if cover.in_place else (set(), [])
    main = (
        edits.participant
        if edits.participant is not None
        else min({*range(len(faces) + 1)} - edits.dismissed)
    )
    upright = np.rot90(image, faces[0].detection.quarter_turns if faces else 0)
    content = hashlib.sha256(np.ascontiguousarray(upright).data).digest()

    def replaced(index: int) -> tuple[Replacement | None, FaceOutcome]:
        face = replace(faces[index], rest=settings.rest) if index == main else faces[index]
        left, top, right, bottom = (
            np.rint(face.detection.box_xyxy).clip(0, image.shape[1::-1] * 2).astype(int).tolist()
        )
        outcome = partial(
            FaceOutcome,
            (left, top, right, bottom),
            confidence=round(face.confidence, 2),
            participant=index == edits.participant,
        )
        if index in edits.dismissed:
            return None, outcome(Action.DISMISSED, "marked as no face")
        if index in left_visible:
            return None, outcome(Action.LEFT, "left visible on request")
        rng = settings.key.rng(content, index, edits.redraws.get(index, 0))
        decided = decide(image, face, settings, rng, main=index == main, lasting=False)
        patch = None if isinstance(decided, str) else decided(image, face, None)
        figure, skin = _figure(image, face, cover) if anonymizer.invents else None, None
        if patch and figure:
            patch, skin = behind_hands(patch, figure, cover.in_place), skin_of(patch, figure.head)
        grain = rng if anonymizer.invents else None
        replacement = Replacement(index + 1, patch, with_margin(face.detection.box_xyxy), grain, figure, skin)
        why = decided if isinstance(decided, str) else "the landmarks are reliable"
        action = cover.action(replacement, anonymizer.invents)
        return replacement, outcome(action, why, unseen=patch.unseen if patch else ())

    done = list(map_each(replaced, range(len(faces))))
    replacements = [r for r, _ in reversed(done) if r]  # nearer faces go on top
    replacements += [Replacement(0, None, np.array(box)) for box in marked]
    outcomes = [outcome for _, outcome in done] + [FaceOutcome(box, Action.FILLED, BY_HAND) for box in marked]
    sides = dict.fromkeys(cover.outputs(r.number for r in replacements if r.patch), anonymizer.patch_size)
    covered = np.zeros(image.shape[:2], bool)
    pictures = cover.render(image.copy(), replacements, sides, covered)
    whole, portrayed = pictures.pop(WHOLE, None), sorted(pictures, key=lambda n: (n != main + 1, n))
    return AnonymizedImage(whole, covered, outcomes, [pictures[n] for n in portrayed], portrayed)


def _figure(image: Rgb, face: Face, cover: Cover) -> Figure | None:
    """None where it is too unsure what is there."""
    found = face.detection
    body = bodies.body_of(image, found) if cover.draws_bodies else None
    if not why_unreadable(face):
        return Figure(pose_of(face.mesh), body, limbs.hands_of(image, found, body))
    if body:
        return Figure(heads.rough_head(found, body), body, limbs.hands_of(image, found, body))
    known = found.score >= SURE_SCORE if cover.draws_bodies else shows_pose(found)
    return Figure(heads.rough_head(found)) if known else None


def why_withheld(pages: list[AnonymizedImage], keep_faceless: bool) -> str:
    """Empty where they may go out."""
    faceless = [
        str(number)
        for number, page in enumerate(pages, 1)
        if all(f.action is Action.DISMISSED for f in page.faces)
    ]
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
) -> AnonymizedPhoto:
    """`kind` is the format to write. `faces`, if already found, has an entry for each page."""
    _check_edits(settings.edits, photo)
    faces, cover = faces or [faces_on(page) for page in photo.pages], settings.cover
    pages = [
        anonymize_image(page.rgb, found, settings, Edits.of(settings.edits, found, number))
        for number, (page, found) in enumerate(zip(photo.pages, faces, strict=True), 1)
    ]
    if why := why_withheld(pages, settings.keep_faceless):
        return AnonymizedPhoto(pages, {}, why)
    kind = kind or photo.format
    rows = [
        _rows(n, page, faces[n - 1], settings) if settings.measures else {} for n, page in enumerate(pages, 1)
    ]
    whole = [
        # A palette or a colour profile is of the real picture too.
        old.repainted(new.image, new.covered)
        if cover.in_place
        else Page(new.image, duration_ms=old.duration_ms)
        for old, new in zip(photo.pages, pages, strict=True)
        if new.image is not None
    ]
    outputs = (
        [(whole, [row for of_page in rows for row in of_page.values()])]
        if whole
        else [
            ([Page(portrait)], [of_page.get(number, [])])
            for page, of_page in zip(pages, rows, strict=True)
            for number, portrait in zip(page.portrayed, page.portraits, strict=True)
        ]
    )
    files = {}
    for place, (output, measured) in enumerate(outputs, 1):
        files[file := cover.file_name(PurePath(name), place, kind)] = encode(
            replace(photo, pages=output), kind
        )
        if settings.measures:
            files[file + measures_file.SUFFIX] = measures_file.as_text([measures_file.COLUMNS, *measured])
    return AnonymizedPhoto(pages, files)


def _rows(page: int, done: AnonymizedImage, faces: list[Face], settings: Settings) -> dict[int, list[object]]:
    """By the number of their face. A page counts as a frame."""
    rows, main = {}, main_face(done.faces)
    for number, (face, outcome) in enumerate(zip(faces, done.faces, strict=False), 1):
        rest = settings.rest_measures if outcome is main else None
        box = None if settings.cover.portraits else face.detection.box_xyxy
        readable = None if why_unreadable(face) else face
        if outcome.action is not Action.DISMISSED:
            rows[number] = measures_file.row(
                page - 1, None, number, outcome.action, outcome.unseen, box, readable, rest
            )
    return rows


def _check_edits(edits: Sequence[Edit], photo: Photo) -> None:
    for edit in edits:
        if edit.do in (Do.JOIN, Do.SPLIT):
            raise MienError(f"it is a photo, and the edit '{edit.do}' is for videos")
        if (page := (edit.face or edit).page) > len(photo.pages):
            raise MienError(f"its edits name page {page}, and it has {len(photo.pages)}")
        edit.check_fits(photo.pages[page - 1].samples.shape[1::-1])
