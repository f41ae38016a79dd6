"""Third-party models: where they come from and where they are kept."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from mien.core.base.errors import MienError
from mien.core.base.files import digest_of, replacing

ASSETS = Path(__file__).parents[2] / "assets"
DEFAULT_MODEL = ASSETS / "model"
DOWNLOAD_SECONDS = 30  # without a byte
_HUB = "https://huggingface.co/{}/resolve/main/{}"
_MEDIAPIPE = "https://storage.googleapis.com/mediapipe-assets/{}?generation={}"
_DLIB = "https://github.com/davisking/dlib-models/raw/master/{}.bz2"


class ModelError(MienError):
    """A model is missing or damaged, so no input can succeed."""


@dataclass(frozen=True)
class Model:
    name: str
    url: str
    sha256: str  # of the unpacked file

    def path(self) -> Path:
        """The checked file, downloaded from its maker on first use."""
        path = models_folder() / self.name
        if not path.exists():
            self._download(path)
        if digest_of(path) != self.sha256:
            raise ModelError(f"The model {path} is damaged. Delete it and Mien fetches it again.")
        return path

    def _download(self, path: Path) -> None:
        """Nothing takes the model's name before it is checked: a proxy may answer with a page of its own."""
        import pooch

        packed = self.url.endswith(".bz2")
        try:
            with downloaded(self.url, pooch.Decompress() if packed else None) as file:
                pooch.hashes.hash_matches(file, self.sha256, strict=True)
                with replacing(path) as scratch:
                    shutil.move(file, scratch)
        except (OSError, ValueError, EOFError) as error:
            raise ModelError(
                f"The model {self.name} could not be fetched ({type(error).__name__}). Download "
                f"{self.url}{', unpack it' if packed else ''} and save it as {path}, or set "
                "MIEN_MODELS to a folder that holds it."
            ) from error


@contextmanager
def downloaded(url: str, unpack: Any = None) -> Iterator[Any]:
    """The path of a scratch copy, or what the pooch processor `unpack` makes of it."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    with tempfile.TemporaryDirectory() as scratch:
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=DOWNLOAD_SECONDS)
        yield pooch.retrieve(url, None, path=scratch, processor=unpack, downloader=downloader)


def models_folder() -> Path:
    return Path(os.environ.get("MIEN_MODELS") or platformdirs.user_cache_path("mien") / "models")


DETECTOR = Model(
    "face_detection_yunet_2023mar.onnx",
    _HUB.format("opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"),
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
LANDMARKER = Model(
    "shape_predictor_68_face_landmarks.dat",
    _DLIB.format("shape_predictor_68_face_landmarks.dat"),
    "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f",
)
FACE_LANDMARKER = Model(
    "face_landmarker.task",
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/face_landmarker.task",
    "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
)
BODY_DETECTOR = Model(
    "pose_detection.tflite",
    _MEDIAPIPE.format("pose_detection.tflite", 1678737489600422),
    "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
)
BODY_LANDMARKER = Model(
    "pose_landmark_full.tflite",
    _MEDIAPIPE.format("pose_landmark_full.tflite", 1661875894245786),
    "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
)
PALM_DETECTOR = Model(
    "palm_detection_lite.tflite",
    _MEDIAPIPE.format("palm_detection_lite.tflite", 1661875885885770),
    "e9a4aaddf90dda56a87235303cf00e4c2d3fb28725f68fd88772997dac905c18",
)
HAND_LANDMARKER = Model(
    "hand_landmark_lite.tflite",
    _MEDIAPIPE.format("hand_landmark_lite.tflite", 1661875766398729),
    "048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6",
)
RECOGNIZER = Model(
    "dlib_face_recognition_resnet_model_v1.dat",
    _DLIB.format("dlib_face_recognition_resnet_model_v1.dat"),
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
)
PERSON_SEGMENTER = Model(
    "selfie_segmentation.tflite",
    _MEDIAPIPE.format("selfie_segmentation.tflite", 1683332563830600),
    "9ee168ec7c8f2a16c56fe8e1cfbc514974cbbb7e434051b455635f1bd1462f5c",
)
RESNET18 = Model(
    "resnet18.a1_in1k.safetensors",
    _HUB.format("timm/resnet18.a1_in1k", "model.safetensors"),
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)
VGG16 = Model(
    "vgg16.tv_in1k.safetensors",
    _HUB.format("timm/vgg16.tv_in1k", "model.safetensors"),
    "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
)
SFACE = Model(
    "face_recognition_sface_2021dec.onnx",
    _HUB.format("opencv/face_recognition_sface", "face_recognition_sface_2021dec.onnx"),
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
)
