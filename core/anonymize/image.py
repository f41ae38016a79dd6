"""Anonymizing the faces of one image. What can't be redrawn is filled."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from core.anonymize.outcomes import Action, Box, FaceOutcome
from core.anonymize.settings import Settings
from core.anonymizers import paste
from core.anonymizers.base import CannotRedraw, Patch
from core.arrays import Array, Rgb
from core.choices import Cover
from core.faces.landmarks import Face
from core.faces.quality import why_unreadable
from core.pools import map_each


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

    def replacement(index: int) -> tuple[Patch | str, np.random.Generator]:
        """Or why there is none."""
        face, rng = faces[index], settings.key.rng(content, index, edits.redraws.get(index, 0))
        try:
            if reason := why_unreadable(face):
                return reason, rng
            if settings.lead and not index:
                return settings.lead(image, face, settings.anonymizer.observe(image, face)), rng
            return settings.anonymizer.replace(image, face, rng, settings.cover), rng
        except CannotRedraw as refusal:
            return str(refusal), rng

    outcomes, portraits, order = [], [], range(len(faces))[::-1]  # nearer faces go on top
    for index, (patch, rng) in zip(order, map_each(replacement, order), strict=True):
        face, box = faces[index], faces[index].detection.box_xyxy
        action = Action.taken(isinstance(patch, Patch), in_place, settings.anonymizer.invents)
        why = patch if isinstance(patch, str) else "the landmarks are reliable"
        if in_place and index in edits.left:
            action, why = Action.LEFT, "left visible on request"
        elif isinstance(patch, str):
            paste.fill(rgb, paste.with_margin(box), covered)
        elif in_place:
            paste.paste(rgb, patch, rng if settings.anonymizer.invents else None, covered)
        else:
            portraits.append(paste.on_plain_ground(patch))
        left, top, right, bottom = np.rint(box).clip(0, image.shape[1::-1] * 2).astype(int).tolist()
        outcomes.append(FaceOutcome((left, top, right, bottom), action, why, round(face.confidence, 2)))
    outcomes.reverse()
    for marked in edits.boxes if in_place else []:
        paste.fill(rgb, np.array(marked), covered)
        outcomes.append(FaceOutcome(marked, Action.FILLED, "marked by hand"))
    return AnonymizedImage(rgb, covered, outcomes, portraits[::-1])
