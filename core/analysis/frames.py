"""Landmark positions as numbers from about 0 to 1, in each coordinate frame."""

from functools import cache

import numpy as np

from core.arrays import Array, Points
from core.choices import Frame
from core.faces import geometry
from core.models import DEFAULT_MODEL
from core.synthesis.mesh import CROP

ANCHORS = [36, 39, 42, 45, 33]  # eye corners and the base of the nose


@cache
def average_face() -> Points:
    with np.load(DEFAULT_MODEL / "faces.npz") as arrays:
        return np.asarray(arrays["template"] / CROP)


def coordinates(measurements: Array, frame: Frame) -> Array:
    """(photos, 68, 2)"""
    landmarks = measurements["landmarks"].astype(float)
    if frame is Frame.IMAGE:
        return np.asarray(landmarks / measurements["size_wh"][:, None])
    if frame is Frame.BOX:
        low, high = measurements["box_xyxy"][:, None, :2], measurements["box_xyxy"][:, None, 2:]
        return np.asarray((landmarks - low) / (high - low))
    anchors = average_face()[ANCHORS]
    return np.array([geometry.transform(geometry.similarity(p[ANCHORS], anchors), p) for p in landmarks])
