"""Landmark positions as numbers from about 0 to 1, in each coordinate frame."""

import numpy as np

from mien.core.base.arrays import Array
from mien.core.base.choices import ReferenceFrame
from mien.core.faces import geometry
from mien.core.faces.average import average_face

ANCHORS = [36, 39, 42, 45, 33]  # eye corners and the base of the nose


def coordinates(measurements: Array, frame: ReferenceFrame) -> Array:
    """(photos, 68, 2)"""
    landmarks: Array = measurements["landmarks"].astype(float)
    if frame is ReferenceFrame.IMAGE:
        sizes: Array = measurements["size_wh"]
        return landmarks / sizes[:, None]
    if frame is ReferenceFrame.BOX:
        low, high = measurements["box_xyxy"][:, None, :2], measurements["box_xyxy"][:, None, 2:]
        return np.asarray((landmarks - low) / (high - low))
    anchors = average_face()[ANCHORS]
    return np.array([geometry.transform(geometry.similarity(p[ANCHORS], anchors), p) for p in landmarks])
