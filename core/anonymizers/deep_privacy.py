"""The thesis's GAN as an anonymizer: it fills the face's greyed box, given some of its landmarks."""

import hashlib
from functools import cached_property

import cv2
import numpy as np

from core.analysis.frames import average_face
from core.anonymizers.base import Anonymizer, Patch
from core.arrays import Array, Points, Rgb
from core.choices import Cover
from core.faces import geometry
from core.faces.landmarks import Face
from core.runtime import session
from core.synthesis import canvas
from core.synthesis.mesh import CROP


def face_box(shape: Points) -> Array:
    """255 over the box around the landmarks."""
    corners = np.rint([shape.min(0) - [2, 10], shape.max(0) + 2]).astype(int).tolist()
    return cv2.rectangle(np.zeros((CROP, CROP), np.uint8), corners[0], corners[1], 255, -1)


def pose_of(shapes: Array, weights: Array) -> Array:
    """x and y from 0 to 1, and each landmark's weight. Those of weight 0 leave no mark."""
    heights = np.broadcast_to(weights[:, None], (*shapes.shape[:-1], 1))
    return np.concatenate([(shapes + 0.5) / CROP, heights], -1, dtype=np.float32)


class DeepPrivacy(Anonymizer):
    def __init__(self, generator: bytes, landmark_weights: Array) -> None:
        self._network, self._weights = session(generator), landmark_weights
        self._generator = generator

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self._generator + self._weights.tobytes()).hexdigest()

    def __reduce__(self) -> tuple[object, ...]:
        return DeepPrivacy, (self._generator, self._weights)

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, cover: Cover) -> Patch:
        to_crop, crop, shape = geometry.aligned(image, face.landmarks, average_face() * CROP, CROP)
        box = face_box(shape)
        crop[box > 0] = canvas.GROUND
        _, _, latent = self._network.get_inputs()
        inputs = {
            "masked": crop,
            "pose": pose_of(shape, self._weights),
            "latent": rng.standard_normal(latent.shape, np.float32),
        }
        opacity = box.astype(np.float32) / 255 if cover is Cover.FACE else canvas.portrait_opacity(shape)
        return Patch(np.ascontiguousarray(self._network.run(None, inputs)[0]), opacity, to_crop)
