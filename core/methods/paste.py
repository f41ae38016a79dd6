"""Putting a replacement into a photo, at the photo's own size and grain."""

import math
from functools import cache

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.faces import geometry
from mien.core.methods.base import Patch
from mien.core.synthesis.canvas import GROUND

FILL_MARGIN = 0.12  # of the face's size, on each side
# In the photo's pixels. A stand-in is drawn as soft as the face was, and more would soften it twice.
_ALIAS_BLUR = 0.2
_GRAIN_TILE = 256
_MAX_GRAIN = 3.5  # more roughness than this is beard or wrinkles


def paste(
    image: Rgb, patch: Patch, rng: np.random.Generator | None = None, covered: Array | None = None
) -> None:
    """Blend `patch` into `image`, with `rng` matching the grain. `covered` marks the pixels touched."""
    rows, columns = geometry.footprint(patch.to_patch, len(patch.pixels), image.shape)
    region = image[rows, columns]
    to_region = geometry.invert(patch.to_patch) - [[0, 0, columns.start], [0, 0, rows.start]]
    size, zoom = region.shape[1::-1], geometry.scale_of(to_region)

    pixels = patch.pixels
    if zoom < 0.9:
        pixels = cv2.GaussianBlur(pixels, (0, 0), _ALIAS_BLUR * (zoom**-2 - 0.8) ** 0.5)
    elif zoom > 1.3:  # enlarge smoothly first: a cubic resize costs a fraction of a cubic warp
        pixels = cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    factor = len(patch.pixels) / len(pixels)
    from_pixels = to_region @ [[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]]
    pixels = cv2.warpAffine(pixels, from_pixels, size, borderMode=cv2.BORDER_REPLICATE)
    opacity = cv2.warpAffine(patch.opacity, to_region, size)
    if rng is not None:
        pixels = _with_grain(pixels, region, opacity, rng)
    region[:] = cv2.blendLinear(pixels, region, opacity, 1 - opacity)
    if covered is not None:
        covered[rows, columns] |= opacity > 0


def with_margin(box_xyxy: Array, extra: float = 0) -> Array:
    """A detector's box, grown until it holds the whole face."""
    return np.asarray(
        box_xyxy + (FILL_MARGIN + extra) * (box_xyxy[2:] - box_xyxy[:2]).max() * np.array([-1, -1, 1, 1])
    )


def fill(image: Rgb, box_xyxy: Array, covered: Array | None = None) -> None:
    left, top = np.floor(box_xyxy[:2]).clip(0).astype(int)
    right, bottom = np.ceil(box_xyxy[2:]).clip(0).astype(int)
    image[top:bottom, left:right] = GROUND
    if covered is not None:
        covered[top:bottom, left:right] = True


def plain_ground(width: int, height: int) -> Rgb:
    return np.full((height, width, 3), GROUND, np.uint8)


def on_plain_ground(patch: Patch) -> Rgb:
    """Turned back to the roll that the head has in the photo."""
    level = cv2.blendLinear(
        patch.pixels, np.full_like(patch.pixels, GROUND), patch.opacity, 1 - patch.opacity
    )
    roll = math.degrees(math.atan2(patch.to_patch[1, 0], patch.to_patch[0, 0]))
    turn = cv2.getRotationMatrix2D(((len(level) - 1) / 2,) * 2, roll, 1)
    return cv2.warpAffine(level, turn, level.shape[:2], flags=cv2.INTER_CUBIC, borderValue=(GROUND,) * 3)


def _with_grain(pixels: Rgb, original: Rgb, opacity: Array, rng: np.random.Generator) -> Rgb:
    """Add random grain as strong as the original's. One number passes over, no pattern."""
    step = max(1, len(pixels) // 32)
    inside = opacity[::step] > 0.99
    if not inside.any():
        return pixels
    wanted, present = (_typical(_roughness(x[::step, :, 1])[inside]) for x in (original, pixels))
    missing = np.sqrt(np.clip(wanted**2 - present**2, 0, _MAX_GRAIN**2))
    if missing < 1:
        return pixels
    top, left = rng.integers(_GRAIN_TILE, size=2)
    grain = _grain()[top : top + _GRAIN_TILE, left : left + _GRAIN_TILE]
    tile = cv2.cvtColor(cv2.convertScaleAbs(grain, alpha=0.9 * missing, beta=128), cv2.COLOR_GRAY2RGB)
    height, width = pixels.shape[:2]
    tiled = cv2.repeat(tile, height // _GRAIN_TILE + 1, width // _GRAIN_TILE + 1)[:height, :width]
    return cv2.addWeighted(pixels, 1, tiled, 1, -128)


@cache
def _grain() -> Array:
    """Noise of roughness 1, of which each face gets a random window."""
    noise = np.random.default_rng(0).standard_normal((2 * _GRAIN_TILE,) * 2, np.float32)
    grain = cv2.GaussianBlur(noise, (0, 0), 0.6)
    return np.asarray(grain / _typical(_roughness(grain[::8]).ravel()))


def _typical(values: Array) -> float:
    """The 60th percentile."""
    return float(np.partition(values, rank := int(0.6 * len(values)))[rank])


def _roughness(rows: Array) -> Array:
    return np.abs(cv2.filter2D(rows, cv2.CV_32F, np.array([[1, -2, 1]])))
