"""Bodies, with MediaPipe's BlazePose (Bazarevsky et al. 2020). They give away heads that show no face."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.litert import Network
from mien.core.base.models import BODY_DETECTOR, BODY_LANDMARKER
from mien.core.faces import anchors, geometry
from mien.core.faces.detection import Detection
from mien.core.media.previews import resized

MIN_SCORE, MIN_PRESENCE = 0.65, 0.9
# Each pair is the person's left, then their right.
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = ([left, left + 1] for left in (11, 13, 15, 23, 25, 27))
LITTLE_FINGERS, FOREFINGERS, TOES = [17, 18], [19, 20], [31, 32]
KEYPOINTS = [5, 2, 0, 10, 9]  # as a detection's
_NOSE, _EYES, _EARS, _MOUTH = 0, [2, 5], [7, 8], [9, 10]
_FRAME = [33, 34]  # the middle of the hips and a point above the crown, by which the network's view is set
_USUAL_FRAME = np.array([[0, 3.5], [0, -0.8]])  # from a face's centre, in its sizes
_SCAN_SIDE, _CHIP_SIDE = 224, 256
_detector, _landmarker = Network(BODY_DETECTOR), Network(BODY_LANDMARKER)


class Body(NamedTuple):
    points: Points
    depths: Array  # away from the camera, in the picture's pixels
    visible: Array  # from 0 to 1

    @property
    def head(self) -> tuple[Array, float]:
        """Its centre and size."""
        return _head(self.points)

    def has(self, face: Detection) -> bool:
        return bool(np.linalg.norm(self.points[_NOSE] - face.centre) < 0.6 * face.size)


def body_of(image: Rgb, face: Detection) -> Body | None:
    """The first look finds where the body lies, and the second reads it."""
    rough, _ = _fit(image, face.centre + face.size * _USUAL_FRAME @ face.levelling)
    body = body_near(image, rough)
    return body if body and body.has(face) else None


def body_near(image: Rgb, before: Body) -> Body | None:
    """The same body a moment later."""
    return _body_in(image, before.points[_FRAME])


def heads_without_a_face(image: Rgb, faces_xyxy: list[Array]) -> Iterator[tuple[Array, float]]:
    """The centre and size of the head of each body that none of these faces belongs to."""
    for near_head, frame in _bodies(image):
        if any(overlap(near_head, face) for face in faces_xyxy) or not (body := _body_in(image, frame)):
            continue
        if not any(overlap(geometry.square(*body.head), face) for face in faces_xyxy):
            faces_xyxy = [*faces_xyxy, geometry.square(*body.head)]
            yield body.head


def _bodies(image: Rgb) -> Iterator[tuple[Array, Points]]:
    """For each: a box of a fixed size near its head, and its frame."""
    factor = _SCAN_SIDE / max(image.shape[:2])
    small, square = resized(image, factor), np.full((_SCAN_SIDE, _SCAN_SIDE, 3), -1, np.float32)
    top, left = (_SCAN_SIDE - np.array(small.shape[:2])) // 2
    square[top : top + len(small), left : left + small.shape[1]] += small * np.float32(2 / 255)
    boxes, points = anchors.scan(_detector, square, ((8, 2), (16, 2), (32, 6)), MIN_SCORE)
    return zip((boxes - [left, top] * 2) / factor, (points[:, :2] - [left, top]) / factor, strict=True)


def _body_in(image: Rgb, frame: Points) -> Body | None:
    """None where the network sees no body, or its head lies outside the picture."""
    body, presence = _fit(image, frame)
    in_view = ((body.points[_NOSE] > 0) & (body.points[_NOSE] < image.shape[1::-1])).all()
    return body if presence >= MIN_PRESENCE and in_view else None


def _fit(image: Rgb, frame: Points) -> tuple[Body, float]:
    to_chip = geometry.similarity(frame, np.array([[0.5, 0.5], [0.5, 0.1]]) * _CHIP_SIDE)
    values, presence, *_ = _landmarker.run(anchors.chip(image, to_chip, _CHIP_SIDE))
    x, y, depths, logits, _ = values.reshape(-1, 5).T
    points = geometry.transform(geometry.invert(to_chip), np.c_[x, y])
    return Body(points, depths / geometry.scale_of(to_chip), (1 + np.tanh(logits / 2)) / 2), presence.item()


def _head(points: Points) -> tuple[Array, float]:
    ears, shoulders = (np.linalg.norm(np.subtract(*points[pair])) for pair in (_EARS, SHOULDERS))
    centre = (points[_NOSE] + points[_EARS].mean(0)) / 2
    depth = np.linalg.norm(points[_NOSE] - points[_EARS].mean(0))
    height = np.linalg.norm(points[_EYES].mean(0) - points[_MOUTH].mean(0))
    return centre, float(max(1.4 * ears, 0.5 * shoulders, 2 * depth, 3 * height))


def overlap(first: Array, second: Array) -> bool:
    return geometry.shared_area(first, second) > 0
