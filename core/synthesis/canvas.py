"""What the generator is shown: the surround, a draft of the new face, and a sketch of its landmarks."""

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.synthesis.mesh import Mesh, with_forehead

CHANNELS = 7
GROUND = 128  # behind a portrait
MARGIN = 11  # px of mask beyond the outlines it is made from
_LINES = (range(17), range(17, 22), range(22, 27), range(27, 31), range(31, 36))
_OPENINGS = (range(36, 42), range(42, 48), range(60, 68))


def outline_mask(size: int, *shapes: Points, margin: int = 0) -> Array:
    """255 over the shapes and their foreheads, and `margin` px beyond."""
    points = _fixed(np.vstack([with_forehead(size, shape) for shape in shapes]))
    hull, mask = cv2.convexHull(points), np.zeros((size, size), np.uint8)
    cv2.fillConvexPoly(mask, hull, 255, shift=4)
    if margin:
        cv2.polylines(mask, [hull], True, 255, 2 * margin, shift=4)
    return mask


def compose(mesh: Mesh, texture: Rgb, shape: Points, pinned: Array, surround: Rgb, mask: Array) -> Array:
    """The generator's input, (size, size, CHANNELS) uint8. No pixel under `mask` has a part in it.

    `pinned` weighs, from 0 to 1, how closely each landmark of `shape` follows a measured one.
    """
    face = outline_mask(mesh.size, shape)
    opacity = cv2.GaussianBlur(face, (0, 0), 1.5).astype(np.float32) / 255
    brow_line = shape[17:27, 1].min()
    opacity *= np.clip((np.arange(mesh.size, dtype=np.float32)[:, None] - brow_line + 24) / 20, 0, 1)
    opacity *= mask > 0
    draft = cv2.blendLinear(mesh.drape(texture, shape), _closed_over(surround, mask), opacity, 1 - opacity)

    fixed = _fixed(shape)
    lines, areas, dots = np.zeros_like(face), face // 3, np.zeros_like(face)
    cv2.polylines(lines, [fixed[list(line)] for line in _LINES], False, 255, 1, cv2.LINE_AA, 4)
    cv2.fillPoly(areas, [fixed[48:60]], 170, cv2.LINE_AA, 4)
    cv2.fillPoly(areas, [fixed[list(opening)] for opening in _OPENINGS], 255, cv2.LINE_AA, 4)
    for index in np.flatnonzero(pinned):
        cv2.circle(dots, fixed[index].tolist(), 32, 255 * float(pinned[index]), -1, cv2.LINE_AA, 4)
    return cv2.merge([draft, mask, lines, areas, dots])


def portrait_opacity(size: int, shape: Points) -> Array:
    """From 0 to 1: the soft-edged oval that a portrait shows."""
    return cv2.GaussianBlur(outline_mask(size, shape), (0, 0), 1.2).astype(np.float32) / 255


def spread_inwards(values: Array, known: Array) -> Array:
    """Continue float32 `values` smoothly over the pixels where `known` is 0."""
    weight = cv2.merge([known.astype(np.float32)] * values.shape[2])
    pyramid = [(values * weight, weight)]
    while min(pyramid[-1][1].shape[:2]) > 3:
        pyramid.append((cv2.pyrDown(pyramid[-1][0]), cv2.pyrDown(pyramid[-1][1])))
    filled = pyramid[-1][0] / (pyramid[-1][1] + 1e-6)
    for total, weight in pyramid[-2::-1]:
        coarse = cv2.pyrUp(filled, dstsize=total.shape[1::-1])
        filled = (total + 0.05 * (1 - weight) * coarse) / (weight + 0.05 * (1 - weight))
    return np.asarray(filled)


def _closed_over(surround: Rgb, mask: Array) -> Rgb:
    if mask.all():
        return np.full_like(surround, GROUND)
    small = (len(mask) // 4,) * 2
    known = cv2.resize(mask, small, interpolation=cv2.INTER_AREA) == 0
    values = cv2.resize(surround, small, interpolation=cv2.INTER_AREA).astype(np.float32)
    filling = cv2.resize(cv2.convertScaleAbs(spread_inwards(values, known)), mask.shape)
    return cv2.copyTo(filling, mask, surround.copy())


def _fixed(points: Points) -> Array:
    return np.rint(points * 16).astype(np.int32)
