"""A baseline after Agarwal et al. 2021: from a fixed set of synthetic faces, fuse in the nearest in pose and expression."""

import cv2
import numpy as np

from core.anonymizers.base import Anonymizer, Patch
from core.anonymizers.generative import Generative
from core.arrays import Rgb
from core.choices import Cover
from core.faces.landmarks import Face, find_faces
from core.media.read import read_rgb
from core.models import ASSETS, DEFAULT_MODEL
from core.synthesis import canvas
from core.synthesis.painter import load_painter


class Proxy(Anonymizer):
    fingerprint = "proxy"

    def __init__(self) -> None:
        self._reader = Generative(load_painter(DEFAULT_MODEL))
        images = map(read_rgb, sorted(ASSETS.glob("demo/*/*/*.jpg")))
        self._proxies = [self._reader.read(image, find_faces(image)[0])[1:] for image in images]

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, cover: Cover) -> Patch:
        to_crop, crop, real = self._reader.read(image, face)
        pixels, proxy = min(
            self._proxies, key=lambda other: np.linalg.norm(other[1].expression - real.expression)
        )
        mask = canvas.outline_mask(proxy.shape)
        gain = np.divide(cv2.mean(crop, mask)[:3], cv2.mean(pixels, mask)[:3])
        opacity = cv2.GaussianBlur(mask, (0, 0), 3).astype(np.float32) / 255
        return Patch((pixels * gain).clip(0, 255).astype(np.uint8), opacity, to_crop)
