"""YuNet on a whole picture, and on one face that is set upright."""

import cv2
import numpy as np

from mien.core.base.arrays import Rgb
from mien.core.base.pools import map_each
from mien.core.faces import geometry
from mien.core.faces.detection import MIN_SCORE, SURE_SCORE, Detection, distinct
from mien.core.faces.windows import Windows, boxes_of
from mien.core.faces.yunet import scan
from mien.core.media.previews import resized

LARGEST_FACE = 320  # YuNet is trained for faces of 10 to 300 px
# A face this small, in a photo up to this size, earns a search at twice the size.
CROWD_FACE, CROWD_PIXELS = 32, 4_000_000
TILE = 2048
_MARGIN = 24  # px around a window; the next level has the faces that need more


def search(image: Rgb, scale: float, windows: Windows | None = None) -> tuple[list[Detection], bool]:
    """The candidates at that scale, the surest first, and whether the picture is a crowd of small faces."""
    if windows is not None and not windows.any():
        return [], False
    levels = [image if scale == 1 else resized(image, scale)]
    while min(levels[-1].shape[:2]) > LARGEST_FACE:
        levels.append(resized(levels[-1], 1 / 4))
    finest = _in_level(levels[0], image, windows if len(levels) > 1 else None)
    found = distinct(finest + [candidate for level in levels[1:] for candidate in _in_level(level, image)])
    crowded = any(d.size < CROWD_FACE and d.score >= SURE_SCORE for d in found)
    if scale < 1:  # a face that was small in the search is read again, so that its score holds steady
        found = [straightened(image, d, (0,)) if d.size * scale < CROWD_FACE else d for d in found]
    return found, crowded


def smaller_faces(image: Rgb) -> list[Detection]:
    """Where there are small faces, there are smaller ones."""
    return _in_level(resized(image, 2), image) if image.size / 3 <= CROWD_PIXELS else []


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


def _in_level(level: Rgb, image: Rgb, windows: Windows | None = None) -> list[Detection]:
    """Candidates in a resized copy of `image`, in the coordinates of `image`."""
    (height, width), step = level.shape[:2], TILE - LARGEST_FACE
    tiles = [
        (x, y, min(x + TILE, right), min(y + TILE, bottom))
        for left, top, right, bottom in boxes_of(windows, level, _MARGIN)
        for x in range(left, max(left + 1, right - LARGEST_FACE), step)
        for y in range(top, max(top + 1, bottom - LARGEST_FACE), step)
    ]

    def in_tile(tile: tuple[int, int, int, int]) -> list[Detection]:
        left, top, right, bottom = tile
        points, scores = scan(level[top:bottom, left:right], MIN_SCORE)
        points = (points + [left, top]) / [width, height] * image.shape[1::-1]
        return list(map(Detection, points[:, :2].reshape(-1, 4), points[:, 2:], scores.tolist(), strict=True))

    return [found for tile in map_each(in_tile, tiles) for found in tile]
