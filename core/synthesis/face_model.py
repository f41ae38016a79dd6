"""A linear model of faces: a mesh and a texture from an identity, an expression code and a light."""

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.errors import MienError
from mien.core.base.models import DEFAULT_MODEL
from mien.core.base.runtime import once
from mien.core.faces.average import average_face
from mien.core.faces.measures import Pose, axes_at
from mien.core.faces.mesh import VERTICES, Mesh
from mien.core.synthesis.code import CODE, MESH_CODE, POSE, measure
from mien.core.synthesis.cues import LIGHT, CueReader, Cues, from_log
from mien.core.synthesis.surface import TEXTURE, Surface

IDENTITY_SIZE, MARKINGS_SIZE, MOTION_SIZE, FOLDS_SIZE = 48, 24, 48, 48
TRAITS = ("male", "age", "child", "tone", "beard", "glasses")
TINT = TEXTURE // 3  # side of the colours' difference from green
_YAW, _GAP, _RIGHT_EYE, _LEFT_EYE = map(
    CODE.index, ("yaw", "lip gap", "eye opening, right", "eye opening, left")
)


def shape_inputs(identity: Array, code: Array) -> Array:
    """The mesh of a turned head errs alike to either side, which no linear term can say."""
    yaw = code[..., _YAW, None]
    return np.concatenate([identity, code[..., : len(MESH_CODE)], np.abs(yaw), yaw**2], -1)


def texture_inputs(identity: Array, code: Array, light: Array, markings: Array, folds: Array) -> Array:
    """Hinges let parted lips and shut eyes look unlike a mere blend of other faces."""
    yaw, gap, right, left = (code[..., i] for i in (_YAW, _GAP, _RIGHT_EYE, _LEFT_EYE))
    hinges = [yaw**2 / 2, yaw, gap + 0.6, gap + 0.2, gap - 0.5, gap - 1.8]
    hinges += [-eye - shut for eye in (right, left) for shut in (0.7, 1.7)]
    parts = [
        np.ones_like(yaw)[..., None],
        identity,
        code,
        np.stack(hinges, -1).clip(0),
        light,
        markings,
        folds,
    ]
    return np.concatenate(parts, -1, dtype=np.float32)


# The parts of `texture_inputs`.
_IDENTITY, _FOLDS = slice(1 + IDENTITY_SIZE), slice(-FOLDS_SIZE, None)
_MARKINGS = slice(_FOLDS.start - MARKINGS_SIZE, _FOLDS.start)
_STATE = slice(_IDENTITY.stop, _MARKINGS.start)


@dataclass(frozen=True, eq=False)
class _Basis:
    rows: Array


@lru_cache(maxsize=8)
def _own_texture(basis: _Basis, identity: bytes, markings: bytes) -> Array:
    """The part that a stand-in has in every frame."""
    first, second = (np.frombuffer(weights, np.float32) for weights in (identity, markings))
    return np.asarray(first @ basis.rows[_IDENTITY] + second @ basis.rows[_MARKINGS])


