"""A baseline after Agarwal et al. 2021: from a fixed set of synthetic faces, fuse in the nearest in pose and expression."""

import cv2
import numpy as np

from mien.core.base.arrays import Rgb
from mien.core.base.models import ASSETS
from mien.core.faces.landmarks import Face, find_faces
from mien.core.media.read import read_rgb
from mien.core.methods.base import Anonymizer, Patch
from mien.core.synthesis import canvas
from mien.core.synthesis.face_model import load_face_model
from mien.core.synthesis.reader import read_face


class Proxy(Anonymizer):
    fingerprint = "proxy"

    def __init__(self) -> None:
        self._model = load_face_model()
        images = map(read_rgb, sorted(ASSETS.glob("demo/*/*/*.jpg")))
        self._proxies = [read_face(self._model, image, find_faces(image)[0]) for image in images]

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, in_place: bool) -> Patch:
        to_crop, crop, *_, state = read_face(self._model, image, face)
        proxy = min(self._proxies, key=lambda other: np.linalg.norm(other.state.code - state.code))
        pixels, mask = proxy.crop, canvas.outline_mask(len(crop), proxy.shape)
        gain = np.divide(cv2.mean(crop, mask)[:3], cv2.mean(pixels, mask)[:3])
        opacity = cv2.GaussianBlur(mask, (0, 0), 3).astype(np.float32) / 255
        return Patch((pixels * gain).clip(0, 255).astype(np.uint8), opacity, to_crop)
