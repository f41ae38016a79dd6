"""Putting a replacement into a photo, at the photo's own size and grain."""

import cv2
import numpy as np

from core.anonymizers.base import Patch
from core.arrays import Array, Rgb
from core.faces import geometry
from core.synthesis.canvas import GROUND

_GRAIN_TILE = 256
_MAX_GRAIN = 3.5  # more roughness than this is beard or wrinkles


def paste(image: Rgb, covered: Array, patch: Patch, rng: np.random.Generator | None = None) -> None:
    """Blend `patch` into `image`, and mark the pixels it touched. With `rng`, match the grain."""
    rows, columns = geometry.footprint(patch.to_patch, len(patch.pixels), image.shape)
    region = image[rows, columns]
    to_region = geometry.invert(patch.to_patch) - [[0, 0, columns.start], [0, 0, rows.start]]
    size, zoom = region.shape[1::-1], geometry.scale_of(to_region)

    pixels = patch.pixels
    if zoom < 0.9:
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.4 * (zoom**-2 - 0.8) ** 0.5)
    elif zoom > 1.3:  # enlarge smoothly first: a cubic resize costs a fraction of a cubic warp
        pixels = cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    factor = len(patch.pixels) / len(pixels)
    from_pixels = to_region @ [[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]]
    pixels = cv2.warpAffine(pixels, from_pixels, size, borderMode=cv2.BORDER_REPLICATE)
    opacity = cv2.warpAffine(patch.opacity, to_region, size)
    if rng is not None:
        pixels = _with_grain(pixels, region, opacity, rng)
    region[:] = cv2.blendLinear(pixels, region, opacity, 1 - opacity)
    covered[rows, columns] |= opacity > 0


def fill(image: Rgb, covered: Array, box_xyxy: Array) -> None:
    left, top = np.floor(box_xyxy[:2]).clip(0).astype(int)
    right, bottom = np.ceil(box_xyxy[2:]).clip(0).astype(int)
    image[top:bottom, left:right] = GROUND
    covered[top:bottom, left:right] = True


def on_plain_ground(patch: Patch) -> Rgb:
    return cv2.blendLinear(patch.pixels, np.full_like(patch.pixels, GROUND), patch.opacity, 1 - patch.opacity)


def _with_grain(pixels: Rgb, original: Rgb, opacity: Array, rng: np.random.Generator) -> Rgb:
    """Add random grain as strong as the original's. One number passes over, no pattern."""
    step = max(1, len(pixels) // 32)
    inside = opacity[::step] > 0.99
    if not inside.any():
        return pixels
    grain = cv2.GaussianBlur(rng.standard_normal((_GRAIN_TILE, _GRAIN_TILE), np.float32), (0, 0), 0.6)
    wanted, present = (np.quantile(_roughness(x[::step, :, 1])[inside], 0.6) for x in (original, pixels))
    missing = np.sqrt(np.clip(wanted**2 - present**2, 0, _MAX_GRAIN**2))
    if missing < 1:
        return pixels
    grain *= 0.9 * missing / np.quantile(_roughness(grain[::8]), 0.6)
    tile = cv2.cvtColor(cv2.convertScaleAbs(grain.clip(-24, 24) + 128), cv2.COLOR_GRAY2RGB)
    height, width = pixels.shape[:2]
    tiled = cv2.repeat(tile, height // _GRAIN_TILE + 1, width // _GRAIN_TILE + 1)[:height, :width]
    return cv2.addWeighted(pixels, 1, tiled, 1, -128)


def _roughness(rows: Array) -> Array:
    return np.abs(cv2.filter2D(rows, cv2.CV_32F, np.array([[1, -2, 1]])))
