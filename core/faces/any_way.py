"""Mien's own detector, for the faces that YuNet misses: at any angle, in any light, cut off or half hidden.

A small network proposes places, and a larger one verifies each. `train/detection` makes both.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from onnxruntime import InferenceSession

from mien.core.base.arrays import Array, Rgb
from mien.core.base.models import ASSETS
from mien.core.base.runtime import once, session
from mien.core.faces import geometry
from mien.core.faces.windows import Windows, boxes_of
from mien.core.media.previews import resized

FOLDER = ASSETS / "detector"
_LEVELS = np.arange(256)
_TONES = np.rint(153 * np.log1p(_LEVELS / 2) / np.log1p(127.5) + 0.4 * _LEVELS).astype(np.uint8)
_LARGEST_PROPOSED = 36  # px in one level of the pyramid
_MARGIN = 24  # px around a window, to hold such a face
_CHIP, _FACE_IN_CHIP = 96, 44
_DOUBTFUL = 0.4, 0.98


@dataclass(frozen=True)
class Spot:
    centre: Array
    size: float
    score: float = 1
    degrees: float = 0  # by which the face is turned counter-clockwise

    @property
    def box_xyxy(self) -> Array:
        return geometry.square(self.centre, self.size)


def toned(image: Rgb) -> Rgb:
    """Partly logarithmic, so that a face in deep shadow has as much contrast as one in glare."""
    return cv2.LUT(image, _TONES)


def propose(image: Rgb, scale: float, min_score: float, windows: Windows | None = None) -> list[Spot]:
    """Places that may hold a face of 12 px or more at that scale, the likeliest first."""
    levels, found = [resized(image, scale)], [np.zeros((0, 5), np.float32)]
    while min((smaller := resized(levels[-1], 0.5)).shape[:2]) > _LARGEST_PROPOSED / 2:
        levels.append(smaller)
    for level in levels:
        for left, top, right, bottom in boxes_of(windows, level, _MARGIN):
            spots = _scan(_networks()[0], 8, level[top:bottom, left:right])
            spots = spots[spots[:, 3] >= min_score]
            spots[:, :2] += left, top
            spots[:, :3] *= np.divide(image.shape[:2], level.shape[:2])[[1, 0, 0]]
            found.append(spots)
    spots = np.vstack(found)
    boxes = np.c_[spots[:, :2] - spots[:, 2:3] / 2, spots[:, :2] + spots[:, 2:3] / 2]
    return [Spot(spots[i, :2], *spots[i, 2:]) for i in geometry.distinct(boxes, spots[:, 3], 0.4)]


def verify(image: Rgb, spot: Spot) -> Spot:
    """The face at about that place, and how sure it is. A pattern seldom passes for one at several sizes."""
    first = _look(image, spot)
    if not _DOUBTFUL[0] < first.score < _DOUBTFUL[1]:
        return first
    looks = [first, *(_look(image, replace(first, size=first.size * factor)) for factor in (1, 0.8, 1.25))]
    scores = np.clip([look.score for look in looks], 0.003, 0.997)
    return replace(looks[1], score=float(_probability(np.log(scores / (1 - scores)).mean())))


def _look(image: Rgb, spot: Spot) -> Spot:
    """The chip ends where the picture does, which tells the network that a face may be cut off."""
    reach, size_wh = spot.size * _CHIP / _FACE_IN_CHIP / 2, np.array(image.shape[1::-1])
    start = (spot.centre - reach).clip(0, size_wh - 1).astype(int)
    end = np.maximum((spot.centre + reach).astype(int), start + 1)
    region = image[start[1] : end[1], start[0] : end[0]]
    chip = resized(region, _FACE_IN_CHIP / spot.size)
    spots = _scan(_networks()[1], 16, chip)
    spots[:, :3] *= np.divide(region.shape[:2], chip.shape[:2])[[1, 0, 0]]
    spots[:, :2] += start
    spots[:, 3] *= np.abs(spots[:, :2] - spot.centre).max(1) < 0.4 * spot.size
    best = spots[spots[:, 3].argmax()]
    return Spot(best[:2], *best[2:])


def _scan(network: InferenceSession, stride: int, image: Rgb) -> Array:
    """A row for each cell: x, y, size, score and degrees."""
    logit, right, down, log_size, sine, cosine = network.run(None, {"rgb": toned(image)})[0]
    y, x = np.indices(logit.shape, np.float32) + 0.5
    placed = stride * (x + right), stride * (y + down), stride * np.exp(log_size)
    return np.stack([*placed, _probability(logit), np.degrees(np.arctan2(sine, cosine))], -1).reshape(-1, 5)


def _probability(logit: Array) -> Array:
    return np.asarray((1 + np.tanh(logit / 2)) / 2)


@once
def _networks() -> list[InferenceSession]:
    return [session((FOLDER / f"{name}.onnx").read_bytes()) for name in ("proposer", "verifier")]
