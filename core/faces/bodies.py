"""Heads found by way of their bodies, with MediaPipe's BlazePose (Bazarevsky et al. 2020). They need show no face."""

from collections.abc import Iterator

import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.litert import Network
from mien.core.base.models import BODY_DETECTOR, BODY_LANDMARKER
from mien.core.faces import geometry
from mien.core.media.previews import resized

MIN_SCORE, MIN_PRESENCE = 0.65, 0.9
_SCAN_SIDE, _CHIP_SIDE = 224, 256
_ANCHORS = np.hstack(
    [
        np.mgrid[stride / 2 : _SCAN_SIDE : stride, stride / 2 : _SCAN_SIDE : stride]
        .reshape(2, -1)
        .repeat(in_each_cell, 1)
        for stride, in_each_cell in ((8, 2), (16, 2), (32, 6))
    ]
)[::-1].T
_NOSE, _EYES, _EARS, _MOUTH, _SHOULDERS = 0, [2, 5], [7, 8], [9, 10], [11, 12]
_detector, _landmarker = Network(BODY_DETECTOR), Network(BODY_LANDMARKER)


def heads_without_a_face(image: Rgb, faces_xyxy: list[Array]) -> Iterator[tuple[Array, float]]:
    """The centre and size of the head of each body that none of these faces belongs to."""
    for near_head, hips, crown in _bodies(image):
        if any(_overlap(near_head, face) for face in faces_xyxy):
            continue
        points = _landmarks(image, hips, crown)
        if points is None:
            continue
        head = _head(points)
        if not any(_overlap(geometry.square(*head), face) for face in faces_xyxy):
            faces_xyxy = [*faces_xyxy, geometry.square(*head)]
            yield head


def _bodies(image: Rgb) -> Iterator[tuple[Array, Array, Array]]:
    """For each: a box of a fixed size near its head, the middle of its hips, and a point above its crown."""
    factor = _SCAN_SIDE / max(image.shape[:2])
    small, square = resized(image, factor), np.full((_SCAN_SIDE, _SCAN_SIDE, 3), -1, np.float32)
    top, left = (_SCAN_SIDE - np.array(small.shape[:2])) // 2
    square[top : top + len(small), left : left + small.shape[1]] += small * np.float32(2 / 255)
    offsets, logits = _detector.run(square)
    hits = np.flatnonzero(logits[:, 0] > np.log(MIN_SCORE / (1 - MIN_SCORE)))
    points = (offsets[hits].reshape(-1, 6, 2) + _ANCHORS[hits, None] - [left, top]) / factor
    half = offsets[hits, 2:4] / 2 / factor
    boxes = np.c_[points[:, 0] - half, points[:, 0] + half]
    return ((boxes[i], points[i, 2], points[i, 3]) for i in geometry.distinct(boxes, logits[hits, 0]))


def _landmarks(image: Rgb, hips: Array, crown: Array) -> Points | None:
    """None where this second network sees no body, or its head lies outside the picture."""
    to_chip = geometry.similarity(np.array([hips, crown]), np.array([[0.5, 0.5], [0.5, 0.1]]) * _CHIP_SIDE)
    values, presence, *_ = _landmarker.run(geometry.crop(image, to_chip, _CHIP_SIDE) / np.float32(255))
    points = geometry.transform(geometry.invert(to_chip), values.reshape(-1, 5)[:, :2])
    in_view = ((points[_NOSE] > 0) & (points[_NOSE] < image.shape[1::-1])).all()
    return points if presence.item() >= MIN_PRESENCE and in_view else None


def _head(points: Points) -> tuple[Array, float]:
    ears, shoulders = (np.linalg.norm(np.subtract(*points[pair])) for pair in (_EARS, _SHOULDERS))
    centre = (points[_NOSE] + points[_EARS].mean(0)) / 2
    depth = np.linalg.norm(points[_NOSE] - points[_EARS].mean(0))
    height = np.linalg.norm(points[_EYES].mean(0) - points[_MOUTH].mean(0))
    return centre, float(max(1.4 * ears, 0.5 * shoulders, 2 * depth, 3 * height))


def _overlap(first: Array, second: Array) -> bool:
    return bool((np.minimum(first[2:], second[2:]) > np.maximum(first[:2], second[:2])).all())
