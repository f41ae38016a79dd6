"""Noticing where a clip's picture changes at once."""

import cv2
import numpy as np

from mien.core.base.arrays import Array

CUT_CORRELATION = 0.5
CHANGED_LEVELS, JOLT_SHARE, JOLT_RATIO = 16, 0.12, 2.5


class CutFinder:
    def __init__(self) -> None:
        self._thumbnail: Array | None = None
        self._motion = 0.0

    def look(self, thumbnail: Array) -> tuple[bool, bool]:
        """Whether it is another picture, and whether it jumps: as at a cut within one room, or a bump or a flash."""
        before, self._thumbnail = self._thumbnail, thumbnail
        if before is None:
            return False, False
        motion, self._motion = (
            self._motion,
            float((np.abs(thumbnail - before).max(2) > CHANGED_LEVELS).mean()),
        )
        cut = bool(_normalised(before) @ _normalised(thumbnail) < CUT_CORRELATION)
        return cut, cut or self._motion > max(JOLT_SHARE, JOLT_RATIO * motion)


def _normalised(thumbnail: Array) -> Array:
    coarse = cv2.resize(thumbnail, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).ravel()
    return np.asarray((coarse - coarse.mean()) / (np.linalg.norm(coarse - coarse.mean()) + 1e-6))
