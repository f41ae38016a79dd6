"""A found face, before its landmarks are read."""

from dataclasses import dataclass

import numpy as np

from mien.core.base.arrays import Array, Points
from mien.core.base.edits import Place
from mien.core.base.errors import MienError
from mien.core.faces import geometry
from mien.core.faces.any_way import Spot

MIN_SCORE, SURE_SCORE, CLEAR_SCORE = 0.5, 0.8, 0.87  # YuNet's
SAME_PERSON, OTHER_PERSON = 0.45, 0.6  # distances of dlib's recogniser
MIN_EYE_SPAN = 0.4  # the eyes' distance over theirs from the mouth: about 0.9 from the front
NEAR = 0.1  # of its size


@dataclass(frozen=True)
class Detection:
    box_xyxy: Array
    keypoints: Points  # eyes, nose tip, mouth corners
    score: float  # YuNet's; MIN_SCORE where only another detector sees the face
    quarter_turns: int = 0  # counter-clockwise turns of the image that set the face upright

    @property
    def size(self) -> float:
        return float((self.box_xyxy[2:] - self.box_xyxy[:2]).max())

    @property
    def centre(self) -> Array:
        return np.asarray((self.box_xyxy[:2] + self.box_xyxy[2:]) / 2)

    def place(self, seconds: float = 0, page: int = 1) -> Place:
        """By which an edit can name it."""
        x, y = np.rint(self.centre).astype(int).tolist()
        return Place(x, y, round(seconds, 3), page)

    @property
    def in_profile(self) -> bool:
        right_eye, left_eye, _, *corners = self.keypoints
        height = np.linalg.norm(right_eye + left_eye - sum(corners)) / 2
        return bool(np.linalg.norm(left_eye - right_eye) < MIN_EYE_SPAN * height)

    @property
    def levelling(self) -> Array:
        """The rotation that sets the face upright."""
        level = geometry.similarity(
            self.keypoints[[0, 1, 3, 4]], np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])
        )
        return level[:, :2] / geometry.scale_of(level)

    def is_near(self, before: Detection) -> bool:
        """Whether it is that face, which has moved little."""
        return bool(np.linalg.norm(self.keypoints - before.keypoints, axis=1).mean() < NEAR * self.size)

    def holds(self, other: Detection | Spot, larger_by: float = 1.7) -> bool:
        """Whether the other is this face again, or a part of it. Someone behind it overlaps less."""
        ours, theirs = self.box_xyxy, other.box_xyxy
        shared, smaller = geometry.shared_area(ours, theirs), min(map(geometry.area_of, (ours, theirs)))
        return bool(shared > 0.72 * smaller and other.size < larger_by * self.size)


def index_at(faces: list[Detection], place: Place) -> int:
    """The face that an edit names."""
    offsets = [np.abs(face.centre - [place.x, place.y]).max() / face.size for face in faces]
    if min(offsets, default=1) > 0.5:
        raise MienError(f"its edits name a face at {place}, and there is none")
    return int(np.argmin(offsets))


def distinct(candidates: list[Detection]) -> list[Detection]:
    boxes, scores = (
        np.reshape([d.box_xyxy for d in candidates], (-1, 4)),
        np.array([d.score for d in candidates]),
    )
    return [candidates[i] for i in geometry.distinct(boxes, scores)]
