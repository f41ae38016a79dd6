"""What each frame shows."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.pools import open_pool
from mien.core.faces import geometry, mesh, recognizer, windows
from mien.core.faces.any_way import toned
from mien.core.faces.detect import brightened, detect, quick_scale
from mien.core.faces.detection import CLEAR_SCORE, Detection
from mien.core.faces.landmarks import SURE_CONFIDENCE, Face
from mien.core.faces.quality import located, why_unreadable
from mien.core.media.clips import Clip, Frame
from mien.core.media.previews import resized
from mien.core.methods.base import Anonymizer
from mien.core.synthesis.figure import Figure

THOROUGH_EVERY = 8  # frames
_HEAD_START = 4  # frames by which the search of a whole frame is begun early, since the next ones wait for it
_CELL, _CHANGED_LEVELS = 4, 10  # px of the quick search, whose smallest face spans three; above their noise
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
    cells: Rgb  # the picture, small and toned, to tell what changes
    thumbnail: Array
    sightings: list[Sighting]
    keyframes: list[Keyframe | None]


def detected_frames(clip: Clip, start: int, anonymizer: Anonymizer) -> Iterator[DetectedFrame]:
    """Of every eight, the first is searched thoroughly, the second quickly, and the rest where they differ from it."""

    def with_searches() -> Iterator[tuple[Frame, Future[DetectedFrame]]]:
        waiting = deque[tuple[Frame, Future[DetectedFrame]]]()
        for frame in islice(clip.frames(), start - start % THOROUGH_EVERY, None):
            if frame.index % THOROUGH_EVERY < 2:
                whole = pool.submit(detect_in_frame, frame, anonymizer, None)
            waiting.append((frame, whole))
            if len(waiting) > _HEAD_START:
                yield waiting.popleft()
        yield from waiting

    def detected(pair: tuple[Frame, Future[DetectedFrame]]) -> DetectedFrame:
        frame, whole = pair[0], pair[1].result()
        return whole if frame.index == whole.index else detect_in_frame(frame, anonymizer, whole)

    with open_pool() as pool:
        yield from islice(pool.map(detected, with_searches()), start % THOROUGH_EVERY, None)


def detect_in_frame(frame: Frame, anonymizer: Anonymizer, before: DetectedFrame | None) -> DetectedFrame:
    """With a frame `before`, small faces are sought only where that had faces, and where the two differ."""
    image, known, where = frame.rgb(), [s.face for s in before.sightings] if before else [], None
    small = resized(image, quick_scale(image) / _CELL)
    cells = toned(brightened(small))
    if before:
        where = windows.changed(before.cells, cells, _CHANGED_LEVELS)
        where = windows.with_boxes(where, [s.box for s in before.sightings], image.shape[1::-1])
    found = detect(image, frame.index % THOROUGH_EVERY == 0, where, [face.detection for face in known])
    sightings = [_sight(image, detection, known, anonymizer) for detection in found]
    thumbnail = cv2.resize(small, (32, 24), interpolation=cv2.INTER_AREA)
    keyframes = [None if sighting.problem else _keyframe(image, sighting.face) for sighting in sightings]
    return DetectedFrame(
        frame.index, frame.seconds, image, cells, thumbnail.astype(np.float32), sightings, keyframes
    )


def _sight(image: Rgb, found: Detection, known: list[Face], anonymizer: Anonymizer) -> Sighting:
    face = located(image, found, known)
    if problem := why_unreadable(face):
        return Sighting(face, problem)
    return Sighting(face, "", anonymizer.observe(image, face), recognizer.embed(image, face.landmarks))


def _keyframe(image: Rgb, face: Face) -> Keyframe:
    """A small face stays small, so that its stand-in is vetted at the size at which it will be seen."""
    to_largest = recognizer.to_chip(face.landmarks) * 1.15 + [[0, 0, 66], [0, 0, 70]]
    enlarged = max(1, geometry.scale_of(to_largest))
    moved = face.with_mesh(mesh.moved(to_largest / enlarged, face.mesh))
    return Keyframe(geometry.crop(image, to_largest / enlarged, round(_KEYFRAME_SIDE / enlarged)), moved)
