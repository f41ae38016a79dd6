"""The landmarks of a data set's photo, computed once and cached by the file's content."""

import hashlib
import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from mien.core.base.arrays import Array
from mien.core.base.errors import MienError
from mien.core.base.files import write_atomically
from mien.core.base.workspace import workspace
from mien.core.faces.dlib_landmarks import find_dlib_faces
from mien.core.faces.quality import why_unreadable
from mien.core.media.images import Photo
from mien.core.media.read import read_media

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

    def measure(self, path: Path, digest: str) -> Array:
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


def _measure(path: Path, digest: str) -> Array:
    measurement = np.zeros((), MEASUREMENT)
    measurement["digest"] = digest
    try:
        media = read_media(path)
        image = media.pages[0].rgb if isinstance(media, Photo) else media.middle()
    except MienError as error:
        measurement["problem"] = str(error).encode("ascii", "replace")
        return measurement
    measurement["pixels"], measurement["size_wh"] = hashlib.sha256(image.data).hexdigest(), image.shape[1::-1]
    faces = find_dlib_faces(image)
    readable = [face for face in faces if not why_unreadable(face)]
    if not faces:
        measurement["problem"] = "no face was found"
    elif reason := why_unreadable(faces[0]):
        measurement["problem"] = f"the face can't be measured: {reason}"
    elif len(readable) > 1 and not isinstance(media, Photo):
        measurement["problem"] = "the clip shows several people, and the labels could mean any"
    elif len(readable) > 1 and readable[1].detection.size > 0.8 * readable[0].detection.size:
        measurement["problem"] = "it shows several faces of one size, and the labels could mean any"
    else:
        measurement["box_xyxy"], measurement["landmarks"] = faces[0].detection.box_xyxy, faces[0].landmarks
    return measurement


def share_inside_box(measurement: Array, box: list[float] | None) -> float:
    """The thesis's confidence (equation 3.1): the share of the landmarks inside the face's box."""
    corners = np.reshape(measurement["box_xyxy"] if box is None else box, (2, 2))
    if corners.max() <= 1.5:  # FDF gives some boxes as shares of the image
        corners = corners * measurement["size_wh"]
    return float(
        ((measurement["landmarks"] >= corners[0]) & (measurement["landmarks"] <= corners[1])).all(1).mean()
    )
