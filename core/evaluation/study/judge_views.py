"""What the judges are shown of a photo. All views are cut from one aligned picture of the head."""

from functools import cache

import cv2
import numpy as np

from mien.core.base.arrays import Affine, Array, Points, Rgb
from mien.core.faces import geometry
from mien.core.faces.average import average_face
from mien.core.faces.landmarks import find_faces
from mien.core.synthesis.canvas import GROUND, outline_mask

HEAD, FACE_SIDE = 304, 192  # of the picture, and of the face in it, whatever size a method draws
FACE = np.s_[72 : 72 + FACE_SIDE, 56 : 56 + FACE_SIDE]  # where the aligned crop lies in it
JUDGE_SIZE = 48
_BROWS_TO_CHIN = np.s_[22:172, 36:156]


def to_head(landmarks: Points) -> Affine:
    return geometry.similarity(landmarks, _usual_landmarks())


def _usual_landmarks() -> Points:
    return average_face() * FACE_SIDE + [FACE[1].start, FACE[0].start]


def empty_head() -> Rgb:
    return np.full((HEAD, HEAD, 3), GROUND, np.uint8)


def portrait_as_head(portrait: Rgb | None) -> Rgb:
    """Aligned by its own landmarks, as an attacker would. Plain where it shows no face."""
    faces = [] if portrait is None else find_faces(portrait, thorough=False)
    if portrait is None or not faces:
        return empty_head()
    return geometry.crop(portrait, to_head(faces[0].landmarks), HEAD)


def emotion_view(head: Rgb) -> Array:
    """The inner face in grey, its contrast evened out so that outline, light and skin tone count for little."""
    grey, inner = (
        _small(cv2.cvtColor(head[FACE][_BROWS_TO_CHIN], cv2.COLOR_RGB2GRAY)).astype(np.float32),
        _inner_face(),
    )

    def nearby(values: Array, reach: float) -> Array:
        return np.asarray(
            cv2.GaussianBlur(values * inner, (0, 0), reach) / (cv2.GaussianBlur(inner, (0, 0), reach) + 1e-6)
        )

    detail = grey - nearby(grey, 4)
    evened = inner * detail / (np.sqrt(nearby(detail**2, 8)) + 4)
    return np.asarray((128 + 45 * evened).clip(0, 255).astype(np.uint8)[..., None])


@cache
def _inner_face() -> Array:
    inner = cv2.erode(outline_mask(FACE_SIDE, average_face() * FACE_SIDE), np.ones((13, 13), np.uint8))
    return cv2.GaussianBlur(_small(inner[_BROWS_TO_CHIN]).astype(np.float32) / 255, (0, 0), 1)


def identity_view(head: Rgb) -> Array:
    """The face from forehead to chin, about as a face recogniser frames it."""
    return _small(head[FACE][14:180, 22:170])


def face_alone(head: Rgb) -> Rgb:
    """The inner face on a plain ground, cut out alike for every method, so that only what a method drew counts."""
    alone = empty_head()
    np.copyto(alone[FACE], head[FACE], where=_cut_out()[..., None])
    return alone


def face_view(head: Rgb) -> Array:
    return _small(face_alone(head)[FACE][_BROWS_TO_CHIN])


def head_with(view: Array) -> Rgb:
    """The inverse of `face_view`."""
    head = empty_head()
    place = head[FACE][_BROWS_TO_CHIN]
    place[:] = cv2.resize(view, place.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return head


def keypoints() -> Points:
    """Where a recogniser's five lie in every head."""
    return geometry.five_points(_usual_landmarks())


@cache
def _cut_out() -> Array:
    inside = cv2.erode(outline_mask(FACE_SIDE, average_face() * FACE_SIDE), np.ones((21, 21), np.uint8))
    return np.asarray(inside > 0)


def context_view(head: Rgb) -> Array:
    """The whole head with the face greyed out: hair, outline, collar and background."""
    greyed = head.copy()
    greyed[FACE][_face_area()] = GROUND
    return _small(greyed)


@cache
def _face_area() -> Array:
    return np.asarray(outline_mask(FACE_SIDE, average_face() * FACE_SIDE, margin=12) > 0)


def _small(image: Array) -> Array:
    return cv2.resize(image, (JUDGE_SIZE, JUDGE_SIZE), interpolation=cv2.INTER_AREA)
