"""The thesis's GAN as an anonymizer: it fills the face's greyed box, given some of its landmarks."""

import hashlib
from functools import cached_property

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.runtime import session
from mien.core.faces import geometry
from mien.core.faces.average import average_face
from mien.core.faces.landmarks import Face
from mien.core.methods.base import USUAL_PATCH_SIZE, Anonymizer, Patch
from mien.core.synthesis import canvas


def face_box(shape: Points, size: int) -> Array:
    """255 over the box around the landmarks."""
    side, top = np.array([2, 10]) * size / USUAL_PATCH_SIZE
    corners = np.rint([shape.min(0) - [side, top], shape.max(0) + side]).astype(int).tolist()
    return cv2.rectangle(np.zeros((size, size), np.uint8), corners[0], corners[1], 255, -1)


def pose_of(shapes: Array, weights: Array, size: int) -> Array:
    """x and y from 0 to 1, and each landmark's weight. Those of weight 0 leave no mark."""
    heights = np.broadcast_to(weights[:, None], (*shapes.shape[:-1], 1))
    return np.concatenate([(shapes + 0.5) / size, heights], -1, dtype=np.float32)


class DeepPrivacy(Anonymizer):
    def __init__(self, generator: bytes, landmark_weights: Array) -> None:
        self._network, self._weights = session(generator), landmark_weights
        self._generator = generator

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self._generator + self._weights.tobytes()).hexdigest()

    @property
    def patch_size(self) -> int:
        return int(self._network.get_inputs()[0].shape[0])

    def __reduce__(self) -> tuple[object, ...]:
        return DeepPrivacy, (self._generator, self._weights)

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, in_place: bool) -> Patch:
        size = self.patch_size
        to_crop, crop, shape = geometry.aligned(image, face.landmarks, average_face() * size, size)
        box = face_box(shape, size)
        crop[box > 0] = canvas.GROUND
        _, _, latent = self._network.get_inputs()
        inputs = {
            "masked": crop,
            "pose": pose_of(shape, self._weights, size),
            "latent": rng.standard_normal(latent.shape, np.float32),
        }
        opacity = box.astype(np.float32) / 255 if in_place else canvas.portrait_opacity(size, shape)
        return Patch(np.ascontiguousarray(self._network.run(None, inputs)[0]), opacity, to_crop)
