"""Letting a drawn face into its photo without a seam."""

from functools import cache

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.faces.mesh import BROWS, EYES, LIPS, Mesh
from mien.core.synthesis.canvas import hull_mask, spread_inwards
from mien.core.synthesis.cues import to_log
from mien.core.synthesis.surface import TEXTURE, Surface, sample

FEATURES = [*BROWS[0], *BROWS[1], *EYES[0], *EYES[1], *LIPS, 4, 1, 129, 358, 199]
_RIM = 11  # px of the texture, over which a face fades into the photo's own outline
_MOST_TINT = 0.16  # in logarithms; a greater difference at the rim is hair or ground


def opacity_of(surface: Surface, places: Array, mask: Array, *meshes: Mesh) -> Array:
    """Whole over the features of all the meshes. It fades inside `mask`, beyond which the generator drew nothing."""
    face = cv2.blur(sample(np.minimum(1, (surface.depth + 1.5 * (surface.depth > 0)) / _RIM), places), (3, 3))
    features = hull_mask(len(mask), np.vstack([mesh[FEATURES, :2] for mesh in meshes]), 6)
    depth = cv2.distanceTransform(np.pad(mask[1:-1, 1:-1], 1), cv2.DIST_L2, 3)
    over_forehead = np.interp(np.arange(len(mask)), [meshes[0][9, 1] - 8, meshes[0][168, 1]], [10, 3])
    within = np.clip(depth / over_forehead.astype(np.float32)[:, None] - 0.1, 0, 1)
    return np.asarray(np.maximum(face, cv2.blur(features, (7, 7)) / np.float32(255)) * within, np.float32)


def matched(pixels: Rgb, photo: Rgb, opacity: Array) -> Rgb:
    """Tinted to meet the skin that still shows through at the rim."""
    side = len(pixels) // 4
    drawn, real, shown = (
        cv2.resize(x, (side, side), interpolation=cv2.INTER_AREA) for x in (pixels, photo, opacity)
    )
    apart = to_log(real) - to_log(drawn)
    rim = (shown > 0.3) & (shown < 0.95) & (np.abs(apart).max(2) < 2 * _MOST_TINT)
    tint = spread_inwards(apart.clip(-_MOST_TINT, _MOST_TINT), rim)
    gain = cv2.resize(np.exp(cv2.GaussianBlur(tint, (0, 0), 1.5)), pixels.shape[:2])
    return cv2.multiply(pixels, gain, dtype=cv2.CV_8U)


def with_pores(pixels: Rgb, places: Array, sharpness: float) -> Rgb:
    """Fine, random marks that move with the skin. The generator's is too even for a sharp photo."""
    marks = 1 + np.float32(np.interp(sharpness, (-1, 1), (0, 0.014))) * sample(_pores(), places)
    return cv2.multiply(pixels, cv2.merge([marks] * 3), dtype=cv2.CV_8U)


@cache
def _pores() -> Array:
    noise = np.random.default_rng(0).standard_t(5, (TEXTURE, TEXTURE)).astype(np.float32)
    marks = cv2.GaussianBlur(noise, (0, 0), 0.5) + 0.8 * cv2.GaussianBlur(noise, (0, 0), 1.6)
    marks[0, 0] = 0  # the place of all that is no face
    return np.asarray(marks / marks.std())
