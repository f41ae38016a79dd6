"""Sparing the search for small faces those parts of a picture that can't hold a new one."""

from collections.abc import Sequence

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb

Windows = Array  # a coarse mask over the picture, of any size: where to search
_GRID = 32  # the detectors' longest stride, so that a window is scanned as the whole picture would be


def changed(before: Rgb, now: Rgb, levels: int) -> Windows:
    return np.asarray(cv2.inRange(cv2.absdiff(before, now), (0,) * 3, (levels,) * 3) == 0)


def with_boxes(windows: Windows, boxes_xyxy: Sequence[Array], size_wh: Sequence[int]) -> Windows:
    windows, scale = windows.copy(), np.tile(np.divide(windows.shape[::-1], size_wh), 2)
    for box in boxes_xyxy:
        left, top, right, bottom = (box * scale).clip(0).astype(int)
        windows[top : bottom + 1, left : right + 1] = True
    return windows


def boxes_of(windows: Windows | None, level: Rgb, margin: int) -> list[Array]:
    """In the pixels of `level`, a resized copy of the picture. None stands for all of it."""
    whole = np.array([0, 0, level.shape[1], level.shape[0]])
    if windows is None:
        return [whole]
    scale = whole[2:] / windows.shape[::-1]
    reach = np.ones((2 * int(np.ceil(margin / scale.min())) + 1,) * 2, np.uint8)
    grown = cv2.dilate(windows.view(np.uint8), reach)
    outlines, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    places = np.reshape([cv2.boundingRect(outline) for outline in outlines], (-1, 2, 2)).cumsum(1) * scale
    starts, ends = places[:, 0] // _GRID * _GRID, np.minimum(np.ceil(places[:, 1] / _GRID) * _GRID, whole[2:])
    if (ends - starts).prod(1).sum() > 0.8 * whole[2:].prod():
        return [whole]
    return list(np.c_[starts, ends].astype(int))
