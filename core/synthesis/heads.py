"""Hair, ears and neck for a face that has no photo around it. Each head is an average of many synthetic ones."""

from typing import NamedTuple

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.models import DEFAULT_MODEL
from mien.core.base.runtime import once
from mien.core.faces.measures import Pose
from mien.core.faces.mesh import OVAL, Mesh
from mien.core.synthesis import canvas
from mien.core.synthesis.cues import from_log, to_log
from mien.core.synthesis.face_model import TRAITS, FaceModel
from mien.core.synthesis.stand_ins import StandIn
from mien.core.synthesis.surface import sample, spline

SIDE, CORNER_XY = 384, np.array([64, 76])  # of a head's picture; where the face's crop lies in it
KINDS = [TRAITS.index(name) for name in ("male", "age", "child", "tone")]
_GRID = 24  # points a side, between which a head bends evenly
# As a ball's outline does, the skull's keeps its place around its middle. In head sizes.
_SKULL_MIDDLE, _SKULL_RADII = np.array([0, -0.15, 0.75]), np.array([1.35, 1.7])
_NECK, NECK_TOP = np.s_[196:362], np.array([0, 1.2, 0.55])  # its rows; where it meets the skull
_EARS = [127, 234, 93, 356, 454, 323]  # the vertices before them


class Heads(NamedTuple):
    pixels: Array  # (n, SIDE, SIDE, 3)
    opacities: Array  # (n, SIDE, SIDE), uint8
    skins: Array  # the same: how far each pixel takes the face's colour
    tones: Array  # (n, 3): the log colour of that skin
    kinds: Array  # (n, KINDS): whom each suits
    form: Mesh  # of the face that they all have


@once
def load_heads() -> Heads:
    with np.load(DEFAULT_MODEL / "heads.npz") as file:
        return Heads(**file)


def head_around(
    model: FaceModel, stand_in: StandIn, tone: Array, mesh: Mesh, pose: Pose, level: Pose
) -> tuple[Rgb, Array]:
    """The pixels and the opacity of a head that has this face. `level` is `pose` facing the camera."""
    heads = load_heads()
    kind = np.linalg.norm(heads.kinds - stand_in.identity @ model.traits[:, KINDS], axis=1).argmin()
    places = _places(heads.form, mesh, pose, level)
    pixels, opacity, skin = (sample(layers[kind], places) for layers in heads[:3])
    change = skin[..., None] * ((tone - heads.tones[kind]) / 255).astype(np.float32)
    pixels, opacity = from_log(to_log(pixels) + change), opacity / np.float32(255)
    opacity = np.maximum(opacity, canvas.face_opacity(SIDE, mesh + [*CORNER_XY, 0]))
    _add_neck(pixels[_NECK], opacity[_NECK], tone, float(pose.mesh(NECK_TOP)[0] + CORNER_XY[0]))
    return pixels, opacity


def _add_neck(pixels: Rgb, opacity: Array, tone: Array, middle: float) -> None:
    """A plain column behind the head, shaded by the jaw."""
    y, x = (axis.astype(np.float32) for axis in np.ogrid[_NECK, :SIDE])
    across = np.abs(x - middle) / (62 + np.square((y - 295).clip(0) / 16))
    column = np.clip(45 * (1 - across), 0, 1) * np.clip((_NECK.stop - y - 14 * across**2) / 14, 0, 1)
    shadow = cv2.blur(np.pad(opacity, ((14, 0), (0, 0)), "edge")[:-14], (27, 27))
    shade = -0.1 - 0.3 * np.minimum(across, 1) ** 3 - 0.5 * shadow
    neck = from_log(cv2.merge([shade + np.float32(level) for level in tone]))
    pixels[:] = cv2.blendLinear(pixels, neck, opacity, 1 - opacity)
    opacity += column * (1 - opacity)


def _places(form: Mesh, mesh: Mesh, pose: Pose, level: Pose) -> Array:
    """For each pixel, where it lies in the frontal head."""
    frontal, behind = level.mesh(form), np.array([0, 0, 0.3])
    ears = form[_EARS] * [1.2, 1, 1] + behind
    angles = np.radians([-150, -120, -90, -60, -30])
    ring = level.size * _SKULL_RADII * np.c_[np.cos(angles), np.sin(angles)]
    skull_shift = (pose.mesh(_SKULL_MIDDLE) - level.mesh(_SKULL_MIDDLE))[:2]
    skull = level.mesh(_SKULL_MIDDLE)[:2] + ring
    sources = np.vstack([frontal[OVAL, :2], level.mesh(ears)[:, :2], skull])
    targets = np.vstack([mesh[OVAL, :2], pose.mesh(ears)[:, :2], skull + skull_shift])
    # An ear that has turned behind the face would fold the picture.
    shows = np.ones(len(sources), bool)
    shows[len(OVAL) :][: len(_EARS)] = np.sign(ears[:, 0]) * (pose.mesh(ears) - mesh[_EARS])[:, 0] > 6
    grid = np.dstack(np.meshgrid(*[(np.arange(_GRID) + 0.5) * SIDE / _GRID - 0.5] * 2)).reshape(-1, 2)
    moves = spline((grid - CORNER_XY) / SIDE, targets[shows] / SIDE) @ (sources - targets)[shows]
    moves = cv2.resize(moves.reshape(_GRID, _GRID, 2).astype(np.float32), (SIDE, SIDE))
    return np.asarray(moves + np.dstack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2)))
