"""What an audit reads of one face: who it is, and its expression."""

import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.evaluation.audit.recognizers import ARCFACE_KEYPOINTS, ARCFACE_SIZE, Recognizer
from mien.core.faces import geometry
from mien.core.faces.detect import brightened
from mien.core.faces.landmarks import FITS, Face
from mien.core.faces.measures import measures_of
from mien.core.faces.quality import MIN_SCORE, why_unreadable
from mien.core.methods import controls, paste

FLAT_SHARE, FLAT_TOLERANCE = 0.9, 0.02  # of a face's pixels; of their level, so that a dim face is not flat


def keypoints_of(face: Face) -> Points:
    """The mesh's where it fits at all: the detector's wander when a picture is tilted, cut or resized."""
    return geometry.five_points(face.landmarks) if face.confidence >= FITS else face.detection.keypoints


def is_doubtful(face: Face) -> bool:
    """Cut off, half hidden or perhaps no face."""
    return face.detection.score < MIN_SCORE


def embed(image: Rgb, keypoints: Points, recognizer: Recognizer, mirrored: bool = False) -> Array:
    """Of the face at a usual brightness."""
    around = geometry.similarity(keypoints, ARCFACE_KEYPOINTS + ARCFACE_SIZE / 8)
    rows, columns = geometry.footprint(around, ARCFACE_SIZE * 5 // 4, image.shape)
    region, keypoints = brightened(image[rows, columns]), keypoints - [columns.start, rows.start]
    if mirrored:
        region = np.ascontiguousarray(region[:, ::-1])
        keypoints = keypoints[[1, 0, 2, 4, 3]] * [-1, 1] + [region.shape[1] - 1, 0]
    return recognizer.embed(region, keypoints)


def is_flat(image: Rgb, keypoints: Points) -> bool:
    """A fill shows nobody, but recognisers take it for any face that they can't read."""
    margin = 0.15 * np.ptp(keypoints, axis=0).max()
    start, end = np.array([keypoints.min(0) - margin, keypoints.max(0) + margin]).clip(
        0, np.subtract(image.shape[1::-1], 1)
    )
    columns, rows = np.linspace(start, end, 32).astype(int).T
    levels = image[np.ix_(rows, columns)].sum(2, dtype=float)
    usual = np.median(levels)
    return bool(np.mean(np.abs(levels - usual) <= FLAT_TOLERANCE * usual) >= FLAT_SHARE)


def measured(face: Face) -> Array | None:
    return None if why_unreadable(face) else measures_of(face.mesh).astype(np.float32)


def greyed(image: Rgb, face: Face, recognizer: Recognizer) -> Array:
    """The embedding of all but the face."""
    patch = controls.Control(controls.grey).replace(image, face, np.random.default_rng(0), True)
    paste.paste(masked := image.copy(), patch)
    return embed(masked, face.detection.keypoints, recognizer)
