"""Sparing the search for small faces those parts of a picture that can't hold a new one."""

from collections.abc import Sequence

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb

Windows = Array  # a coarse mask over the picture, of any size: where to search
_GRID = 32  # the detectors' longest stride, so that a window is scanned as the whole picture would be
_NOISE = 10  # levels


def changed(before: Rgb, now: Rgb, shift: int = 0) -> Windows:
    """Of two small, toned pictures. What has moved by no more than `shift` cells is no change."""
    near, noise = np.ones((2 * shift + 1,) * 2, np.uint8), np.full_like(before, _NOISE)
    lowest, highest = cv2.subtract(cv2.erode(before, near), noise), cv2.add(cv2.dilate(before, near), noise)
    return np.asarray(cv2.inRange(now, lowest, highest) == 0)


def new_between(before: Rgb, now: Rgb, after: Rgb) -> Windows:
    """Where it is like neither. Only what moves between them is given a cell of leeway, which could hide a small face."""
    moving = cv2.dilate(changed(before, after).view(np.uint8), np.ones((3, 3), np.uint8))
    exact, loose = (changed(before, now, shift) & changed(after, now, shift) for shift in (0, 1))
    return np.where(moving, loose, exact)


def with_boxes(windows: Windows, boxes_xyxy: Sequence[Array], image: Rgb) -> Windows:
    windows = windows.copy()
    for box in boxes_xyxy:
        under(windows, box, image)[:] = True
    return windows


def under(windows: Windows, box_xyxy: Array, image: Rgb) -> Windows:
    """A view of the part that lies under a box of the image."""
    scale = np.tile(np.divide(windows.shape[::-1], image.shape[1::-1]), 2)
    left, top, right, bottom = (box_xyxy * scale).clip(0).astype(int)
    return windows[top : bottom + 1, left : right + 1]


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
