"""Reading a real face. It needs a face model, and no generator."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mien.core.base.arrays import Affine, Array, Points, Rgb
from mien.core.faces import geometry, recognizer
from mien.core.faces.landmarks import Face
from mien.core.faces.measures import pose_of
from mien.core.faces.mesh import Mesh, moved
from mien.core.synthesis import grading, hidden
from mien.core.synthesis.code import CODE, entries, measure
from mien.core.synthesis.cues import LIGHT, Cues
from mien.core.synthesis.face_model import FOLDS_SIZE, MOTION_SIZE, FaceModel

_PARTS = np.cumsum([len(CODE), MOTION_SIZE, FOLDS_SIZE, len(LIGHT), 1])  # of what is observed
# A pout is mostly folds, and may be all that a picture shows. So where the mesh hints at one, they are kept.
_POUT, POUT_RANGE = entries("mouthFrown", "mouthShrugLower"), (0.8, 2.3)
_STRONGEST = 1.5  # root mean square, in deviations; more is a beard or a hand


@dataclass(frozen=True)
class FaceState:
    """What changes from one picture of a person to the next. It is all that a new face gets of the real one."""

    code: Array
    light: Array
    haze: float = 0
    motion: Array = field(default_factory=lambda: np.zeros(MOTION_SIZE))  # the mesh's change from rest
    folds: Array = field(default_factory=lambda: np.zeros(FOLDS_SIZE))
    change: Array = field(default_factory=lambda: np.zeros(len(CODE)))  # the code's, from rest
    unseen: tuple[str, ...] = ()  # the parts that something hides
    standing: Array = field(
        default_factory=lambda: np.zeros(FOLDS_SIZE)
    )  # the part of the folds that is there at rest


@dataclass(frozen=True)
class Traits:
    """Who it is."""

    embedding: Array
    identity: Array
    markings: Array
    build: Array  # what identity and code leave unexplained of the mesh, in the terms of motion


class Reading(NamedTuple):
    to_crop: Affine
    crop: Rgb
    shape: Points  # the landmarks in the crop
    mesh: Mesh
    traits: Traits
    state: FaceState


def read_face(model: FaceModel, image: Rgb, face: Face) -> Reading:
    to_crop, crop, shape, mesh = _aligned(model, image, face)
    (observed, cues), embedding = _observed(model, crop, mesh), recognizer.embed(crop, shape)
    identity = model.identity(embedding)
    state = _state(model, observed, face.rest, identity)
    markings = model.markings(cues, identity, state.code, state.light)
    traits = Traits(embedding, identity, markings, build_of(model, mesh, identity, state.code))
    return Reading(to_crop, crop, shape, mesh, traits, state)


def build_of(model: FaceModel, mesh: Mesh, identity: Array, code: Array) -> Array:
    return model.motion(pose_of(mesh).form(mesh), code) - model.motion(model.form(identity, code), code)


def observe(model: FaceModel, image: Rgb, face: Face) -> Array:
    """Code, motion, folds, light, haze and what is hidden, about in standard deviations, so that a clip can steady them over time."""
    _, crop, _, mesh = _aligned(model, image, face)
    return _observed(model, crop, mesh)[0]


def read_again(model: FaceModel, image: Rgb, face: Face, traits: Traits, observed: Array) -> Reading:
    """Another picture of a known person, with what was observed of it."""
    return Reading(*_aligned(model, image, face), traits, _state(model, observed, face.rest, traits.identity))


def _aligned(model: FaceModel, image: Rgb, face: Face) -> tuple[Affine, Rgb, Points, Mesh]:
    to_crop, crop, shape = geometry.aligned(image, face.landmarks, model.template, model.crop_size)
    return to_crop, crop, shape, moved(to_crop, face.mesh)


def _observed(model: FaceModel, crop: Rgb, mesh: Mesh) -> tuple[Array, Cues]:
    haze = grading.haze_of(crop)
    texture = grading.cleared(model.surface.flatten(crop, mesh), haze)
    hiding = hidden.hiding(texture)
    cues = model.reader.read(texture, mesh, hidden.hidden_parts(hiding))
    code, light = model.code(measure(mesh), cues), model.light(cues)
    motion, folds = model.motion(pose_of(mesh).form(mesh), code), model.folds(cues, code, light)
    return np.r_[code, motion, folds, light, haze / grading.HAZE_DEVIATION, hiding], cues


def _state(model: FaceModel, observed: Array, rest: Array | None, identity: Array) -> FaceState:
    """The code is taken as it is, so that someone who smiles in every picture still smiles.

    Motion and folds mostly tell who it is, so they count as their change from rest. A lone picture is its own rest.
    """
    code, motion, folds, light, haze, hiding = np.split(observed, _PARTS)
    usual_code, usual_motion, usual_folds, *_ = np.split(observed if rest is None else rest, _PARTS)
    seen = FaceState(code, light, haze.item() * grading.HAZE_DEVIATION, change=code - usual_code)
    if unseen := hidden.hidden_parts(hiding):  # the mesh and the folds are partly those of what hides it
        return replace(seen, unseen=unseen)
    pouting = np.interp(usual_code[_POUT].max(), POUT_RANGE, (0, 1))
    standing = pouting * _limited(usual_folds - identity @ model.resting_folds)
    folds = standing + _limited(folds - usual_folds)
    return replace(seen, motion=_limited(motion - usual_motion), folds=folds, standing=standing)


def _limited(values: Array) -> Array:
    return np.asarray(values / max(1, np.sqrt(np.mean(values**2)) / _STRONGEST))
