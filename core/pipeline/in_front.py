"""Keeping hands in front of a replaced face. They are drawn flat, and what they hide is left blank."""

from dataclasses import replace

import cv2
import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces import geometry, heads, mesh
from mien.core.faces.measures import Pose
from mien.core.faces.shapes import around_discs
from mien.core.methods.base import Patch
from mien.core.synthesis.figure import Figure
from mien.core.synthesis.flat import draw_hand

_BARE_SKIN = np.array(
    [[-0.55, 0.42, -0.35], [0.55, 0.42, -0.35], [-0.3, -0.7, -0.4], [0.3, -0.7, -0.4], [0, -0.3, -0.5]]
)


def behind_hands(patch: Patch, figure: Figure, in_place: bool) -> Patch:
    """In place, the real hand goes on where the patch ends."""
    if not figure.hands:
        return patch
    skin, hidden = skin_of(patch, figure.head), heads.hidden_parts(figure.head, figure.hands)
    blank: Array = np.zeros(patch.opacity.shape, np.float32)
    size = figure.head.size * geometry.scale_of(patch.to_patch)
    for _, part in hidden:
        points = geometry.transform(patch.to_patch, part)
        cv2.fillConvexPoly(blank, around_discs(points, [0.33 * size] * len(points)).astype(np.int32), 1)
    blank = cv2.GaussianBlur(blank, (0, 0), 0.08 * size)
    pixels = cv2.blendLinear(np.full_like(patch.pixels, skin), patch.pixels, blank, 1 - blank)
    shown = np.zeros_like(pixels)
    for hand in (mesh.moved(patch.to_patch, hand) for hand in figure.hands):
        draw_hand(pixels, hand, skin)
        if not in_place:
            draw_hand(shown, hand, np.full(3, 400.0))  # so bright that its edges are opaque too
    opacity = np.maximum(patch.opacity, shown[..., 0] / np.float32(255))
    return replace(
        patch, pixels=pixels, opacity=opacity, unseen=tuple(sorted({*patch.unseen, *dict(hidden)}))
    )


def skin_of(patch: Patch, head: Pose) -> Array:
    """The stand-in's own colour, at the cheeks and the brow."""
    points = geometry.transform(patch.to_patch, heads.seen_at(head, _BARE_SKIN))
    x, y = points.clip(0, len(patch.pixels) - 1).astype(int).T
    return np.asarray(np.percentile(patch.pixels[y, x], 25, 0))  # these places catch the light
