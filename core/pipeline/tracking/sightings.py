"""What each frame shows."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from itertools import batched, islice, product
from typing import NamedTuple

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.pools import open_pool
from mien.core.faces import geometry, mesh, recognizer, windows
from mien.core.faces.any_way import toned
from mien.core.faces.detect import brightened, detect, quick_scale
from mien.core.faces.detection import CLEAR_SCORE, SAME_PERSON, Detection
from mien.core.faces.landmarks import SURE_CONFIDENCE, Face
from mien.core.faces.quality import located, why_unreadable
from mien.core.faces.windows import Windows
from mien.core.media.clips import Clip, Frame
from mien.core.media.previews import resized
from mien.core.methods.base import Anonymizer
from mien.core.synthesis.figure import Figure

WHOLE_EVERY, THOROUGH_EVERY = 4, 8  # frames
_HEAD_START = 2  # searches of whole frames that are begun early, since the frames between wait for them
_CELL = 4  # px of the quick search, whose smallest face spans three
_NEW_SHARE = 0.01  # of a face's cells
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


class _Followed(NamedTuple):
    detection: Detection
    embedding: Array


def detected_frames(clip: Clip, start: int, anonymizer: Anonymizer) -> Iterator[DetectedFrame]:
    """Every fourth is searched whole, in turn thoroughly and quickly, and the rest where they differ from both of those around them."""

    def with_searches() -> Iterator[tuple[Frame, list[Future[DetectedFrame]]]]:
        frames = islice(clip.frames(), start - start % WHOLE_EVERY, None)
        runs = (
            (run, pool.submit(detect_in_frame, run[0], anonymizer, []))
            for run in batched(frames, WHOLE_EVERY, strict=False)
        )
        waiting = deque(islice(runs, _HEAD_START))
        while waiting:
            waiting.extend(islice(runs, 1))
            around = [whole for _, whole in islice(waiting, 2)]
            yield from ((frame, around) for frame in waiting.popleft()[0])

    def detected(pair: tuple[Frame, list[Future[DetectedFrame]]]) -> DetectedFrame:
        frame, around = pair
        if frame.index % WHOLE_EVERY == 0:
            return around[0].result()
        return detect_in_frame(frame, anonymizer, [whole.result() for whole in around])

    with open_pool() as pool:
        yield from islice(pool.map(detected, with_searches()), start % WHOLE_EVERY, None)


def detect_in_frame(frame: Frame, anonymizer: Anonymizer, around: list[DetectedFrame]) -> DetectedFrame:
    """`around` are the frames before and after it that were searched whole. A clip's last frames have only one."""
    image = frame.rgb()
    small = resized(image, quick_scale(image) / _CELL)
    cells = toned(brightened(small))
    where, followed = _guidance(image, cells, frame.index, around) if around else (None, [])
    nearest_first = sorted(around, key=lambda other: abs(other.index - frame.index))
    known = [sighting.face for other in nearest_first for sighting in other.sightings]

    def sight(found: Detection) -> Sighting:
        face = located(image, found, known)
        if problem := why_unreadable(face):
            return Sighting(face, problem)
        embedding = next((same.embedding for same in followed if found.is_near(same.detection)), None)
        embedding = recognizer.embed(image, face.landmarks) if embedding is None else embedding
        return Sighting(face, "", anonymizer.observe(image, face), embedding)

    found = detect(image, frame.index % THOROUGH_EVERY == 0, where, [same.detection for same in followed])
    thumbnail = cv2.resize(small, (32, 24), interpolation=cv2.INTER_AREA).astype(np.float32)
    return DetectedFrame(frame.index, frame.seconds, image, cells, thumbnail, list(map(sight, found)))


def _guidance(
    image: Rgb, cells: Rgb, index: int, around: list[DetectedFrame]
) -> tuple[Windows, list[_Followed]]:
    """Where a frame must be searched, and the faces that need no search: they stay put, and nothing in them is new."""
    before, after = around[0], around[-1]
    new = windows.new_between(before.cells, cells, after.cells)
    stayed = [
        (first, second)
        for first, second in product(before.sightings, after.sightings)
        if _stayed(first, second) and windows.under(new, first.box, image).mean() < _NEW_SHARE
    ]
    settled = {id(sighting) for pair in stayed for sighting in pair}
    others = [s.box for other in around for s in other.sightings if id(s) not in settled]
    share = (index - before.index) / WHOLE_EVERY
    return windows.with_boxes(new, others, image), [_between(*pair, share) for pair in stayed]


def _stayed(first: Sighting, second: Sighting) -> bool:
    if first.embedding is None or second.embedding is None:
        return False
    one, other = first.face.detection, second.face.detection
    alike = np.linalg.norm(first.embedding - second.embedding) < SAME_PERSON
    return bool(alike) and one.is_near(other) and min(one.score, other.score) >= CLEAR_SCORE


def _between(first: Sighting, second: Sighting, share: float) -> _Followed:
    assert first.embedding is not None and second.embedding is not None
    one, other = first.face.detection, second.face.detection
    ends = (
        (one.box_xyxy, other.box_xyxy),
        (one.keypoints, other.keypoints),
        (first.embedding, second.embedding),
    )
    box, keypoints, embedding = (start + share * (end - start) for start, end in ends)
    return _Followed(replace(one, box_xyxy=box, keypoints=keypoints), embedding)


def keyframe_of(image: Rgb, face: Face) -> Keyframe:
    """A small face stays small, so that its stand-in is vetted at the size at which it will be seen."""
    to_largest = recognizer.to_chip(face.landmarks) * 1.15 + [[0, 0, 66], [0, 0, 70]]
    enlarged = max(1, geometry.scale_of(to_largest))
    moved = face.with_mesh(mesh.moved(to_largest / enlarged, face.mesh))
    return Keyframe(geometry.crop(image, to_largest / enlarged, round(_KEYFRAME_SIDE / enlarged)), moved)
