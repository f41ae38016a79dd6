"""dlib's recogniser. It steers the default anonymizer, so it never gives a headline figure."""

import cv2
import numpy as np
from onnxruntime import InferenceSession

from mien.core.base.arrays import Affine, Array, Points, Rgb
from mien.core.base.converted import converted
from mien.core.base.models import ASSETS, RECOGNIZER
from mien.core.base.runtime import on_gpu, once, session
from mien.core.faces import dlib_resnet, geometry
from mien.core.faces.detect import detect

# Where eyes, nose tip and mouth corners lie, on average, in dlib's own 150 px chips.
CHIP_KEYPOINTS = np.array([[47.0, 46.8], [101.0, 46.8], [74.0, 74.2], [48.6, 101.2], [99.4, 101.2]])


def to_chip(landmarks: Points) -> Affine:
    return geometry.similarity(geometry.five_points(landmarks), CHIP_KEYPOINTS)


def embed(image: Rgb, landmarks: Points) -> Array:
    """128 numbers. dlib takes two faces for one person when theirs are less than 0.6 apart."""
    return embed_keypoints(image, geometry.five_points(landmarks))


def embed_keypoints(image: Rgb, keypoints: Points) -> Array:
    return np.asarray(_network().run(None, _input(image, keypoints))[0][0])


@once
def _network() -> InferenceSession:
    return session(converted(RECOGNIZER, dlib_resnet.as_onnx if on_gpu() else _in_integers))


def _input(image: Rgb, keypoints: Points) -> dict[str, Array]:
    return {
        "rgb": geometry.crop(image, geometry.similarity(keypoints, CHIP_KEYPOINTS), dlib_resnet.INPUT_SIZE)
    }


def _in_integers(content: bytes) -> bytes:
    from mien.core.base.quantize import quantized
    from mien.core.media.read import read_rgb

    sample = read_rgb(ASSETS / "sample.jpg")
    harsh = cv2.addWeighted(sample, 2.2, cv2.blur(sample, (5, 5)), -0.5, -80)
    examples = [_input(image, found.keypoints) for found in detect(sample) for image in (sample, harsh)]
    return quantized(dlib_resnet.as_onnx(content), examples)
