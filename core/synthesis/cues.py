"""Raw measurements of a face, from which the expression code and the lighting are read."""

from dataclasses import dataclass

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.synthesis.mesh import TEXTURE, Mesh

EMOTIONS = ("angry", "disgust", "fear", "happy", "sad", "surprise", "neutral")
X, Y = 0, 1
# Each measure is the mean of some landmarks less the mean of others, along one axis.
MEASURES = {
    "yaw": (X, [29, 30, 33], [1, 2, 14, 15]),
    "pitch": (Y, [29, 30, 33], [0, 1, 15, 16]),
    "lip gap": (Y, [66], [62]),
    "lip gap, right": (Y, [67], [61]),
    "lip gap, left": (Y, [65], [63]),
    "mouth shift": (X, [48, 54, 62, 66], [31, 35, 8]),
    "mouth width": (X, [54, 64], [48, 60]),
    "corner lift, right": (Y, [62], [48, 60]),
    "corner lift, left": (Y, [62], [54, 64]),
    "upper lip": (Y, [61, 62, 63], [50, 51, 52]),
    "lower lip": (Y, [56, 57, 58], [65, 66, 67]),
    "lip to nose": (Y, [61, 62, 63], [31, 33, 35]),
    "eye opening, right": (Y, [40, 41], [37, 38]),
    "eye opening, left": (Y, [46, 47], [43, 44]),
    "inner brow, right": (Y, [36, 39], [20, 21]),
    "inner brow, left": (Y, [42, 45], [22, 23]),
    "outer brow, right": (Y, [36, 39], [17, 18]),
    "outer brow, left": (Y, [42, 45], [25, 26]),
    "brow gap": (X, [22], [21]),
}
_LOG_OFFSET = 24.0
_LOG_OF_LEVEL = np.log(np.arange(256) + _LOG_OFFSET).astype(np.float32)


def to_log(texture: Rgb) -> Array:
    """Light multiplies a face's colours, so in logarithms a linear model can describe it."""
    return cv2.LUT(texture, _LOG_OF_LEVEL)


def from_log(texture: Array) -> Rgb:
    return cv2.convertScaleAbs(np.maximum(np.exp(texture), _LOG_OFFSET), beta=-_LOG_OFFSET)


@dataclass(frozen=True)
class Cues:
    measures: Array  # one for each of MEASURES
    edges: Array  # gradient histograms and the shape: what the emotion scores are read from
    gaze: Array
    mouth: Array  # pixels between the lips
    chin: Array  # the symmetric shading beside and under the mouth
    pattern: Array  # the skin's symmetric marks, such as the weight of the brows and the folds
    light: Array  # mean red, green and blue; slope across, slope down, roundness; sharpness


class CueReader:
    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        self._measures = np.zeros((len(MEASURES), 68, 2))
        for row, (axis, plus, minus) in zip(self._measures, MEASURES.values(), strict=True):
            row[plus, axis] += 1 / len(plus)
            row[minus, axis] -= 1 / len(minus)
        self._mouth = self._region(range(60, 68), 1)
        features = self._region([*range(17, 22), 39, 41, 36], 3) | self._region(
            [*range(22, 27), 45, 46, 42], 3
        )
        # Cheeks, nose and the lowest forehead: skin that beards and fringes leave free.
        self._skin = self._region([1, 3, 33, 13, 15, 24, 19], 0) & ~features
        self._skin[:, np.abs(np.arange(TEXTURE) - TEXTURE / 2) > 0.3 * TEXTURE] = (
            False  # may be hair or ground
        )
        y, x = np.array(np.nonzero(self._skin)) / (TEXTURE / 2)
        x, y = x - x.mean(), y - y.mean()
        self._slopes = np.linalg.pinv(np.c_[x, y, x**2, np.ones_like(x)])[:3].astype(np.float32)
        self._centre = self._region([17, 26, 54, 57, 48], 0)
        openings = (
            self._region(range(36, 42), 1) | self._region(range(42, 48), 1) | self._region(range(60, 68), 3)
        )
        marked = self._region([17, 19, 24, 26, 54, 9, 7, 48], 4) & ~openings
        self._marked = marked[::2, : TEXTURE // 2 : 2]
        below_lips = self._region([48, 54, 11, 9, 8, 7, 5], 3) & ~self._region(range(48, 60), 1)
        chin = below_lips & (cv2.erode(mesh.inside.view(np.uint8), np.ones((11, 11))) > 0)
        self._chin = cv2.GaussianBlur(chin[::2, ::2].astype(np.float32), (0, 0), 1)[:, :32]
        self._on_chin = self._chin > 0.02
        self._cell = (np.arange(64)[:, None] // 8 * 8 + np.arange(64) // 8) * 8

    def read(self, crop: Rgb, shape: Points, gaze: Array) -> Cues:
        texture = to_log(self._mesh.flatten(crop, shape))
        grey = cv2.cvtColor(texture, cv2.COLOR_RGB2GRAY)
        fine = np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 1))[self._centre].mean()
        coarse = np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 3))[self._centre].mean()
        small = cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA)
        marks = (small - cv2.GaussianBlur(small, (0, 0), 4)).clip(-0.6, 0.4)
        folds = (cv2.GaussianBlur(small, (0, 0), 0.6) - cv2.GaussianBlur(small, (0, 0), 3)).clip(-0.4, 0.4)
        tone = cv2.mean(texture, self._skin.view(np.uint8))[:3]
        return Cues(
            measures=np.tensordot(self._measures, shape),
            edges=np.r_[self._histograms(small), shape.ravel() / 30].astype(np.float32),
            gaze=gaze,
            mouth=grey[self._mouth] - np.mean(tone, dtype=np.float32),
            chin=((folds + folds[:, ::-1])[:, :32] * self._chin / 2)[self._on_chin],
            pattern=(marks + marks[:, ::-1])[:, :32][self._marked],
            light=np.r_[tone, self._slopes @ grey[self._skin], fine / (coarse + 1e-4)],
        )

    def shading(self, chin: Array) -> Array:
        """The log texture that has these `chin` cues and is otherwise 0."""
        half = np.zeros_like(self._chin)
        half[self._on_chin] = chin
        return cv2.resize(np.c_[half, half[:, ::-1]], (TEXTURE, TEXTURE), interpolation=cv2.INTER_CUBIC)

    def _histograms(self, small: Array) -> Array:
        """How much edge runs each of eight ways, in each cell of an 8 by 8 grid."""
        strength, angle = cv2.cartToPolar(cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1))
        strength *= self._mesh.inside[::2, ::2] / (cv2.blur(strength, (13, 13)) + 0.05)
        way = np.rint(angle * (4 / np.pi)).astype(int) % 8
        return np.sqrt(np.bincount((self._cell + way).ravel(), strength.ravel(), 512) / 64)

    def _region(self, indices: range | list[int], grow: int) -> Array:
        region = np.zeros((TEXTURE, TEXTURE), np.uint8)
        corners = np.rint(self._mesh.reference[list(indices)]).astype(np.int32)
        cv2.fillConvexPoly(region, cv2.convexHull(corners), 1)
        return cv2.dilate(region, np.ones((2 * grow + 1, 2 * grow + 1), np.uint8)) > 0
