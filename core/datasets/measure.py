"""The landmarks of a data set's photo, computed once and cached by the file's content."""

import hashlib
import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.edits import Place
from mien.core.base.errors import MienError
from mien.core.base.files import write_atomically
from mien.core.base.workspace import workspace
from mien.core.faces import recognizer
from mien.core.faces.detect import detect
from mien.core.faces.detection import OTHER_PERSON, SAME_PERSON, index_at
from mien.core.faces.dlib_landmarks import find_dlib_faces
from mien.core.faces.landmarks import Face
from mien.core.faces.quality import why_unreadable
from mien.core.media.images import Photo
from mien.core.media.read import read_media

if TYPE_CHECKING:
    from mien.core.media.clips import Clip

MEASUREMENT = np.dtype(
    [
        ("digest", "S64"),  # SHA-256 of the file
        ("pixels", "S64"),  # SHA-256 of its pixels, equal for copies in other formats
        ("size_wh", "<i4", 2),
        ("box_xyxy", "<f4", 4),
        ("landmarks", "<f4", (68, 2)),
        ("problem", "S120"),
    ]
)


class LandmarkCache:
    def __init__(self) -> None:
        self._folder = workspace("landmark-cache")

    def measure(self, path: Path, digest: str, participant: Place | None = None) -> Array:
        if participant:
            return _measure(path, digest, participant)
        with suppress(OSError, ValueError, EOFError):
            cached = np.load(self._folder / digest)
            if cached.dtype == MEASUREMENT and cached["digest"] == digest.encode():
                return np.asarray(cached)
        (self._folder / digest).unlink(missing_ok=True)  # a damaged one
        return _measure(path, digest)

    def keep(self, measurements: Iterable[Array]) -> None:
        for measurement in measurements:
            if not (path := self._folder / measurement["digest"].item().decode()).exists():
                np.save(content := io.BytesIO(), measurement)
                write_atomically(path, content.getvalue())

    def clear(self) -> None:
        for path in self._folder.iterdir():
            path.unlink(missing_ok=True)


def _measure(path: Path, digest: str, participant: Place | None = None) -> Array:
    measurement = np.zeros((), MEASUREMENT)
    measurement["digest"] = digest
    try:
        media = read_media(path)
        image = media.pages[0].rgb if isinstance(media, Photo) else media.middle()
        faces = find_dlib_faces(image)
        faces = [participant_in(media, image, faces, participant)] if participant else faces
    except MienError as error:
        measurement["problem"] = str(error).encode("ascii", "replace")
        return measurement
    measurement["pixels"], measurement["size_wh"] = hashlib.sha256(image.data).hexdigest(), image.shape[1::-1]
    readable = [face for face in faces if not why_unreadable(face)]
    if not faces:
        measurement["problem"] = "no face was found"
    elif reason := why_unreadable(faces[0]):
        measurement["problem"] = f"the face can't be measured: {reason}"
    elif len(readable) > 1 and not isinstance(media, Photo):
        measurement["problem"] = (
            "the clip shows several people, and the labels could mean any; mark the participant"
        )
    elif len(readable) > 1 and readable[1].detection.size > 0.8 * readable[0].detection.size:
        measurement["problem"] = (
            "it shows several faces of one size, and the labels could mean any; mark the participant"
        )
    else:
        measurement["box_xyxy"], measurement["landmarks"] = faces[0].detection.box_xyxy, faces[0].landmarks
    return measurement


def participant_in(media: Photo | Clip, image: Rgb, faces: list[Face], place: Place) -> Face:
    """In a clip, the face of the middle frame that is the one named earlier."""
    if isinstance(media, Photo):
        return faces[index_at([face.detection for face in faces], place)]
    then = next((frame.rgb() for frame in media.frames() if round(frame.seconds, 3) >= place.seconds), image)
    named = (found := detect(then))[index_at(found, place)]
    known = recognizer.embed_keypoints(then, named.keypoints)

    def doubt(face: Face) -> float:
        unlike = np.linalg.norm(recognizer.embed_keypoints(image, face.detection.keypoints) - known)
        stayed = np.linalg.norm(face.detection.centre - named.centre) < named.size
        return float(unlike / (OTHER_PERSON if stayed else SAME_PERSON))

    if not faces or doubt(likest := min(faces, key=doubt)) > 1:
        raise MienError("the participant was not found in its middle frame")
    return likest


def share_inside_box(measurement: Array, box: list[float] | None) -> float:
    """The thesis's confidence (equation 3.1): the share of the landmarks inside the face's box."""
    corners = np.reshape(measurement["box_xyxy"] if box is None else box, (2, 2))
    if corners.max() <= 1.5:  # FDF gives some boxes as shares of the image
        corners = corners * measurement["size_wh"]
    return float(
        ((measurement["landmarks"] >= corners[0]) & (measurement["landmarks"] <= corners[1])).all(1).mean()
    )
