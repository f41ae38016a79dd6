"""Whether a face's expression can be read at all."""

import numpy as np

from mien.core.faces.landmarks import Face

MIN_SIZE = 24
MIN_SCORE = 0.7
MIN_CONFIDENCE = 0.4
MIN_EYE_SPAN = 0.4  # the eyes' distance over theirs from the mouth: about 0.9 from the front


def eye_span(face: Face) -> float:
    right_eye, left_eye, _, *corners = face.detection.keypoints
    height = np.linalg.norm(right_eye + left_eye - sum(corners)) / 2
    return float(np.linalg.norm(left_eye - right_eye) / (height + 1e-6))


def why_unreadable(face: Face) -> str | None:
    if face.detection.size < MIN_SIZE:
        return f"smaller than {MIN_SIZE} pixels"
    if eye_span(face) < MIN_EYE_SPAN:
        return "seen in profile"
    if face.detection.score < MIN_SCORE:
        return "cut off, covered, dark, blurred or perhaps no face"
    if face.confidence < MIN_CONFIDENCE:
        return "the landmarks are unreliable"
    return None
