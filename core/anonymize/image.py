"""Anonymizing the faces of one image. What can't be redrawn is filled."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from core.anonymize.settings import Settings
from core.anonymizers import paste
from core.anonymizers.base import CannotRedraw
from core.arrays import Array, Rgb
from core.choices import Cover
from core.faces.landmarks import Face
from core.faces.quality import why_unreadable

FILL_MARGIN = 0.12  # of the face's size, on each side
Box = tuple[int, int, int, int]  # left, top, right, bottom


class Action(StrEnum):
    REDRAWN = "redrawn"
    OBSCURED = "obscured"  # by a control method
    FILLED = "filled"
    OMITTED = "omitted"  # no portrait could be drawn
    LEFT = "left"  # visible, at the user's wish


@dataclass(frozen=True)
class FaceOutcome:
    box: Box
    action: Action
    why: str
    confidence: float | None = None


@dataclass
class Edits:
    """A user's corrections to one image. Faces are counted from 0, the largest first."""

    redraws: dict[int, int] = field(default_factory=dict)
    left: set[int] = field(default_factory=set)
    boxes: list[Box] = field(default_factory=list)


@dataclass(frozen=True)
class AnonymizedImage:
    rgb: Rgb  # with Cover.PORTRAIT the portraits are the result, and this is empty
    covered: Array  # which pixels were replaced
    faces: list[FaceOutcome]
    portraits: list[Rgb]


def anonymize_image(
    image: Rgb, faces: list[Face], settings: Settings, edits: Edits | None = None
) -> AnonymizedImage:
    edits, in_place = edits or Edits(), settings.cover is Cover.FACE
    rgb = image.copy() if in_place else np.empty((0, 0, 3), np.uint8)
    covered = np.zeros(rgb.shape[:2], bool)
    upright = np.rot90(image, faces[0].detection.quarter_turns if faces else 0)
    content = hashlib.sha256(np.ascontiguousarray(upright).data).digest()

    outcomes, portraits = [], []
    for index, face in reversed(list(enumerate(faces))):  # nearer faces go on top
        box, rng = face.detection.box_xyxy, settings.key.rng(content, index, edits.redraws.get(index, 0))
        if in_place and index in edits.left:
            action, why = Action.LEFT, "left visible on request"
        else:
            try:
                if reason := why_unreadable(face):
                    raise CannotRedraw(reason)
                patch = settings.anonymizer.replace(image, face, rng, settings.cover)
            except CannotRedraw as refusal:
                action, why = Action.FILLED if in_place else Action.OMITTED, str(refusal)
                paste.fill(rgb, covered, box + FILL_MARGIN * face.detection.size * np.array([-1, -1, 1, 1]))
            else:
                action = Action.REDRAWN if settings.anonymizer.invents else Action.OBSCURED
                why = "the landmarks are reliable"
                if in_place:
                    paste.paste(rgb, covered, patch, rng if settings.anonymizer.invents else None)
                else:
                    portraits.append(paste.on_plain_ground(patch))
        left, top, right, bottom = np.rint(box).clip(0, image.shape[1::-1] * 2).astype(int).tolist()
        outcomes.append(FaceOutcome((left, top, right, bottom), action, why, round(face.confidence, 2)))
    outcomes.reverse()
    for marked in edits.boxes if in_place else []:
        paste.fill(rgb, covered, np.array(marked))
        outcomes.append(FaceOutcome(marked, Action.FILLED, "marked by hand"))
    return AnonymizedImage(rgb, covered, outcomes, portraits[::-1])
