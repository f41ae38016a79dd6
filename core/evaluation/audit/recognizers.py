"""The face recognisers that an audit attacks with."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.errors import MienError
from mien.core.base.files import AnyPath
from mien.core.base.models import SFACE, ModelError
from mien.core.base.runtime import session
from mien.core.faces import geometry, recognizer

ARCFACE_KEYPOINTS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
ARCFACE_SIZE = 112
SFACE_THRESHOLD, USUAL_THRESHOLD = 0.363, 0.4


@dataclass(frozen=True)
class Recognizer:
    name: str
    embed: Callable[[Rgb, Points], Array]  # from a face's five keypoints
    threshold: float  # the similarity from which two faces match, when they are the only two
    steered: bool = False

    @property
    def certain(self) -> float:
        """The similarity that is a match among any number of faces."""
        return 0.65 if self.steered else 0.8

    @property
    def same_picture(self) -> float:
        """The similarity that takes the same pixels, or nearly."""
        return (1 + self.certain) / 2

    def similarity(self, first: Array, second: Array) -> Array:
        """Every row with every row: the cosine, or for dlib one less the distance."""
        products = first @ second.T
        if not self.steered:
            return np.asarray(products)
        return np.asarray(
            1 - np.sqrt(((first**2).sum(1)[:, None] + (second**2).sum(1) - 2 * products).clip(0))
        )

    def notice(self) -> str:
        warning = (
            " Mien chooses its stand-ins with this same recogniser, so its figures flatter. "
            "Use SFace or your own ONNX recogniser for an independent check."
        )
        return f"Recogniser: {self.name}." + warning * self.steered


def best_recognizer(file: AnyPath | None = None) -> Recognizer:
    """The user's, else SFace, else dlib's."""
    if file:
        return from_onnx(Path(file).read_bytes(), Path(file).name)
    try:
        return from_onnx(SFACE.path().read_bytes(), "SFace")
    except ModelError:
        return Recognizer(
            "dlib's, since SFace could not be had", recognizer.embed_keypoints, 0.4, steered=True
        )


def from_onnx(content: bytes, name: str) -> Recognizer:
    """ArcFace's conventions: 112 px, RGB, (x - 127.5) / 128. SFace scales its own input."""
    sface = hashlib.sha256(content).hexdigest() == SFACE.sha256

    def embed(image: Rgb, keypoints: Points) -> Array:
        chip = geometry.crop(image, geometry.similarity(keypoints, ARCFACE_KEYPOINTS), ARCFACE_SIZE).astype(
            np.float32
        )
        chip, port = chip if sface else (chip - 127.5) / 128, network.get_inputs()[0]
        embedding = network.run(
            None, {port.name: (chip if port.shape[-1] == 3 else chip.transpose(2, 0, 1))[None]}
        )[0].ravel()
        return np.asarray(embedding / (np.linalg.norm(embedding) + 1e-12))

    try:
        network = session(content)
        embed(np.zeros((ARCFACE_SIZE, ARCFACE_SIZE, 3), np.uint8), ARCFACE_KEYPOINTS)
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        raise MienError(
            f"{name} is not an ONNX recogniser that takes one RGB face of 112 by 112 pixels."
        ) from error
    return Recognizer(name, embed, SFACE_THRESHOLD if sface else USUAL_THRESHOLD)
