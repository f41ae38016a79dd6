"""What a lab's tools read of a face: the head's pose, the gaze and MediaPipe's blendshapes."""

from typing import NamedTuple

import numpy as np

from mien.core.base.arrays import Array
from mien.core.base.litert import Network
from mien.core.base.models import FACE_LANDMARKER
from mien.core.faces.mesh import EYES, IRISES, VERTICES, Mesh

_SIDES, _LOOKS = ("Left", "Right"), ("Down", "In", "Out", "Up")
BLENDSHAPES = (
    "browDownLeft", "browDownRight", "browInnerUp", "browOuterUpLeft", "browOuterUpRight", "cheekPuff",
    *(part + side for part in ("cheekSquint", "eyeBlink") for side in _SIDES),
    *(part + side for part in (*(f"eyeLook{way}" for way in _LOOKS), "eyeSquint", "eyeWide") for side in _SIDES),
    "jawForward", "jawLeft", "jawOpen", "jawRight", "mouthClose", "mouthDimpleLeft", "mouthDimpleRight",
    "mouthFrownLeft", "mouthFrownRight", "mouthFunnel", "mouthLeft", "mouthLowerDownLeft", "mouthLowerDownRight",
    "mouthPressLeft", "mouthPressRight", "mouthPucker", "mouthRight", "mouthRollLower", "mouthRollUpper",
    "mouthShrugLower", "mouthShrugUpper",
    *(part + side for part in ("mouthSmile", "mouthStretch", "mouthUpperUp", "noseSneer") for side in _SIDES),
)  # fmt: skip
MEASURES = ("yaw", "pitch", "roll", "gaze right", "gaze down", *BLENDSHAPES)
BLENDSHAPE_VERTICES = np.r_[
    0, 1, 4:9, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52:56, 58, 61, 63, 65:68, 70, 78, 80:83, 84, 87, 88, 91, 93,
    95, 103, 105, 107, 109, 127, 132, 133, 136, 144:147, 148:151, 152:156, 157:164, 168, 172, 173, 176, 178, 181,
    185, 191, 195, 197, 234, 246, 249, 251, 263, 267, 269, 270, 276, 282:286, 288, 291, 293, 295:298, 300, 308,
    310:313, 314, 317, 318, 321, 323, 324, 332, 334, 336, 338, 356, 361, 362, 365, 373:376, 377:383, 384:391, 397,
    398, 400, 402, 405, 409, 415, 454, 466, 468:478,
]  # fmt: skip
# Vertices that lie on bone, so that no expression moves them.
_RIGHT, _LEFT = [33, 133, 127, 234, 162, 21], [263, 362, 356, 454, 389, 251]
_HIGH, _LOW = [10, 109, 338, 21, 251], [2, 19, 94, 93, 323]
_BONE = np.array([*_RIGHT, *_LEFT, *_HIGH, *_LOW, 168, 6, 197])
_left, _right, _low, _high, _bone = (
    np.bincount(v, minlength=VERTICES) for v in (_LEFT, _RIGHT, _LOW, _HIGH, _BONE)
)
_FRAME = np.array([_left - _right, _low - _high, _bone / len(_BONE)])  # mesh -> across, down, centre
_blendshapes = Network(FACE_LANDMARKER, "face_blendshapes.tflite")


class Pose(NamedTuple):
    axes: Array  # rows: the head's own right, down and back, as the camera sees them
    centre: Array
    size: float

    @property
    def degrees(self) -> Array:
        """Yaw towards the picture's right, pitch downwards, and roll clockwise."""
        across, down, back = self.axes
        return np.degrees(
            [np.arcsin(across[2]), np.arctan2(down[2], back[2]), np.arctan2(across[1], across[0])]
        )

    @property
    def handles(self) -> Array:
        """Two points of the picture that fix the head's place, size and roll."""
        roll = np.radians(self.degrees[2])
        return self.centre[:2] + self.size * np.array([[0, 0], [np.cos(roll), np.sin(roll)]])

    def form(self, mesh: Mesh) -> Mesh:
        """The mesh as seen from the front, at size 1."""
        return np.asarray((mesh - self.centre) @ self.axes.T / self.size)

    def mesh(self, form: Mesh) -> Mesh:
        return np.asarray(form @ self.axes * self.size + self.centre)


def axes_at(yaw: float, pitch: float, roll: float = 0) -> Array:
    """The inverse of `Pose.degrees`."""
    (cy, cp, cr), (sy, sp, sr) = (f(np.radians([yaw, pitch, roll])) for f in (np.cos, np.sin))
    nodded = np.array([[1, 0, 0], [0, cp, sp], [0, -sp, cp]])
    turned = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    return np.asarray(nodded @ turned @ np.array([[cr, sr, 0], [-sr, cr, 0], [0, 0, 1]]))


def pose_of(mesh: Mesh) -> Pose:
    across, down, centre = _FRAME @ mesh
    across /= (across @ across) ** 0.5 or 1
    down -= (down @ across) * across
    down /= (down @ down) ** 0.5 or 1
    (a, b, c), (d, e, f) = across.tolist(), down.tolist()
    spread = (mesh[_BONE] - centre).ravel()
    axes = np.array([across, down, [b * f - c * e, c * d - a * f, a * e - b * d]])
    return Pose(axes, centre, float(spread @ spread / len(_BONE)) ** 0.5)


def gaze_of(mesh: Mesh) -> Array:
    """To the picture's right and down, in eye widths."""
    starts, ends, pupils = (
        mesh[indices, :2] @ [1, 1j]
        for indices in ([EYES[0][0], EYES[1][8]], [EYES[0][8], EYES[1][0]], [iris[0] for iris in IRISES])
    )
    gaze = (pupils - (starts + ends) / 2).sum() / (ends - starts).sum()
    return np.array([gaze.real, gaze.imag])


def blendshapes_of(mesh: Mesh) -> Array:
    """From 0 to 1, one for each of BLENDSHAPES."""
    return np.asarray(_blendshapes.run(mesh[BLENDSHAPE_VERTICES, :2].astype(np.float32))[0][1:], float)


def measures_of(mesh: Mesh) -> Array:
    """One for each of MEASURES."""
    return np.r_[pose_of(mesh).degrees, gaze_of(mesh), blendshapes_of(mesh)]
