"""One face before and after: does a recogniser still match it, and does the expression agree?"""

from dataclasses import dataclass

import cv2
import numpy as np

from core.anonymizers import controls, paste
from core.anonymizers.generative import Generative
from core.arrays import Array, Rgb
from core.audit.recognizers import Recognizer
from core.choices import Cover
from core.faces.landmarks import Face, find_faces
from core.faces.quality import why_unreadable
from core.synthesis.face_model import CODE
from core.synthesis.painter import load_painter

_EXPRESSIVE = [i for i, name in enumerate(CODE) if name not in ("yaw", "pitch")]


@dataclass(frozen=True)
class FaceAudit:
    number: int  # from 1, the largest first
    similarity: float
    matches: bool
    expression: float | None  # 100 for the same, 0 for an unrelated face's; None where none can be read
    embeddings: dict[str, Array]  # for the attacks on a labelled set
    seconds: float | None = None  # in a clip


def audit_faces(
    original: Rgb,
    output: Rgb,
    recognizer: Recognizer,
    faces: list[Face] | None = None,
    for_attacks: bool = False,
) -> list[FaceAudit]:
    """For an output that shows the same scene, at any size."""
    output = (
        output
        if output.shape == original.shape
        else cv2.resize(output, original.shape[1::-1], interpolation=cv2.INTER_AREA)
    )
    found, audits = find_faces(output, thorough=False), []
    for number, face in enumerate(find_faces(original) if faces is None else faces, 1):
        box = face.detection.box_xyxy
        near = [
            other
            for other in found
            if np.abs(other.detection.box_xyxy - box).mean() < 0.25 * face.detection.size
        ]
        # Even where no face is found any more, an attacker can look where it was.
        audits.append(
            _audit(number, original, face, output, [*near[:1], face], recognizer, bool(near), for_attacks)
        )
    return audits


def audit_portraits(
    original: Rgb,
    portraits: list[Rgb],
    recognizer: Recognizer,
    faces: list[Face] | None = None,
    for_attacks: bool = False,
) -> list[FaceAudit]:
    """Portraits follow the readable faces, the largest first."""
    numbered = list(enumerate(find_faces(original) if faces is None else faces, 1))
    if len(portraits) != len(numbered):
        numbered = [(number, face) for number, face in numbered if not why_unreadable(face)]
    return [
        _audit(number, original, face, portrait, found[:1], recognizer, True, for_attacks)
        for (number, face), portrait in zip(numbered, portraits, strict=False)
        if (found := find_faces(portrait))
    ]


def _audit(
    number: int,
    original: Rgb,
    face: Face,
    output: Rgb,
    places: list[Face],
    recognizer: Recognizer,
    found: bool,
    for_attacks: bool,
) -> FaceAudit:
    clear = recognizer.embed(original, face.detection.keypoints)
    tried = np.array([recognizer.embed(output, place.detection.keypoints) for place in places])
    similarity = float(recognizer.similarity(clear[None], tried).max())
    expression = None
    if found and not why_unreadable(face) and not why_unreadable(places[0]):
        # Codes are in standard deviations, so two unrelated ones differ by 2 in the mean square.
        expression = max(
            0.0, 100 - 50 * float(np.mean((_code(original, face) - _code(output, places[0])) ** 2))
        )
    embeddings = (
        {
            "clear": clear,
            "anonymized": tried[0],
            "grey mask": _greyed(original, face, recognizer),
            "context": _greyed(output, places[0], recognizer),
        }
        if for_attacks
        else {}
    )
    return FaceAudit(number, similarity, similarity >= recognizer.threshold, expression, embeddings)


def _code(image: Rgb, face: Face) -> Array:
    return Generative(load_painter()).observe(image, face)[_EXPRESSIVE]


def _greyed(image: Rgb, face: Face, recognizer: Recognizer) -> Array:
    patch = controls.Control(controls.grey).replace(image, face, np.random.default_rng(0), Cover.FACE)
    paste.paste(greyed := image.copy(), patch)
    return recognizer.embed(greyed, face.detection.keypoints)
