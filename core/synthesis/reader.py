"""Reading a real face. It needs a face model, and no generator."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mien.core.base.arrays import Affine, Array, Points, Rgb
from mien.core.faces import geometry, recognizer
from mien.core.faces.landmarks import Face
from mien.core.faces.measures import gaze_of
from mien.core.synthesis import grading
from mien.core.synthesis.cues import Cues
from mien.core.synthesis.face_model import CODE, FOLDS_SIZE, FaceModel
from mien.core.synthesis.folds import folds_of
from mien.core.synthesis.stand_ins import expression_of


@dataclass(frozen=True)
class FaceState:
    """What changes from one picture of a person to the next. It is all that a new face gets of the real one."""

    expression: Array
    light: Array
    haze: float = 0
    folds: Array = field(default_factory=lambda: np.zeros(FOLDS_SIZE))


@dataclass(frozen=True)
class Traits:
    """Who it is."""

    embedding: Array
    identity: Array
    markings: Array


class Reading(NamedTuple):
    to_crop: Affine
    crop: Rgb
    shape: Points  # the landmarks in the crop
    traits: Traits
    state: FaceState


def read_face(model: FaceModel, image: Rgb, face: Face) -> Reading:
    to_crop, crop, shape = _aligned(model, image, face)
    (cues, haze), embedding = _cues(model, crop, shape, face), recognizer.embed(crop, shape)
    identity = model.identity(embedding)
    traits = Traits(embedding, identity, model.markings(cues, identity))
    return Reading(to_crop, crop, shape, traits, _state(model, _observed(model, cues, haze), identity))


def observe(model: FaceModel, image: Rgb, face: Face) -> Array:
    """The code, folds, light and haze in standard deviations, so that a clip can steady them over time."""
    _, crop, shape = _aligned(model, image, face)
    return _observed(model, *_cues(model, crop, shape, face))


def read_again(model: FaceModel, image: Rgb, face: Face, traits: Traits, observed: Array) -> Reading:
    """Another picture of a known person, with what was observed of it."""
    return Reading(*_aligned(model, image, face), traits, _state(model, observed, traits.identity))


def _aligned(model: FaceModel, image: Rgb, face: Face) -> tuple[Affine, Rgb, Points]:
    return geometry.aligned(image, face.landmarks, model.template, model.crop_size)


def _cues(model: FaceModel, crop: Rgb, shape: Points, face: Face) -> tuple[Cues, float]:
    haze = grading.haze_of(crop)
    return model.reader.read(grading.cleared(crop, haze), shape, gaze_of(face.mesh)), haze


def _observed(model: FaceModel, cues: Cues, haze: float) -> Array:
    code, light = model.code(cues), model.light(cues)
    return np.r_[code, model.folds(cues, code, light), light, haze / grading.HAZE_DEVIATION]


def _state(model: FaceModel, observed: Array, identity: Array) -> FaceState:
    code, folds, light, haze = np.split(observed, [len(CODE), len(CODE) + FOLDS_SIZE, -1])
    haze = haze * grading.HAZE_DEVIATION
    return FaceState(
        expression_of(model, code, identity), light, haze.item(), folds_of(model, folds, identity, code)
    )
