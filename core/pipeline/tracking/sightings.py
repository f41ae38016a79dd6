"""What one frame shows, looked at on its own."""

from dataclasses import dataclass

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.faces import geometry, mesh, recognizer
from mien.core.faces.detect import detect
from mien.core.faces.detection import CLEAR_SCORE, Detection
from mien.core.faces.landmarks import SURE_CONFIDENCE, Face, locate
from mien.core.faces.quality import MIN_SIZE, why_unreadable
from mien.core.media.clips import Frame
from mien.core.media.previews import resized
from mien.core.methods.base import Anonymizer
from mien.core.synthesis.figure import Figure

THOROUGH_EVERY = 8  # frames
_KEYFRAME_SIDE = 304


@dataclass(frozen=True)
class Sighting:
    face: Face
    problem: str  # why it can't be redrawn; the other fields are then empty
    observed: Array | None = None  # what the anonymizer reads of it
    embedding: Array | None = None
    figure: Figure | None = None  # added once it is known whose it is

    @property
    def is_clear(self) -> bool:
        return self.face.detection.score >= CLEAR_SCORE or self.face.confidence >= SURE_CONFIDENCE

    @property
    def box(self) -> Array:
        return self.face.detection.box_xyxy


@dataclass(frozen=True)
class Keyframe:
    """A head cut from a frame, to choose its stand-in by."""

    image: Rgb
    face: Face


@dataclass(frozen=True)
class DetectedFrame:
    index: int
    seconds: float
    image: Rgb
    thumbnail: Array
    sightings: list[Sighting]
    keyframes: list[Keyframe | None]


def detect_in_frame(frame: Frame, anonymizer: Anonymizer) -> DetectedFrame:
    image = frame.rgb()
    sightings = [_sight(image, d, anonymizer) for d in detect(image, frame.index % THOROUGH_EVERY == 0)]
    thumbnail = cv2.resize(resized(image, 64 / image.shape[1]), (32, 24), interpolation=cv2.INTER_AREA)
    keyframes = [None if sighting.problem else _keyframe(image, sighting.face) for sighting in sightings]
    return DetectedFrame(
        frame.index, frame.seconds, image, thumbnail.astype(np.float32), sightings, keyframes
    )


def _sight(image: Rgb, detection: Detection, anonymizer: Anonymizer) -> Sighting:
    face = locate(image, detection) if detection.size >= MIN_SIZE else Face(detection, np.zeros((68, 2)), 0)
    if problem := why_unreadable(face):
        return Sighting(face, problem)
    return Sighting(face, "", anonymizer.observe(image, face), recognizer.embed(image, face.landmarks))


def _keyframe(image: Rgb, face: Face) -> Keyframe:
    to_keyframe = recognizer.to_chip(face.landmarks) * 1.15 + [[0, 0, 66], [0, 0, 70]]
    moved = face.with_mesh(mesh.moved(to_keyframe, face.mesh))
    return Keyframe(geometry.crop(image, to_keyframe, _KEYFRAME_SIDE), moved)
