"""Finding faces of every size, at any angle and in any light.

YuNet scans for upright faces, and Mien's own detector for all others. Each candidate is verified on its own,
so none hides another. A body whose head is still uncovered then gets that too.
"""

from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from core.arrays import Array, Points, Rgb
from core.faces import any_way, bodies, geometry
from core.faces.any_way import Spot
from core.faces.yunet import scan
from core.media.previews import resized
from core.pools import map_each

MIN_SCORE, SURE_SCORE, CLEAR_SCORE = 0.5, 0.8, 0.87  # YuNet's
VERIFIED = 0.77  # the verifier's score that makes a face of any place
NEEDED = {MIN_SCORE: 0.7, SURE_SCORE: 0.45, CLEAR_SCORE: 0}  # and of a place with this score of YuNet's
LARGEST_FACE = 320  # YuNet is trained for faces of 10 to 300 px
# A face this small, in a photo up to this size, earns a search at twice the size.
CROWD_FACE, CROWD_PIXELS = 32, 4_000_000
QUICK_PIXELS = 320_000, 1_000_000  # a quick search halves an image's side, but ends within these
TILE = 2048
DIM = 128  # a picture whose highlights are darker than this is brightened
_USUAL_KEYPOINTS = np.array([[-0.18, -0.1], [0.18, -0.1], [0, 0.08], [-0.15, 0.24], [0.15, 0.24]])


@dataclass(frozen=True)
class Detection:
    box_xyxy: Array
    keypoints: Points  # eyes, nose tip, mouth corners
    score: float  # YuNet's; MIN_SCORE where only another detector sees the face
    quarter_turns: int = 0  # counter-clockwise turns of the image that set the face upright

    @property
    def size(self) -> float:
        return float((self.box_xyxy[2:] - self.box_xyxy[:2]).max())

    @property
    def centre(self) -> Array:
        return np.asarray((self.box_xyxy[:2] + self.box_xyxy[2:]) / 2)

    @property
    def levelling(self) -> Array:
        """The rotation that sets the face upright."""
        level = geometry.similarity(
            self.keypoints[[0, 1, 3, 4]], np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])
        )
        return level[:, :2] / geometry.scale_of(level)

    def holds(self, other: "Detection | Spot", larger_by: float = 1.7) -> bool:
        """Whether the other is this face again, or a part of it."""
        reach = (self.box_xyxy[2:] - self.box_xyxy[:2]) / 2
        return bool(
            np.linalg.norm((other.centre - self.centre) / reach) < 1 and other.size < larger_by * self.size
        )


def detect(image: Rgb, thorough: bool = True) -> list[Detection]:
    """All faces, the largest first, then the heads that only their bodies give away.

    Unless `thorough`, the search is at a smaller size and for faces only: for frames between thorough ones.
    """
    faces = detect_faces(image, thorough)
    heads = bodies.heads_without_a_face(image, [face.box_xyxy for face in faces]) if thorough else ()
    return faces + [_unread(Spot(centre, size)) for centre, size in heads]


def detect_faces(image: Rgb, thorough: bool = True) -> list[Detection]:
    image, pixels = brightened(image), image.size / 3
    scale = 1 if thorough else min(1, (np.clip(pixels / 4, *QUICK_PIXELS) / pixels) ** 0.5)
    upright = _upright(image, scale)
    crowded = any(d.size < CROWD_FACE and d.score >= SURE_SCORE for d in upright)
    if crowded and thorough and pixels <= CROWD_PIXELS:  # where there are small faces, there are smaller ones
        upright = _distinct(upright + _in_level(resized(image, 2), image))
    if scale < 1:  # a face that was small in the search is read again, so that its score holds steady
        upright = [straightened(image, d, (0,)) if d.size * scale < CROWD_FACE else d for d in upright]

    faces: list[Detection] = []

    def is_new(place: Detection | Spot) -> bool:
        return not any(face.holds(place) for face in faces)

    for candidate in upright:
        if candidate.score >= CLEAR_SCORE or is_new(candidate):
            faces += _checked(image, candidate, crowded)
    for proposal in filter(is_new, any_way.propose(image, min(scale, 0.5))):
        spot = any_way.verify(image, proposal)
        if spot.score >= VERIFIED and is_new(spot):
            faces.append(_read(image, spot))
    return _merged(faces)


def _checked(image: Rgb, candidate: Detection, crowded: bool) -> list[Detection]:
    """YuNet also answers, less surely, to a face that lies another way. That one is read again."""
    spot = any_way.verify(image, Spot(candidate.centre, candidate.size))
    needed = np.interp(candidate.score, list(NEEDED), list(NEEDED.values()))
    if spot.score < needed and not (crowded and candidate.size < CROWD_FACE):
        return []
    if spot.score < VERIFIED or (abs(spot.degrees) < 30 and candidate.score >= SURE_SCORE):
        return [candidate]
    again = _read(image, spot)
    return [candidate if candidate.score >= max(again.score, SURE_SCORE) else again]


