"""What the generator is shown: the surround, a draft of the new face, and a sketch of its features."""

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.faces.mesh import EYES, IRISES, LIPS, MOUTH, Mesh
from mien.core.synthesis.surface import fixed

CHANNELS = 6
GROUND = 128  # behind a portrait
MARGIN = 11  # px around the outline of 68 landmarks that hold the whole face
_IRIS, _PUPIL = np.array([0.34, 0.27, 0.24]), 0.12  # as shares of the eye's white
# The top of the mesh, and the row of vertices under it.
_HAIRLINE = [21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251]
_FOREHEAD = [71, 68, 104, 69, 108, 151, 337, 299, 333, 298, 301]
# The 68 landmarks have no forehead. Its points stand above the line from one temple (-1) over the
# bridge of the nose (0) to the other temple (1), so raised brows don't move them.
_ACROSS = np.array([-0.97, -0.78, -0.42, 0, 0.42, 0.78, 0.97])
_RISE = np.array([18, 35, 43, 44, 43, 35, 18]) / 192  # of the crop's side


def face_mask(size: int, *meshes: Mesh, margin: int = 0) -> Array:
    """255 over the meshes, and `margin` px beyond. It stops short of the hairline, where a mask would cut hair."""
    points = np.array([mesh[:, :2] for mesh in meshes])
    points[:, _HAIRLINE] = (points[:, _HAIRLINE] + points[:, _FOREHEAD]) / 2
    return hull_mask(size, np.vstack(list(points)), margin)


def face_opacity(size: int, mesh: Mesh) -> Array:
    """From 0 to 1: the face's own silhouette."""
    return cv2.GaussianBlur(face_mask(size, mesh), (0, 0), 0.8) / np.float32(255)


def outline_mask(size: int, shape: Points, margin: int = 0) -> Array:
    """The same of 68 landmarks."""
    temples = np.where(_ACROSS[:, None] < 0, shape[0], shape[16])
    x = shape[27, 0] + np.abs(_ACROSS) * (temples[:, 0] - shape[27, 0])
    return hull_mask(
        size, np.vstack([shape, np.c_[x, shape[[36, 39, 42, 45], 1].mean() - _RISE * size]]), margin
    )


def portrait_opacity(size: int, shape: Points) -> Array:
    """From 0 to 1: the soft-edged oval that a method shows which draws no head."""
    return cv2.GaussianBlur(outline_mask(size, shape), (0, 0), 1.2).astype(np.float32) / 255


def compose(face: Rgb, opacity: Array, mesh: Mesh, white: Array, surround: Rgb, mask: Array) -> Array:
    """The generator's input, (size, size, CHANNELS) uint8. No pixel of `surround` under `mask` has a part in it.

    `face` is the texture on `mesh`, and `white` the colour of its eyes.
    """
    opacity = opacity * (mask > 0)
    draft = cv2.blendLinear(face, _closed_over(surround, mask), opacity, 1 - opacity)
    points = fixed(mesh[:, :2])
    lips, openings = (opacity * 85).astype(np.uint8), np.zeros_like(mask)
    cv2.fillPoly(lips, [points[LIPS]], 170, cv2.LINE_AA, 4)
    cv2.fillPoly(lips, [points[MOUTH]], 255, cv2.LINE_AA, 4)
    for eye, iris in zip(EYES, IRISES, strict=True):
        _draw_eye(draft, openings, mesh[eye, :2], mesh[iris, :2], white)
    return cv2.merge([draft, mask, lips, openings])


def _draw_eye(draft: Rgb, openings: Array, lids: Points, iris: Points, white: Array) -> None:
    """A texture would squash the iris as the lids close, and could not follow the gaze."""
    corner = np.floor(lids.min(0)).astype(int).clip(0, len(draft) - 1)
    place = np.s_[
        corner[1] : max(corner[1], int(lids[:, 1].max())) + 2,
        corner[0] : max(corner[0], int(lids[:, 0].max())) + 2,
    ]
    height, width = openings[place].shape
    large = np.zeros((4 * height, 4 * width), np.uint8)
    cv2.fillPoly(large, [fixed((lids - corner) * 4 + 1.5)], 255, shift=4)
    parted = np.clip((lids[12, 1] - lids[4, 1] - 2) / 2, 0, 1)  # the mesh leaves a slit between shut lids
    inside = cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA)[..., None] / 255 * parted
    y, x = np.ogrid[place[0].start : place[0].start + height, place[1].start : place[1].start + width]
    radius, reach = (
        np.linalg.norm(iris[1:] - iris[0], axis=1).mean(),
        np.hypot(x - iris[0, 0], y - iris[0, 1]),
    )
    in_iris, in_pupil = (np.clip(share * radius - reach + 0.5, 0, 1)[..., None] for share in (1, 0.4))
    colour = white * (1 + in_iris * (_IRIS - 1) + in_pupil * (_PUPIL - _IRIS))
    under_lid = np.minimum(1, 0.55 + inside.cumsum(0) / 9)
    draft[place] = draft[place] + 0.85 * inside * (colour * under_lid - draft[place])
    openings[place] = (inside * (255 - 128 * in_iris))[..., 0]


def hull_mask(size: int, points: Points, margin: int) -> Array:
    hull, mask = cv2.convexHull(fixed(points)), np.zeros((size, size), np.uint8)
    cv2.fillConvexPoly(mask, hull, 255, shift=4)
    if margin:
        cv2.polylines(mask, [hull], True, 255, 2 * margin, shift=4)
    return mask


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
    small = (len(mask) // 4,) * 2
    known = cv2.resize(mask, small, interpolation=cv2.INTER_AREA) == 0
    values = cv2.resize(surround, small, interpolation=cv2.INTER_AREA).astype(np.float32)
    filling = cv2.resize(cv2.convertScaleAbs(spread_inwards(values, known)), mask.shape)
    return cv2.copyTo(filling, mask, surround.copy())
