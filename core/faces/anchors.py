"""Running MediaPipe's single-shot detectors, which answer with points around a grid of anchors."""

from functools import cache

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.litert import Network
from mien.core.faces import geometry


def scan(
    network: Network, square: Array, grids: tuple[tuple[int, int], ...], min_score: float
) -> tuple[Array, Array]:
    """Each find's box, and its keypoints, the surest first. A grid is a stride and the anchors in each cell."""
    offsets, logits = network.run(square)
    hits = np.flatnonzero(logits[:, 0] > np.log(min_score / (1 - min_score)))
    points = offsets[hits].reshape(-1, offsets.shape[1] // 2, 2) + _anchors(len(square), grids)[hits, None]
    boxes = np.c_[points[:, 0] - offsets[hits, 2:4] / 2, points[:, 0] + offsets[hits, 2:4] / 2]
    kept = geometry.distinct(boxes, logits[hits, 0] - logits.min())
    return boxes[kept], points[kept, 2:]


def chip(image: Rgb, to_chip: Array, side: int) -> Array:
    return geometry.crop(image, to_chip, side) * np.float32(1 / 255)


@cache
def _anchors(side: int, grids: tuple[tuple[int, int], ...]) -> Array:
    cells = [
        np.mgrid[stride / 2 : side : stride, stride / 2 : side : stride].reshape(2, -1).repeat(in_each, 1)
        for stride, in_each in grids
    ]
    return np.hstack(cells)[::-1].T
