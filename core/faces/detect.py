"""Finding faces of every size, whichever way up the photo lies."""

from dataclasses import dataclass
from itertools import chain, product

import cv2
import numpy as np

from core.arrays import Array, Points, Rgb
from core.faces import geometry
from core.faces.yunet import scan
from core.media.previews import resized
from core.pools import map_each

MIN_SCORE = 0.5
SURE_SCORE, CLEAR_SCORE = 0.8, 0.87
LARGEST_FACE = 320  # YuNet is trained for faces of 10 to 300 px
PREVIEW_SIDE = 384
# A face this small, in a photo up to this size, earns a search at twice the size.
CROWD_FACE, CROWD_PIXELS = 32, 4_000_000
QUICK_PIXELS = 320_000, 1_000_000  # a quick search halves an image's side, but ends within these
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

    @property
    def levelling(self) -> Array:
        """The rotation that sets the face upright."""
        level = geometry.similarity(
            self.keypoints[[0, 1, 3, 4]], np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])
        )
        return level[:, :2] / geometry.scale_of(level)


def detect(image: Rgb, thorough: bool = True) -> list[Detection]:
    """All faces, the largest first.

    Small previews tell which other ways up there are faces, and only those get the full search too.
    Where the previews are sure of nothing, all do. Unless `thorough` they don't, and the search is at
    a smaller size: enough for frames between two thorough ones.
    """
    previews, found = _previews(image)
    sure = {d.quarter_turns for d in _distinct(list(chain(*found))) if d.score >= SURE_SCORE}
    pixels = image.size / 3
    scale = 1 if thorough else min(1, (np.clip(pixels / 4, *QUICK_PIXELS) / pixels) ** 0.5)
    levels = _pyramid(image if scale == 1 else resized(image, scale))
    for turns in {0, *sure} if sure or not thorough else range(4):
        for level in levels:
            if level.shape != previews[turns].shape:
                found[turns] += _scan_turned(level, image, turns)
        crowded = any(d.size < CROWD_FACE and d.score >= SURE_SCORE for d in found[turns])
        if (
            crowded and thorough and pixels <= CROWD_PIXELS
        ):  # where there are small faces, there are smaller ones
            found[turns] += _scan_turned(resized(image, 2), image, turns)
    faces = _believable([_distinct(faces) for faces in found])
    if scale < 1:  # a face that was small in the search is read again, so that its score holds steady
        faces = [straightened(image, d, (0,)) if d.size * scale < CROWD_FACE else d for d in faces]
    return sorted(faces, key=lambda d: -d.size)


def _previews(image: Rgb) -> tuple[list[Rgb], list[list[Detection]]]:
    """For each way up. Beside a clear upright face, the others are at half the size or less."""
    shrink = min(1.0, PREVIEW_SIDE / max(image.shape[:2]))
    preview = resized(image, shrink)
    upright = _scan_turned(preview, image, 0)
    halve = shrink > 0.5 and min(image.shape[:2]) >= 200 and any(d.score >= CLEAR_SCORE for d in upright)
    other = resized(image, 0.5) if halve else preview
    return [preview, other, other, other], [
        upright,
        *(_scan_turned(other, image, turns) for turns in (1, 2, 3)),
    ]


def _believable(found: list[list[Detection]]) -> list[Detection]:
    """Of the candidates for each way up. But for the main way, weak ones are mostly hands and ears."""
    main = max(found, key=lambda faces: sum(d.score**12 for d in faces))
    others = [d for faces in found if faces is not main for d in faces if d.score >= SURE_SCORE]
    faces = _distinct(main + [d for d in others if not any(_is_bust_of(d, face) for face in main)])
    return [d for d in faces if d.score >= SURE_SCORE or not any(_is_part(d, face) for face in faces)]


def straightened(
    image: Rgb, detection: Detection, tilts: tuple[int, ...] = (-60, -30, 0, 30, 60)
) -> Detection:
    """The same face, found again at the tilt that YuNet is surest of. It reads tilted faces poorly."""
    best, centre = detection, detection.box_xyxy.reshape(2, 2).mean(0)
    for degrees in tilts:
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


def _is_bust_of(other: Detection, face: Detection) -> bool:
    """Upside down, a head and its shoulders can pass for one large face."""
    offset = (face.box_xyxy - other.box_xyxy).reshape(2, 2)
    encloses = (offset[0] >= 0).all() and (offset[1] <= 0).all() and other.size < 3 * face.size
    return bool(encloses and face.score >= CLEAR_SCORE and other.score < face.score)


def _pyramid(image: Rgb) -> list[Rgb]:
    levels = [image]
    while min(levels[-1].shape[:2]) > LARGEST_FACE:
        levels.append(resized(levels[-1], 1 / 4))
    return levels


def _scan_turned(level: Rgb, image: Rgb, turns: int) -> list[Detection]:
    """Candidates in a turned, resized copy of `image`, in the coordinates of `image`."""
    turned = cv2.rotate(level, _ROTATIONS[turns]) if turns else level
    height, width = turned.shape[:2]
    step = TILE - LARGEST_FACE
    corners = list(
        product(range(0, max(1, width - LARGEST_FACE), step), range(0, max(1, height - LARGEST_FACE), step))
    )

    def in_tile(corner: tuple[int, int]) -> list[Detection]:
        left, top = corner
        points, scores = scan(turned[top : top + TILE, left : left + TILE], MIN_SCORE)
        unit = (points + corner) / [width, height]
        for _ in range(turns):
            unit = unit[..., ::-1] * [-1, 1] + [1, 0]
        points = unit * image.shape[1::-1]
        boxes = np.sort(points[:, :2], axis=1).reshape(-1, 4)
        return [Detection(*one, turns) for one in zip(boxes, points[:, 2:], scores.tolist(), strict=True)]

    return [found for tile in map_each(in_tile, corners) for found in tile]


def _distinct(candidates: list[Detection]) -> list[Detection]:
    """The best candidate for each face."""
    boxes = np.reshape([d.box_xyxy for d in candidates], (-1, 4))
    boxes[:, 2:] -= boxes[:, :2]
    return [candidates[i] for i in cv2.dnn.NMSBoxes(boxes.tolist(), [d.score for d in candidates], 0, 0.3)]
