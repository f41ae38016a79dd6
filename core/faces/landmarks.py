"""The 68 landmarks and the gaze of a detected face, read from MediaPipe's mesh, and how far to trust them."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from onnxruntime import InferenceSession

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.converted import converted
from mien.core.base.models import MESH
from mien.core.base.pools import map_each
from mien.core.base.runtime import once, session
from mien.core.faces import geometry
from mien.core.faces.detect import detect
from mien.core.faces.detection import Detection
from mien.core.faces.upright import straightened

CHIP, FACE_IN_CHIP = 192, 128
SURE_CONFIDENCE = 0.7
# On FairFace, the mesh's frame is this share of YuNet's box, and lies this far from it towards its keypoints.
_SIZE, _PULL_XY = 0.95, np.array([-0.25, 0.6])
# The mesh's vertices in the order of dlib's landmarks, then the pupils.
_VERTICES = np.array([
    127, 93, 132, 58, 172, 136, 149, 148, 152, 377, 378, 365, 397, 288, 361, 323, 356,
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300, 168, 197, 5, 4, 75, 97, 2, 326, 305,
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,
    61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 81, 13, 311, 308, 402, 14, 178, 468, 469,
])  # fmt: skip
_UNDER_BROWS = [46, 53, 52, 65, 55, 285, 295, 282, 283, 276]
# On a turned head these cheek vertices, and no longer the jaw's, make the outline.
_RIGHT_CHEEK = [[34, 143], [137, 123], [177, 147], [215, 192], [138, 214], [135, 210], [170, 211]]
_LEFT_CHEEK = [[395, 431], [364, 430], [367, 434], [435, 416], [401, 376], [366, 352], [264, 372]]


@dataclass(frozen=True)
class Face:
    detection: Detection
    landmarks: Points  # (68, 2), in the image's pixels
    confidence: float  # 0 to 1: the fit is steady, in view, and agrees with the detector's keypoints
    gaze: Array = field(default_factory=lambda: np.zeros(2))  # to the right and down, in eye widths


def find_faces(image: Rgb, thorough: bool = True) -> list[Face]:
    """All faces, the largest first."""
    return list(map_each(partial(locate, image), detect(image, thorough)))


def locate(image: Rgb, detection: Detection, steady: bool = False) -> Face:
    """With `steady`, the mesh always gets a second look in its own frame, so that the detector's jitter is gone."""
    face = _locate(image, detection, steady)
    if face.confidence >= SURE_CONFIDENCE:
        return face
    again = _locate(image, straightened(image, detection), steady)
    # The first box stays: it is the one that encloses a tilted face.
    again = replace(again, detection=replace(again.detection, box_xyxy=detection.box_xyxy))
    return max(face, again, key=lambda candidate: candidate.confidence)


def face_near(image: Rgb, landmarks: Points, detection: Detection | None = None) -> Face:
    """The face at about these landmarks. Its confidence is only the mesh's own, that there is a face."""
    points, gaze, presence = _fit(image, *_frame_of(landmarks))
    box = np.r_[points.min(0), points.max(0)]
    return Face(detection or Detection(box, geometry.five_points(points), 1), points, presence, gaze)


def share_in_view(landmarks: Points, image: Rgb) -> float:
    return float(((landmarks[17:] >= 0) & (landmarks[17:] <= image.shape[1::-1])).all(1).mean())


def _locate(image: Rgb, detection: Detection, steady: bool) -> Face:
    turn, centre, size = detection.levelling, detection.box_xyxy.reshape(2, 2).mean(0), _SIZE * detection.size
    centre = centre + (_PULL_XY * (turn @ (detection.keypoints.mean(0) - centre))) @ turn
    rough, gaze, presence = _fit(image, turn, centre, size)
    face, (own_turn, own_centre, own_size) = Face(detection, rough, presence, gaze), _frame_of(rough)
    misframed = max(
        np.linalg.norm(own_centre - centre) / size, abs(own_size / size - 1), abs(own_turn[0] @ turn[1]) / 2
    )
    if steady or misframed > 0.07 or presence < 0.99:
        face = face_near(image, rough, detection)
    change = np.linalg.norm(face.landmarks - rough, axis=1)[17:].mean()
    disagreement = np.linalg.norm(geometry.five_points(face.landmarks) - detection.keypoints, axis=1).mean()
    doubt = np.hypot(change / 0.06, disagreement / 0.12) / detection.size
    return replace(
        face, confidence=float(face.confidence * 0.5**doubt**2 * share_in_view(face.landmarks, image) ** 4)
    )


def _frame_of(landmarks: Points) -> tuple[Array, Array, float]:
    """The turn that levels a face, its centre and its size, forehead included."""
    x, y = (across := landmarks[45] - landmarks[36]) / (np.linalg.norm(across) + 1e-9)
    turn = np.array([[x, y], [-y, x]])
    level = landmarks @ turn.T
    low, high = level.min(0), level.max(0)
    low[1] -= 0.19 * (high[1] - low[1])
    return turn, (low + high) / 2 @ turn, max(1.0, *(high - low))


def _fit(image: Rgb, turn: Array, centre: Array, size: float) -> tuple[Points, Array, float]:
    linear = turn * FACE_IN_CHIP / size
    to_chip = np.c_[linear, CHIP / 2 - linear @ centre]
    vertices, logit = _network().run(None, {"rgb": geometry.crop(image, to_chip, CHIP)})
    vertices = vertices.astype(float) - 0.5  # the mesh counts from a pixel's corner
    points = vertices[_VERTICES]
    points[17:27] = (points[17:27] + vertices[_UNDER_BROWS]) / 2
    points[:7, 0] = np.minimum(points[:7, 0], vertices[_RIGHT_CHEEK, 0].min(1))
    points[10:17, 0] = np.maximum(points[10:17, 0], vertices[_LEFT_CHEEK, 0].max(1))
    starts, ends, pupils = (points[indices] @ [1, 1j] for indices in ([36, 42], [39, 45], [68, 69]))
    gaze = (pupils - (starts + ends) / 2).sum() / (ends - starts).sum()
    presence = (1 + np.tanh(logit.item() / 2)) / 2
    return (
        geometry.transform(geometry.invert(to_chip), points[:68]),
        np.array([gaze.real, gaze.imag]),
        presence,
    )


@once
def _network() -> InferenceSession:
    return session(converted(MESH, _mesh_as_onnx))


def _mesh_as_onnx(content: bytes) -> bytes:
    from mien.core.faces.attention_mesh import mesh_as_onnx  # its imports are slow, and needed once

    return mesh_as_onnx(content)
