"""A linear model of faces: shape and texture from an identity, an expression code and a light."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.errors import MienError
from mien.core.base.models import DEFAULT_MODEL
from mien.core.base.runtime import once
from mien.core.synthesis.cues import EMOTIONS, MEASURES, CueReader, Cues, from_log
from mien.core.synthesis.mesh import TEXTURE, Mesh

IDENTITY_SIZE, MARKINGS_SIZE, MOUTH_CUES, LIGHT_SIZE, FOLDS_SIZE = 48, 24, 3, 7, 20
CODE = (*MEASURES, *EMOTIONS, "gaze right", "gaze down", *(f"mouth {i}" for i in range(MOUTH_CUES)))
STYLE_SIZE = 1 + IDENTITY_SIZE + len(CODE) + 7 + LIGHT_SIZE + MARKINGS_SIZE


def style(identity: Array, code: Array, light: Array, markings: Array) -> Array:
    """All that is known of a face, as the texture model and the generator take it.

    The parts are in standard deviations. Hinges let parted lips and shut eyes look unlike a
    mere blend of other faces.
    """
    yaw, gap = code[..., CODE.index("yaw")], code[..., CODE.index("lip gap")]
    right, left = (code[..., CODE.index(f"eye opening, {side}")] for side in ("right", "left"))
    hinges = np.stack([yaw**2 / 2, yaw, gap + 0.5, gap - 0.5, gap - 1.8, -right - 0.7, -left - 0.7], -1)
    parts = [np.ones_like(yaw)[..., None], identity, code, hinges.clip(0), light, markings]
    return np.concatenate(parts, -1, dtype=np.float32)


def shape_inputs(identity: Array, code: Array) -> Array:
    """A head narrows whichever way it turns, which no linear term can say."""
    yaw = code[..., CODE.index("yaw"), None]
    return np.concatenate([identity, code, np.abs(yaw), yaw**2], -1)


@dataclass(frozen=True)
class FaceModel:
    """A name that ends in `_map` is an affine map: its first row is the offset."""

    crop_size: int  # side of the aligned crop; every shape is in its pixels
    code_names: tuple[str, ...]
    template: Points
    identity_map: Array  # recogniser's embedding -> identity
    code_map: Array  # measures, edges, gaze and mouth -> expression code
    shape_code_map: Array  # shape -> expression code
    light_map: Array  # measured light -> light
    markings_map: Array  # pattern, identity, code and light -> what the last three leave unexplained
    shape_map: Array  # shape_inputs -> shape
    shape_quirks: Array  # directions of shape that neither explains, one deviation long
    shape_covariance: Array
    code_covariance: Array
    resting_code: Array  # identity -> the part of the code that is the person's, not the moment's
    folds_map: Array  # chin cues, code and light -> folds of the chin that the last two leave unexplained
    resting_folds: Array  # identity -> the part of them that is the person's
    fold_cues: Array  # folds -> chin cues
    traits: Array  # identity -> perceived gender, age, skin tone and beard, in deviations
    texture_levels: Array  # style -> compact log texture, as whole steps of `texture_steps`
    texture_steps: Array

    @cached_property
    def mesh(self) -> Mesh:
        return Mesh(self.template, self.crop_size)

    @cached_property
    def reader(self) -> CueReader:
        return CueReader(self.mesh)

    @cached_property
    def _texture_basis(self) -> Array:
        return self.texture_levels.astype(np.float32)

    @cached_property
    def upper_markings(self) -> Array:
        """The half of the directions of markings that least changes what lies below the nose. Folds there read as expression."""
        textures = (
            self._texture_basis[-MARKINGS_SIZE:, : TEXTURE**2] * self.texture_steps[-MARKINGS_SIZE:, None]
        )
        below_nose = np.arange(TEXTURE)[:, None] >= int(self.mesh.reference[30, 1])
        lower = textures[:, (self.mesh.inside & below_nose).ravel()].astype(float)
        directions = np.linalg.eigh(lower @ lower.T).eigenvectors.T[: MARKINGS_SIZE // 2]
        return np.asarray(directions * np.sign(directions.sum(1, keepdims=True)))  # alike on every machine

    def identity(self, embedding: Array) -> Array:
        return apply_map(self.identity_map, embedding)

    def code(self, cues: Cues) -> Array:
        raw = np.r_[cues.measures, cues.edges, cues.gaze, cues.mouth]
        return apply_map(self.code_map, raw).clip(-6, 6)

    def code_of_shape(self, shape: Points) -> Array:
        """The likeliest code of a face of which only the shape is known."""
        return apply_map(self.shape_code_map, shape.ravel()).clip(-6, 6)

    def likeliest_code(self, known: dict[str, float]) -> Array:
        """The whole code that best goes with some of its numbers."""
        kept = [CODE.index(name) for name in known]
        among = self.code_covariance[np.ix_(kept, kept)] + 1e-3 * np.eye(len(kept))
        return np.asarray(self.code_covariance[:, kept] @ np.linalg.solve(among, list(known.values())))

    def light(self, cues: Cues) -> Array:
        return apply_map(self.light_map, cues.light).clip(-6, 6)

    def markings(self, cues: Cues, identity: Array) -> Array:
        return apply_map(
            self.markings_map, np.r_[cues.pattern, identity, self.code(cues), self.light(cues)]
        ).clip(-4, 4)

    def folds(self, cues: Cues, code: Array, light: Array) -> Array:
        return apply_map(self.folds_map, np.r_[cues.chin, code, light])

    def shape(self, identity: Array, code: Array) -> Points:
        return apply_map(self.shape_map, shape_inputs(identity, code)).reshape(68, 2)

    def texture(self, described: Array) -> Rgb:
        """Of a style."""
        green, tints = np.split((described * self.texture_steps) @ self._texture_basis, [TEXTURE**2])
        green = green.reshape(TEXTURE, TEXTURE)
        red, blue = (green + cv2.resize(tint, green.shape) for tint in tints.reshape(2, TEXTURE // 2, -1))
        return from_log(cv2.merge([red, green, blue]))

    def pinned(self, shape: Points, landmarks: Points, weights: Array) -> Points:
        """The likeliest face near `shape` that meets the `landmarks` whose weight is above 0.

        A weight of 1 holds a landmark to within a fraction of a pixel; less holds it more loosely.
        """
        known = np.flatnonzero(np.repeat(weights, 2))
        slack = np.diag(0.05 / np.repeat(weights, 2)[known] ** 2)
        pull = np.linalg.solve(
            self.shape_covariance[np.ix_(known, known)] + slack, (landmarks - shape).ravel()[known]
        )
        return np.asarray(shape + (self.shape_covariance[:, known] @ pull).reshape(68, 2))

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, **{f.name: getattr(self, f.name) for f in fields(self)})

    @staticmethod
    def load(path: Path) -> "FaceModel":
        with np.load(path) as file:
            arrays = dict(file)
        if "crop_size" not in arrays:  # a run of workspace format 1, which stated neither
            arrays |= {"crop_size": 192, "code_names": CODE, "markings_map": arrays.pop("looks_map")}
        size, names = int(arrays.pop("crop_size")), tuple(map(str, arrays.pop("code_names")))
        if names != CODE:
            raise MienError(f"The model in {path.parent} has an expression code that this Mien can't read.")
        return FaceModel(size, names, **arrays)


@once
def load_face_model() -> FaceModel:
    """The default model's, without its generator."""
    return FaceModel.load(DEFAULT_MODEL / "faces.npz")


def average_face() -> Points:
    """In a crop of side 1."""
    return load_face_model().template / load_face_model().crop_size


def compact(texture: Array) -> Array:
    """Green, then what red and blue differ from it at half the size. Half the numbers take half the time."""
    red, green, blue = cv2.split(texture.astype(np.float32))
    tints = (cv2.resize(colour - green, None, fx=0.5, fy=0.5).ravel() for colour in (red, blue))
    return np.concatenate([green.ravel(), *tints])


def apply_map(affine: Array, values: Array) -> Array:
    return np.asarray(values @ affine[1:] + affine[0])
