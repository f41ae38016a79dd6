"""MediaPipe's Face Landmarker: 478 vertices in three dimensions, and whether there is a face at all."""

import numpy as np

from mien.core.base.arrays import Affine, Array, Points, Rgb
from mien.core.base.litert import Network
from mien.core.base.models import FACE_LANDMARKER
from mien.core.faces import geometry

Mesh = Array  # (VERTICES, 3): right, down and away from the camera, all in pixels
VERTICES = 478
CHIP, FACE_IN_CHIP = 256, 256 / 1.5
# Right and left are the person's own. Each ring starts at its outer corner, or at the top, and runs over the top.
OVAL = [
    10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
    152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109,
]  # fmt: skip
EYES = (
    [33, 246, 161, 160, 159, 158, 157, 173, 133, 155, 154, 153, 145, 144, 163, 7],
    [263, 466, 388, 387, 386, 385, 384, 398, 362, 382, 381, 380, 374, 373, 390, 249],
)
IRISES = ([468, 469, 470, 471, 472], [473, 474, 475, 476, 477])  # the centre first
BROWS = ([70, 63, 105, 66, 107, 55, 65, 52, 53, 46], [300, 293, 334, 296, 336, 285, 295, 282, 283, 276])
LIPS = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
MOUTH = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
_AS_DLIB = np.array([
    127, 93, 132, 58, 172, 136, 149, 148, 152, 377, 378, 365, 397, 288, 361, 323, 356,
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300, 168, 197, 5, 4, 75, 97, 2, 326, 305,
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,
    61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 81, 13, 311, 308, 402, 14, 178,
])  # fmt: skip
_UNDER_BROWS = [46, 53, 52, 65, 55, 285, 295, 282, 283, 276]
# On a turned head these cheek vertices, and no longer the jaw's, make the outline.
_RIGHT_CHEEK = [[34, 143], [137, 123], [177, 147], [215, 192], [138, 214], [135, 210], [170, 211]]
_LEFT_CHEEK = [[395, 431], [364, 430], [367, 434], [435, 416], [401, 376], [366, 352], [264, 372]]
_network = Network(FACE_LANDMARKER, "face_landmarks_detector.tflite")


def landmarks_of(mesh: Mesh) -> Points:
    """The 68 that stand for dlib's."""
    points = mesh[_AS_DLIB, :2]
    points[17:27] = (points[17:27] + mesh[_UNDER_BROWS, :2]) / 2
    points[:7, 0] = np.minimum(points[:7, 0], mesh[_RIGHT_CHEEK, 0].min(1))
    points[10:17, 0] = np.maximum(points[10:17, 0], mesh[_LEFT_CHEEK, 0].max(1))
    return points


def moved(affine: Affine, mesh: Mesh) -> Mesh:
    return np.c_[geometry.transform(affine, mesh[:, :2]), mesh[:, 2] * geometry.scale_of(affine)]


def frame_of(landmarks: Points) -> tuple[Array, Array, float]:
    """The turn that levels a face, its centre and its size, forehead included."""
    x, y = (across := landmarks[45] - landmarks[36]) / (np.linalg.norm(across) + 1e-9)
    turn = np.array([[x, y], [-y, x]])
    level = landmarks @ turn.T
    low, high = level.min(0), level.max(0)
    low[1] -= 0.19 * (high[1] - low[1])
    return turn, (low + high) / 2 @ turn, max(1.0, *(high - low))


def to_chip(turn: Array, centre: Array, size: float) -> Affine:
    linear = turn * FACE_IN_CHIP / size
    return np.c_[linear, CHIP / 2 - linear @ centre]


def fit(image: Rgb, turn: Array, centre: Array, size: float) -> tuple[Mesh, float]:
    """The mesh, and the presence of a face in this frame."""
    affine = to_chip(turn, centre, size)
    vertices, logit, _ = _network.run(geometry.crop(image, affine, CHIP) / np.float32(255))
    vertices = vertices.reshape(VERTICES, 3) - np.array([0.5, 0.5, 0])  # it counts from a pixel's corner
    return moved(geometry.invert(affine), vertices), (1 + np.tanh(logit.item() / 2)) / 2


def fit_near(image: Rgb, landmarks: Points) -> tuple[Mesh, float]:
    return fit(image, *frame_of(landmarks))