@dataclass(frozen=True)
class FaceModel:
    """A name that ends in `_map` is an affine map: its first row is the offset. What is read is in standard deviations."""

    crop_size: int  # side of the aligned crop
    code_names: tuple[str, ...]
    reference: Points  # each vertex's place in the texture
    placement: Array  # the centre and the size of the usual head in the crop
    identity_map: Array  # recogniser's embedding -> identity
    code_map: Array  # measured mesh and mouth cues -> expression code
    light_map: Array  # measured light -> light
    folds_map: Array  # fold cues, code and light -> the folds that the last two leave unexplained
    markings_map: Array  # pattern, identity, code and light -> what the last three leave unexplained
    shape_map: Array  # shape_inputs -> the mesh's form
    motion_map: Array  # form and code -> the motion that the code leaves unexplained
    motions: Array  # motion -> form
    quirks: Array  # symmetric directions of form that identity and code leave unexplained
    resting_folds: Array  # identity -> the part of the folds that is the person's, not the moment's
    code_covariance: Array
    landmark_covariance: Array
    landmark_moves: Array  # change of the 68 landmarks -> change of the mesh
    traits: Array  # identity -> TRAITS
    texture_levels: Array  # texture_inputs -> compact log texture, as whole steps of `texture_steps`
    texture_steps: Array

    @cached_property
    def template(self) -> Points:
        return average_face() * self.crop_size

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.reference)

    @cached_property
    def reader(self) -> CueReader:
        return CueReader(self.surface, self.shape_map[0, 2::3])

    @cached_property
    def _texture_basis(self) -> _Basis:
        return _Basis(self.texture_levels.astype(np.float32))

    def identity(self, embedding: Array) -> Array:
        return apply_map(self.identity_map, embedding)

    def code(self, measured: Array, cues: Cues) -> Array:
        return apply_map(self.code_map, np.r_[measured, cues.mouth]).clip(-9, 9)

    def mesh_code(self, mesh: Mesh) -> Array:
        """The start of the code, which needs no pixels."""
        return apply_map(self.code_map[: 1 + len(MESH_CODE), : len(MESH_CODE)], measure(mesh)).clip(-9, 9)

    def code_of_mesh(self, mesh: Mesh) -> Array:
        return self.likeliest_code(np.arange(len(MESH_CODE)), self.mesh_code(mesh))

    def likeliest_code(self, known: Array, values: Array) -> Array:
        """The whole code that best goes with the `values` of its `known` entries."""
        among = self.code_covariance[np.ix_(known, known)] + 1e-2 * np.eye(len(values))
        return np.asarray(self.code_covariance[:, known] @ np.linalg.solve(among, values))

    def light(self, cues: Cues) -> Array:
        return apply_map(self.light_map, cues.light).clip(-6, 6)

    def folds(self, cues: Cues, code: Array, light: Array) -> Array:
        return apply_map(self.folds_map, np.r_[cues.folds, code, light])

    def markings(self, cues: Cues, identity: Array, code: Array, light: Array) -> Array:
        return apply_map(self.markings_map, np.r_[cues.pattern, identity, code, light]).clip(-4, 4)

    def motion(self, form: Mesh, code: Array) -> Array:
        return apply_map(self.motion_map, np.r_[form.ravel(), shape_inputs(np.zeros(0), code)])

    def form(self, identity: Array, code: Array) -> Mesh:
        return apply_map(self.shape_map, shape_inputs(identity, code)).reshape(VERTICES, 3)

    def usual_pose(self, code: Array) -> Pose:
        """Of a level head in the middle of the crop, turned as the code says."""
        degrees = _unstandardised(self.code_map, code[:POSE])
        return Pose(axes_at(*degrees), self.placement[:3], float(self.placement[3]))

    def tone(self, light: Array) -> Array:
        """The skin's colour, in logarithms."""
        return _unstandardised(self.light_map, light)[:3]

    def white(self, light: Array) -> Array:
        """The colour of the whites of the eyes: as bright as they were measured, and a little like the skin."""
        tone, above = self.tone(light), _unstandardised(self.light_map, light)[LIGHT.index("white")]
        return from_log((0.45 * tone + 0.55 * tone.mean() + np.clip(above, -0.35, 0.5))[None]).ravel()

    def texture(self, inputs: Array) -> Rgb:
        weights, basis = (inputs * self.texture_steps).astype(np.float32), self._texture_basis
        own = _own_texture(basis, weights[_IDENTITY].tobytes(), weights[_MARKINGS].tobytes())
        whole = own + weights[_STATE] @ basis.rows[_STATE] + weights[_FOLDS] @ basis.rows[_FOLDS]
        green, tints = np.split(whole, [TEXTURE**2])
        green = green.reshape(TEXTURE, TEXTURE)
        red, blue = (green + cv2.resize(tint, green.shape) for tint in tints.reshape(2, TINT, TINT))
        return from_log(cv2.merge([red, green, blue]))

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, **{f.name: getattr(self, f.name) for f in fields(self)})

    @staticmethod
    def load(path: Path) -> FaceModel:
        if not is_current(path):
            raise MienError(
                f"The model in {path.parent} is from another version of Mien. Give its run's name in place of the "
                "folder, and Mien trains it again."
            )
        with np.load(path) as file:
            arrays = {name: values for name, values in file.items() if name != "code_names"}
        return FaceModel(int(arrays.pop("crop_size")), CODE, **arrays)


def is_current(path: Path) -> bool:
    """Whether a stored face model has this version's expression code."""
    with np.load(path) as file:
        return tuple(file.get("code_names", ())) == CODE


@once
def load_face_model() -> FaceModel:
    """The default model's, without its generator."""
    return FaceModel.load(DEFAULT_MODEL / "faces.npz")


def compact(texture: Array) -> Array:
    """Green, then what red and blue differ from it at a smaller size. Fewer numbers take less time."""
    red, green, blue = cv2.split(texture)
    tints = (cv2.resize(colour - green, (TINT, TINT), interpolation=cv2.INTER_AREA) for colour in (red, blue))
    return np.concatenate([green, *tints], None)


def _unstandardised(affine: Array, values: Array) -> Array:
    """The inverse of a map, for its first numbers, which it only shifts and scales."""
    return np.asarray((values - affine[0, : len(values)]) / affine[1:].diagonal()[: len(values)])


def apply_map(affine: Array, values: Array) -> Array:
    return np.asarray(values @ affine[1:] + affine[0])
