"""The expression code: what is measured of a mesh, and carried to another face."""

import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces.measures import BLENDSHAPES, blendshapes_of, gaze_of, pose_of
from mien.core.faces.mesh import VERTICES, Mesh

X, Y = 0, 1
# Each is the mean of some vertices less the mean of others, along one of the head's axes.
DISTANCES = {
    "lip gap": (Y, [14, 87, 317], [13, 82, 312]),
    "lip gap, sides": (Y, [88, 318], [80, 310]),
    "lip gap, uneven": (Y, [88, 178, 310, 311], [80, 81, 318, 402]),
    "mouth shift": (X, [61, 291, 13, 14], [2, 98, 327]),
    "mouth width": (X, [291, 308], [61, 78]),
    "corner lift, right": (Y, [13], [61, 78]),
    "corner lift, left": (Y, [13], [291, 308]),
    "eye opening, right": (Y, [144, 145, 153], [158, 159, 160]),
    "eye opening, left": (Y, [373, 374, 380], [385, 386, 387]),
}
# These never move, or the gaze and the distances say the same.
_IDLE = ("cheek", "nose", "eyeLook", "jawForward", "jawLeft", "jawRight", "mouthLeft", "mouthRight")
MOVING = [index for index, name in enumerate(BLENDSHAPES) if not name.startswith(_IDLE)]
POSE = 2  # yaw and pitch open the code
MESH_CODE = ("yaw", "pitch", "gaze right", "gaze down", *DISTANCES, *(BLENDSHAPES[i] for i in MOVING))
MOUTH_CUES = 10
CODE = (*MESH_CODE, *(f"mouth {i}" for i in range(MOUTH_CUES)))
FAINT = 0.04  # a blendshape far below this tells who it is, and no expression

_distances = np.zeros((len(DISTANCES), VERTICES, 3))
for _row, (_axis, _plus, _minus) in zip(_distances, DISTANCES.values(), strict=True):
    _row[_plus, _axis], _row[_minus, _axis] = 1 / len(_plus), -1 / len(_minus)


def measure(mesh: Mesh) -> Array:
    """One for each of MESH_CODE, not yet in standard deviations."""
    pose = pose_of(mesh)
    # Like their effect on the mesh, these rise fastest at both ends.
    strengths = np.arcsin(np.sqrt((blendshapes_of(mesh)[MOVING] + FAINT) / (1 + 2 * FAINT)))
    return np.r_[pose.degrees[:POSE], gaze_of(mesh), np.tensordot(_distances, pose.form(mesh)), strengths]


def entries(*parts: str) -> Array:
    """Which numbers of the code have one of these in their name."""
    return np.array([any(part in name for part in parts) for name in CODE])
