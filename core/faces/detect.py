"""Finding faces of every size, whichever way up the photo lies."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array, Points, Rgb
from core.faces import geometry
from core.faces.yunet import scan
from core.media.previews import resized

MIN_SCORE = 0.5
SURE_SCORE = 0.8
LARGEST_FACE = 320  # YuNet is trained for faces of 10 to 300 px
PREVIEW_SIDE = 384
CROWD_FACE, CROWD_PIXELS = (
    32,
    4_000_000,
)  # such a face, in a photo up to this size, earns a search at twice the size
TILE = 2048
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True)
class Detection:
    box_xyxy: Array
    keypoints: Points  # eyes, nose tip, mouth corners
    score: float
    quarter_turns: int = 0  # counter-clockwise turns of the image that set the face upright

    @property
    def size(self) -> float:
        return float((self.box_xyxy[2:] - self.box_xyxy[:2]).max())


def detect(image: Rgb) -> list[Detection]:
    """All faces, the largest first.

    Small previews tell which ways up there are faces, and only those get the full search. Where
    the previews are sure of nothing, all four do.
    """
    shrink = min(1.0, PREVIEW_SIDE / max(image.shape[:2]))
    preview = resized(image, shrink)
    found = [_scan_turned(preview, image, turns) for turns in range(4)]
    sure = {
        d.quarter_turns for d in _distinct([d for faces in found for d in faces]) if d.score >= SURE_SCORE
    }
    for level in _pyramid(image):
        if level.shape != preview.shape:
            for turns in sure or range(4):
                found[turns] += _scan_turned(level, image, turns)
    for turns in sure or range(4):  # where there are small faces, there are smaller ones
        if image.size <= 3 * CROWD_PIXELS and any(
            d.size < CROWD_FACE and d.score >= SURE_SCORE for d in found[turns]
        ):
            found[turns] += _scan_turned(resized(image, 2), image, turns)
    found = [_distinct(faces) for faces in found]
    upright = max(range(4), key=lambda turns: sum(d.score**12 for d in found[turns]))
    # Other ways up, weak candidates are mostly hands and ears.
    others = [d for turns in range(4) if turns != upright for d in found[turns] if d.score >= SURE_SCORE]
    faces = _distinct(found[upright] + others)
    whole = [d for d in faces if d.score >= SURE_SCORE or not any(_is_part(d, face) for face in faces)]
    return sorted(whole, key=lambda d: -d.size)


def straightened(image: Rgb, detection: Detection) -> Detection:
    """The same face, found again at the tilt that YuNet is surest of. It reads tilted faces poorly."""
    best, centre = detection, detection.box_xyxy.reshape(2, 2).mean(0)
    for degrees in (-60, -30, 0, 30, 60):
        to_chip = cv2.getRotationMatrix2D(
            centre.tolist(), degrees + 90 * detection.quarter_turns, 80 / detection.size
        )
        to_chip[:, 2] += 80 - centre
        points, scores = scan(geometry.crop(image, to_chip, 160), MIN_SCORE)
        scores *= np.abs(points[:, :2].mean(1) - 80).max(1) < 20
        if scores.any() and scores.max() > best.score:
            found = points[scores.argmax()]
            middle, *keypoints = geometry.transform(
                geometry.invert(to_chip), np.vstack([found[:2].mean(0), found[2:]])
            )
            half = (found[1] - found[0]) * detection.size / 160
            best = Detection(
                np.r_[middle - half, middle + half],
                np.array(keypoints),
                float(scores.max()),
                detection.quarter_turns,
            )
    return best


def _is_part(weak: Detection, face: Detection) -> bool:
    """Whether a weak candidate is only the middle of a sure face, as happens in close-ups."""
    offset = (weak.box_xyxy - face.box_xyxy).reshape(2, 2)
    inside = (offset[0] >= 0).all() and (offset[1] <= 0).all()
    return bool(face.score >= SURE_SCORE and inside and np.abs(offset.mean(0)).max() < 0.2 * face.size)


def _pyramid(image: Rgb) -> list[Rgb]:
    levels = [image]
    while min(levels[-1].shape[:2]) > LARGEST_FACE:
        levels.append(resized(levels[-1], 1 / 4))
    return levels


def _scan_turned(level: Rgb, image: Rgb, turns: int) -> list[Detection]:
    """Candidates in a turned, resized copy of `image`, in the coordinates of `image`."""
    turned = cv2.rotate(level, _ROTATIONS[turns]) if turns else level
    height, width = turned.shape[:2]
    found = []
    for top in range(0, max(1, height - LARGEST_FACE), TILE - LARGEST_FACE):
        for left in range(0, max(1, width - LARGEST_FACE), TILE - LARGEST_FACE):
            points, scores = scan(turned[top : top + TILE, left : left + TILE], MIN_SCORE)
            unit = (points + [left, top]) / [width, height]
            for _ in range(turns):
                unit = unit[..., ::-1] * [-1, 1] + [1, 0]
            for p, score in zip(unit * image.shape[1::-1], scores, strict=True):
                found.append(Detection(np.sort(p[:2], axis=0).ravel(), p[2:], float(score), turns))
    return found


def _distinct(candidates: list[Detection]) -> list[Detection]:
    """The best candidate for each face."""
    boxes = [(*d.box_xyxy[:2], *(d.box_xyxy[2:] - d.box_xyxy[:2])) for d in candidates]
    return [candidates[i] for i in cv2.dnn.NMSBoxes(boxes, [d.score for d in candidates], 0, 0.3)]
