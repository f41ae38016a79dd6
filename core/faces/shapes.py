"""Convex outlines of hands and limbs."""

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points

CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)


def around_discs(centres: Points, radii: Array | list[float]) -> Points:
    points = centres[:, None] + np.asarray(radii)[:, None, None] * CIRCLE
    return cv2.convexHull(points.reshape(-1, 2).astype(np.float32))[:, 0]


def holds(outline: Points, point: Array) -> bool:
    return cv2.pointPolygonTest(outline, point.tolist(), False) >= 0


def unit(vector: Array) -> Array:
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-9))
