"""The CSV beside an output: what was done to each face, and its readings.

Raw readings tell who it is, so only their changes from the person's rest are written.
"""

import csv
import io
from collections.abc import Iterable, Sequence

import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces.landmarks import Face
from mien.core.faces.measures import BLENDSHAPES, MEASURES, measures_of
from mien.core.methods.base import rest_of

COLUMNS = ("frame", "seconds", "person", "action", "unseen", "x", "y", "size", *MEASURES)
SUFFIX = ".csv"  # after the output's whole name
# Where nothing shows a person's rest, pose and gaze count from straight ahead, and blendshapes are left out.
UNKNOWN_REST = np.where(np.isin(MEASURES, BLENDSHAPES), np.nan, 0)
_OF_PART = {
    part: np.array([name.startswith(starts) for name in MEASURES])
    for part, starts in {"eyes": ("eye", "gaze"), "mouth": ("mouth", "jaw", "cheek", "nose")}.items()
}
_REST_SAMPLES = 60


def rest_measures(faces: Sequence[Face]) -> Array | None:
    if len(faces) < 3:  # the changes of two would mirror each other, and so link them
        return None
    return rest_of([measures_of(face.mesh) for face in faces[:: len(faces) // _REST_SAMPLES + 1]])


def row(
    frame: int,
    seconds: float | None,
    person: int,
    action: str,
    unseen: Sequence[str],
    box_xyxy: Array | None,
    readable: Face | None,
    rest: Array | None,
) -> list[object]:
    """What was not seen has no reading."""
    rest = UNKNOWN_REST if rest is None else rest
    changes = np.full(len(MEASURES), np.nan) if readable is None else measures_of(readable.mesh) - rest
    for part in unseen:
        changes[_OF_PART[part]] = np.nan
    place: list[object] = [None] * 3
    if box_xyxy is not None:
        corners = box_xyxy.reshape(2, 2)
        place = [round(float(value)) for value in (*corners.mean(0), np.ptp(corners, axis=0).max())]
    readings = [None if np.isnan(change) else round(change, 3) + 0 for change in changes.tolist()]
    return [frame, seconds, person, action, " ".join(unseen), *place, *readings]


def as_text(rows: Iterable[Sequence[object]]) -> bytes:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
