"""Sunglasses and surgical masks. What they hide is not invented: the stand-in wears plain ones."""

import cv2
import numpy as np
from onnxruntime import InferenceSession

from mien.core.base.arrays import Array, Rgb
from mien.core.base.models import DEFAULT_MODEL
from mien.core.base.runtime import once, session
from mien.core.faces.mesh import Mesh
from mien.core.synthesis.surface import fixed

SIDE = 48  # of the texture that the network sees
_LENSES = [
    [156, 46, 53, 52, 65, 55, 193, 245, 114, 47, 100, 101, 118, 117, 111, 143],
    [383, 276, 283, 282, 295, 285, 417, 465, 343, 277, 329, 330, 347, 346, 340, 372],
]
_BRIDGE = [193, 417, 465, 245]
_MASK = [
    197, 343, 348, 346, 447, 323, 361, 288, 397, 365, 379, 378, 400, 377,
    152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 227, 117, 119, 114,
]  # fmt: skip
OUTLINES = {"eyes": [*_LENSES, _BRIDGE], "mouth": [_MASK]}  # of what hides each part
PARTS = tuple(OUTLINES)
_SHADES = {"eyes": 0.17, "mouth": 1.15}  # of the eyes' white
_SURE = np.array([1.3, -1.0])  # logits. Clear glasses can pass for dark ones, and hardly anything for a mask.


def hiding(texture: Rgb) -> Array:
    """For each of PARTS, above 0 where it is hidden."""
    return np.asarray(_network().run(None, {"texture": shrunk(texture)})[0] - _SURE).clip(-3, 3)


def hidden_parts(scores: Array) -> tuple[str, ...]:
    return tuple(part for part, score in zip(PARTS, scores, strict=True) if score > 0)


def shrunk(texture: Rgb) -> Rgb:
    return cv2.resize(texture, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def draw_over(pixels: Rgb, mesh: Mesh, parts: tuple[str, ...], white: Array) -> Array:
    """Gives how opaque each pixel must be."""
    worn = np.zeros(pixels.shape[:2], np.float32)
    for part in reversed(parts):
        colour = min(255, float(white.mean()) * _SHADES[part])
        for outline in (cv2.convexHull(fixed(mesh[ring, :2])) for ring in OUTLINES[part]):
            for image, paint in ((pixels, (colour,) * 3), (worn, (1.0,))):
                cv2.fillConvexPoly(image, outline, paint, cv2.LINE_AA, 4)
                cv2.polylines(image, [outline], True, paint, 5, cv2.LINE_AA, 4)  # rounds its corners
    return worn


@once
def _network() -> InferenceSession:
    return session((DEFAULT_MODEL / "hidden.onnx").read_bytes())
