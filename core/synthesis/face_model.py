"""A linear model of faces: shape and texture from an identity, an expression code and a light."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from core.arrays import Array, Points, Rgb
from core.synthesis.cues import EMOTIONS, MEASURES, CueReader, Cues, from_log
from core.synthesis.mesh import TEXTURE, Mesh

IDENTITY_SIZE, EYE_CUES, MOUTH_CUES = 48, 5, 3
CODE = (
    *MEASURES,
    *EMOTIONS,
    *(f"eyes {i}" for i in range(EYE_CUES)),
    *(f"mouth {i}" for i in range(MOUTH_CUES)),
)
LIGHT_SIZE = 7
STYLE_SIZE = 1 + IDENTITY_SIZE + len(CODE) + 6 + LIGHT_SIZE


def style(identity: Array, code: Array, light: Array) -> Array:
    """All that is known of a face, as the texture model and the generator take it.

    The parts are in standard deviations. Hinges let parted lips and shut eyes look unlike a
    mere blend of other faces.
    """
    yaw, gap = code[..., CODE.index("yaw")], code[..., CODE.index("lip gap")]
    right, left = (code[..., CODE.index(f"eye opening, {side}")] for side in ("right", "left"))
    hinges = np.stack([yaw**2 / 2, gap + 0.5, gap - 0.5, gap - 1.8, -right - 0.7, -left - 0.7], -1)
    parts = [np.ones_like(yaw)[..., None], identity, code, hinges.clip(0), light]
    return np.concatenate(parts, -1, dtype=np.float32)


@dataclass(frozen=True)
class FaceModel:
    """A name that ends in `_map` is an affine map: its first row is the offset."""

    template: Points
    identity_map: Array  # recogniser's embedding -> identity
    code_map: Array  # measures, edges, eyes and mouth -> expression code
    shape_code_map: Array  # shape -> expression code
    light_map: Array  # measured light -> light
    shape_map: Array  # identity and code -> shape
    shape_quirks: Array  # directions of shape that neither explains, one deviation long
    shape_covariance: Array
    code_covariance: Array
    resting_code: Array  # identity -> the part of the code that is the person's, not the moment's
    traits: Array  # identity -> perceived gender, age, skin tone and beard, in deviations
    texture_levels: Array  # style -> log texture, as whole steps of `texture_steps`
    texture_steps: Array

    @cached_property
    def mesh(self) -> Mesh:
        return Mesh(self.template)

    @cached_property
    def reader(self) -> CueReader:
        return CueReader(self.mesh)

    @cached_property
    def _texture_basis(self) -> Array:
        return np.asarray(self.texture_levels * self.texture_steps[:, None], np.float32)

    def identity(self, embedding: Array) -> Array:
        return apply_map(self.identity_map, embedding)

    def code(self, cues: Cues) -> Array:
        raw = np.r_[cues.measures, cues.edges, cues.eyes, cues.mouth]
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

    def shape(self, identity: Array, code: Array) -> Points:
        return apply_map(self.shape_map, np.r_[identity, code]).reshape(68, 2)

    def texture(self, styles: Array) -> Rgb:
        return from_log(styles @ self._texture_basis).reshape(*styles.shape[:-1], TEXTURE, TEXTURE, 3)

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
            np.savez_compressed(file, **{f.name: getattr(self, f.name) for f in fields(self)})

    @staticmethod
    def load(path: Path) -> "FaceModel":
        with np.load(path) as arrays:
            return FaceModel(**arrays)


def apply_map(affine: Array, values: Array) -> Array:
    return np.asarray(values @ affine[1:] + affine[0])
