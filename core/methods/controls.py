"""What people do without Mien. Blur and pixelation are there to compare with: they protect no one."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from mien.core.base.arrays import Rgb
from mien.core.faces import geometry, recognizer
from mien.core.faces.landmarks import Face
from mien.core.methods.base import Anonymizer, Patch
from mien.core.synthesis import canvas


def grey(crop: Rgb) -> Rgb:
    return np.full_like(crop, canvas.GROUND)


def blur(crop: Rgb) -> Rgb:
    return cv2.GaussianBlur(crop, (0, 0), 12)


def pixelate(crop: Rgb) -> Rgb:
    blocks = cv2.resize(crop, (12, 12), interpolation=cv2.INTER_AREA)
    return cv2.resize(blocks, crop.shape[:2], interpolation=cv2.INTER_NEAREST)


@dataclass
class Control(Anonymizer):
    obscure: Callable[[Rgb], Rgb]
    invents: bool = False

    @property
    def fingerprint(self) -> str:
        return self.obscure.__name__

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, in_place: bool) -> Patch:
        to_crop = recognizer.to_chip(face.landmarks) * 1.1 + [[0, 0, 14], [0, 0, 8]]
        mask = canvas.outline_mask(
            self.patch_size, geometry.transform(to_crop, face.landmarks), margin=canvas.MARGIN
        )
        return Patch(
            self.obscure(geometry.crop(image, to_crop, self.patch_size)),
            mask.astype(np.float32) / 255,
            to_crop,
        )