def _read(image: Rgb, spot: Spot) -> Detection:
    """With YuNet's keypoints where it too sees the face, once that is set upright."""
    guess, tilt = _unread(spot), (spot.degrees + 45) % 90 - 45
    read = straightened(image, guess, (tilt * (abs(tilt) > 15),))  # less than that is the verifier's noise
    return (
        read
        if read.score >= SURE_SCORE
        else replace(read, box_xyxy=geometry.union([read.box_xyxy, guess.box_xyxy]))
    )


def _unread(spot: Spot) -> Detection:
    turn = cv2.getRotationMatrix2D((0, 0), spot.degrees, spot.size)
    keypoints = spot.centre + geometry.transform(turn, _USUAL_KEYPOINTS)
    return Detection(spot.box_xyxy, keypoints, MIN_SCORE, -round(spot.degrees / 90) % 4)


def straightened(
    image: Rgb, detection: Detection, tilts: tuple[float, ...] = (-60, -30, 0, 30, 60)
) -> Detection:
    """The same face, found again at the tilt that YuNet is surest of. It reads tilted faces poorly."""
    best, centre = detection, detection.centre
    for tilt in tilts:
        degrees = 90 * detection.quarter_turns - tilt
        to_chip = cv2.getRotationMatrix2D(centre.tolist(), degrees, 80 / detection.size)
        to_chip[:, 2] += 80 - centre
        points, scores = scan(geometry.crop(image, to_chip, 160), MIN_SCORE)
        scores *= np.abs(points[:, :2].mean(1) - 80).max(1) < 20
        if scores.any() and scores.max() > best.score:
            found, to_image = points[scores.argmax()], geometry.invert(to_chip)
            middle, *keypoints = geometry.transform(to_image, np.vstack([found[:2].mean(0), found[2:]]))
            half = np.linalg.norm(to_image[:, :2] * (found[1] - found[0]) / 2, axis=1)  # of the turned oval
            box = np.r_[middle - half, middle + half]
            best = Detection(box, np.array(keypoints), float(scores.max()), detection.quarter_turns)
    return best


def _merged(faces: list[Detection]) -> list[Detection]:
    """One for each face, the largest first. A doubtful box grows over the other boxes of its face."""
    kept: list[Detection] = []
    for face in sorted(_distinct(faces), key=lambda face: (face.score < CLEAR_SCORE, -face.size)):
        same = [i for i, other in enumerate(kept) if other.holds(face, 2.5) and face.score < CLEAR_SCORE]
        if not same:
            kept.append(face)
        elif kept[same[0]].score < CLEAR_SCORE:
            box = geometry.union([kept[same[0]].box_xyxy, face.box_xyxy])
            kept[same[0]] = replace(kept[same[0]], box_xyxy=box)
    return sorted(kept, key=lambda face: -face.size)


def brightened(image: Rgb) -> Rgb:
    step = max(image.shape) // 128 + 1
    highlights = max(1.0, float(np.percentile(image[::step, ::step], 99)))
    return cv2.convertScaleAbs(image, alpha=DIM / highlights) if highlights < DIM else image


def _upright(image: Rgb, scale: float) -> list[Detection]:
    levels = [image if scale == 1 else resized(image, scale)]
    while min(levels[-1].shape[:2]) > LARGEST_FACE:
        levels.append(resized(levels[-1], 1 / 4))
    return _distinct([found for level in levels for found in _in_level(level, image)])


def _in_level(level: Rgb, image: Rgb) -> list[Detection]:
    """Candidates in a resized copy of `image`, in the coordinates of `image`."""
    (height, width), step = level.shape[:2], TILE - LARGEST_FACE
    corners = list(
        product(range(0, max(1, width - LARGEST_FACE), step), range(0, max(1, height - LARGEST_FACE), step))
    )

    def in_tile(corner: tuple[int, int]) -> list[Detection]:
        left, top = corner
        points, scores = scan(level[top : top + TILE, left : left + TILE], MIN_SCORE)
        points = (points + corner) / [width, height] * image.shape[1::-1]
        return list(map(Detection, points[:, :2].reshape(-1, 4), points[:, 2:], scores.tolist()))

    return [found for tile in map_each(in_tile, corners) for found in tile]


def _distinct(candidates: list[Detection]) -> list[Detection]:
    boxes, scores = (
        np.reshape([d.box_xyxy for d in candidates], (-1, 4)),
        np.array([d.score for d in candidates]),
    )
    return [candidates[i] for i in geometry.distinct(boxes, scores)]
