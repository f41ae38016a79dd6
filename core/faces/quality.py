"""Whether a face's expression can be read at all."""

from collections.abc import Sequence

from mien.core.base.arrays import Rgb
from mien.core.faces.detection import SURE_SCORE, Detection
from mien.core.faces.landmarks import Face, locate, unread

MIN_SIZE = 24
MIN_SCORE = 0.7
MIN_CONFIDENCE = 0.4


def located(image: Rgb, found: Detection, known: Sequence[Face] = ()) -> Face:
    """With a mesh only where it is large enough to be read."""
    return locate(image, found, known) if found.size >= MIN_SIZE else unread(found)


def shows_pose(face: Detection) -> bool:
    """Whether its box and its keypoints can be trusted, though it may be unreadable."""
    return face.score >= SURE_SCORE and face.size >= MIN_SIZE


def why_unreadable(face: Face) -> str | None:
    if face.detection.size < MIN_SIZE:
        return f"smaller than {MIN_SIZE} pixels"
    if face.detection.in_profile:
        return "seen in profile"
    if face.detection.score < MIN_SCORE:
        return "cut off, covered, dark, blurred or perhaps no face"
    if face.confidence < MIN_CONFIDENCE:
        return "the landmarks are unreliable"
    return None
