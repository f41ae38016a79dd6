"""MediaPipe's face mesh: 68 landmarks, the gaze, and whether there is a face at all."""

import numpy as np
from onnxruntime import InferenceSession

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.converted import converted
from mien.core.base.models import MESH
from mien.core.base.runtime import once, session
from mien.core.faces import geometry

CHIP, FACE_IN_CHIP = 192, 128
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


def frame_of(landmarks: Points) -> tuple[Array, Array, float]:
    """The turn that levels a face, its centre and its size, forehead included."""
    x, y = (across := landmarks[45] - landmarks[36]) / (np.linalg.norm(across) + 1e-9)
    turn = np.array([[x, y], [-y, x]])
    level = landmarks @ turn.T
    low, high = level.min(0), level.max(0)
    low[1] -= 0.19 * (high[1] - low[1])
    return turn, (low + high) / 2 @ turn, max(1.0, *(high - low))


def fit(image: Rgb, turn: Array, centre: Array, size: float) -> tuple[Points, Array, float]:
    """The landmarks, the gaze and the presence of a face in this frame."""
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
