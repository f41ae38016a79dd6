"""What a face's pixels show beyond its mesh: the light, the folds and the inside of the mouth."""

from dataclasses import dataclass

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.faces.measures import pose_of
from mien.core.faces.mesh import BROWS, EYES, LIPS, MOUTH, OVAL, Mesh
from mien.core.synthesis.hidden import OUTLINES
from mien.core.synthesis.surface import TEXTURE, Surface

SIDE = TEXTURE // 2  # cues are read at this size
LIGHT = ("red", "green", "blue", *(f"shading {i}" for i in range(7)), "white", "sharpness")
_CHEEKS = [143, 123, 187, 203, 98, 94, 327, 423, 411, 352, 372, 301, 333, 151, 104, 71]  # with nose and brow
_FOLDING = [143, 147, 214, 170, 171, 175, 396, 395, 434, 376, 372, 300, 299, 151, 69, 70]
_NOSE = [168, 114, 129, 98, 2, 327, 358, 343]
_LOG_OFFSET = 24.0
_LOG_OF_LEVEL = np.log(np.arange(256) + _LOG_OFFSET).astype(np.float32)


def to_log(texture: Rgb) -> Array:
    """Light multiplies a face's colours, so in logarithms a linear model can describe it."""
    return cv2.LUT(texture, _LOG_OF_LEVEL)


def from_log(texture: Array) -> Rgb:
    return cv2.convertScaleAbs(np.maximum(np.exp(texture), _LOG_OFFSET), beta=-_LOG_OFFSET)


@dataclass(frozen=True)
class Cues:
    light: Array  # one for each of LIGHT
    mouth: Array  # brightness and redness between the lips, fading as they close
    folds: Array  # the shading that both sides of the face share, where skin can fold
    pattern: Array  # the same over brows, nose and lips: the person's own marks


class CueReader:
    def __init__(self, surface: Surface, depths: Array) -> None:
        """`depths` are those of the average face's vertices."""

        def within(*rings: list[int], grow: int = 0) -> Array:
            return np.any([surface.region(ring, grow, SIDE) for ring in rings], 0)

        features = within(*EYES, grow=4) | within(*BROWS, grow=3)
        self._skin, self._eyes = within(_CHEEKS) & ~features, within(*EYES)
        self._centre = within([70, 300, 291, 17, 61])
        self._mouth = _half(within(MOUTH, grow=1))
        self._folding = _half(within(_FOLDING) & ~features & ~within(_NOSE) & ~within(LIPS, grow=1))
        self._marked = _half(within(OVAL, grow=-6) & ~within(*EYES, MOUTH, grow=1)) & ~self._folding
        self._marked[: int(surface.reference[151, 1] / 2)] = False  # fringes
        self._terms = _shading_terms(surface, depths)[self._skin]
        self._hides = {part: within(*rings, grow=5)[self._skin] for part, rings in OUTLINES.items()}

    def read(self, flattened: Rgb, mesh: Mesh, unseen: tuple[str, ...] = ()) -> Cues:
        """Whatever hides the `unseen` parts is not taken for skin."""
        sharp = to_log(flattened)
        texture = cv2.resize(sharp, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        grey, pose = cv2.cvtColor(texture, cv2.COLOR_RGB2GRAY), pose_of(mesh)
        facing = float(
            np.clip(0.5 + pose.degrees[0] / 50, 0, 1)
        )  # how much better the picture's left side shows
        tone, shading = self._skin_light(texture, grey, unseen)
        level = tone @ [0.299, 0.587, 0.114]
        white = 0 if "eyes" in unseen else np.sort(grey[self._eyes])[-8] - level
        band = (cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 4)).clip(-0.5, 0.4)
        shared = _on_both_sides(band, facing)
        redness = texture[..., 0] - texture[..., 1] - (tone[0] - tone[1])
        parted = np.clip(np.linalg.norm(mesh[14] - mesh[13]) / pose.size / 0.08, 0, 1)
        mouth = np.r_[_folded(grey - level, facing)[self._mouth], 2 * _folded(redness, facing)[self._mouth]]
        return Cues(
            np.r_[tone, shading, white, self._sharpness(sharp[..., 1])],
            (parted * mouth).astype(np.float32),
            shared[self._folding],
            shared[self._marked],
        )

    def _skin_light(self, texture: Array, grey: Array, unseen: tuple[str, ...]) -> tuple[Array, Array]:
        """The skin's colour and shading. What fits worst, such as hair or a rim, counts least."""
        levels, bare = grey[self._skin], np.ones(len(self._terms), np.float32)
        for part in unseen:
            bare[self._hides[part]] = 1e-4
        weights = bare
        for _ in range(3):
            weighted = self._terms.T * weights
            fit = np.linalg.solve(weighted @ self._terms + np.diag([0] + [10] * 7), weighted @ levels)
            weights = (bare / (1 + ((levels - self._terms @ fit) / 0.2) ** 2)).astype(np.float32)
        return fit[0] + weights @ (texture[self._skin] - levels[:, None]) / weights.sum(), fit[1:]

    def _sharpness(self, green: Array) -> float:
        fine, coarse = (np.abs(green - cv2.blur(green, (side, side)))[::2, ::2] for side in (3, 11))
        return float(fine[self._centre].mean() / (coarse[self._centre].mean() + 1e-4))


def _shading_terms(surface: Surface, depths: Array) -> Array:
    """For each pixel: 1, the slopes of the average face, and low powers of its place."""
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    near_x, near_y = np.exp(
        -np.square(x[0, :, None] - (surface.reference[::2] / SIDE - 1).T[:, None]) / 0.004
    )
    total, weight = (
        (near_y * v) @ near_x.T + 1e-12 * v.sum() for v in (depths[::2], np.ones(len(depths[::2])))
    )
    down, across = np.tanh(np.gradient(total / weight, 2 / SIDE))
    y += 0.15  # the middle of the skin that is read
    return np.dstack([np.ones_like(x), across, down, x, y, x * x - 0.2, x * y, across**2 - 0.25]).astype(
        np.float32
    )


def _half(image: Array) -> Array:
    return image[:, : SIDE // 2]


def _folded(image: Array, facing: float) -> Array:
    return np.asarray(facing * _half(image) + (1 - facing) * _half(image[:, ::-1]))


def _on_both_sides(band: Array, facing: float) -> Array:
    """A mole, a scar or a strand of hair lies on one side only."""
    limit = 2 * np.minimum(np.abs(_half(band)), np.abs(_half(band[:, ::-1]))) + 0.02 + abs(facing - 0.5) / 4
    return np.asarray(_folded(band, facing).clip(-limit, limit))
