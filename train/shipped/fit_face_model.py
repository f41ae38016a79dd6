"""Fitting the linear face model by least squares."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from mien.core.base.arrays import Array, Points
from mien.core.base.pools import parallel_map
from mien.core.faces.measures import pose_of
from mien.core.faces.mesh import EYES, LIPS, MOUTH, OVAL, VERTICES, landmarks_of
from mien.core.synthesis import face_model
from mien.core.synthesis.code import CODE, DISTANCES, MESH_CODE, MOUTH_CUES, measure
from mien.core.synthesis.cues import CueReader, Cues, to_log
from mien.core.synthesis.face_model import FaceModel, apply_map, shape_inputs
from mien.core.synthesis.surface import TEXTURE, Surface
from mien.train.learning.corpus import Corpus
from mien.train.shipped.least_squares import main_axes, regression, residual, standardising

QUIRKS = 20
# The share of its variance that is taken for noise, so that numbers which say nearly the same don't fight.
_EXACT, _BLENDSHAPE_NOISE = 4 + len(DISTANCES), 0.03


class Readings(NamedTuple):
    """Of each face of a corpus, then of each mirror image."""

    reference: Points
    measured: Array
    forms: Array
    light: Array
    mouth: Array
    folds: Array
    pattern: Array


def read_corpus(corpus: Corpus) -> Readings:
    meshes = np.concatenate(corpus.meshes.swapaxes(0, 1)).astype(float)
    forms = np.array([pose_of(mesh).form(mesh) for mesh in meshes])
    measured = np.array(list(parallel_map(measure, meshes)))
    reference = _reference(forms, measured)
    reader = CueReader(surface := Surface(reference), forms[..., 2].mean(0))
    cues = list(
        parallel_map(lambda i: reader.read(surface.flatten(*corpus.face(i)), meshes[i]), range(len(meshes)))
    )
    columns = {name: np.array([vars(c)[name] for c in cues]) for name in Cues.__annotations__}
    return Readings(reference, measured, forms.reshape(len(forms), -1), **columns)


def _reference(forms: Array, measured: Array) -> Points:
    """The average frontal face with an open mouth, so that teeth get pixels of their own."""
    yaw, gap = measured[:, CODE.index("yaw")], measured[:, CODE.index("lip gap")]
    points = forms[(np.abs(yaw) < 15) & (gap >= np.quantile(gap, 0.85)), :, :2].mean(0)
    low, high = points.min(0), points.max(0)
    return np.asarray(
        (points - [0, (low[1] + high[1]) / 2]) * (TEXTURE - 4) / (high - low) + (TEXTURE - 1) / 2
    )


def fit_face_model(corpus: Corpus, readings: Readings, traits: Array, kept: Array) -> FaceModel:
    """`traits` has a column for each of TRAITS, NaN where unknown. Only the `kept` faces shape the model."""
    rows = np.flatnonzero(np.tile(kept, 2))
    measured, forms, lights, mouth, fold_cues, patterns = (values[rows] for values in readings[1:])
    identity_map = standardising(
        corpus.embeddings[kept], main_axes(corpus.embeddings[kept], face_model.IDENTITY_SIZE)
    )
    everybody = apply_map(identity_map, corpus.embeddings)
    identity = np.tile(everybody, (2, 1))[rows]
    light_map = standardising(lights, np.eye(lights.shape[1]))
    light = apply_map(light_map, lights).clip(-6, 6)
    raw = np.c_[measured, mouth]
    code_map = standardising(raw, block_diag(np.eye(len(MESH_CODE)), main_axes(mouth, MOUTH_CUES)))
    code = apply_map(code_map, raw).clip(-9, 9)

    folds_map = _unexplained(fold_cues, np.c_[code, light], identity, face_model.FOLDS_SIZE)
    folds = apply_map(folds_map, np.c_[fold_cues, code, light])
    known = np.c_[identity, code, light]
    markings_map = _unexplained(patterns, known, identity[:, :0], face_model.MARKINGS_SIZE)
    markings = apply_map(markings_map, np.c_[patterns, known]).clip(-4, 4)
    inputs = face_model.texture_inputs(identity, code, light, markings, folds.clip(-4, 4))

    meshes = np.concatenate(corpus.meshes.swapaxes(0, 1))[rows].astype(float)
    landmarks = np.array([landmarks_of(mesh).ravel() for mesh in meshes])
    return FaceModel(
        crop_size=corpus.crops.shape[1],
        code_names=CODE,
        reference=readings.reference,
        placement=np.mean([np.r_[pose.centre, pose.size] for pose in map(pose_of, meshes)], 0),
        identity_map=identity_map,
        code_map=code_map,
        light_map=light_map,
        folds_map=folds_map,
        markings_map=markings_map,
        **_shape_maps(forms, identity, code),
        resting_folds=regression(identity, folds)[1:],
        code_covariance=np.cov(code.T),
        landmark_covariance=np.cov(landmarks.T),
        landmark_moves=regression(landmarks, meshes.reshape(len(meshes), -1), 0.02)[1:].astype(np.float32),
        traits=np.array([_trait_axis(everybody, values) for values in traits.T]).T,
        **_textures(corpus, rows, Surface(readings.reference), inputs),
    )


def _unexplained(cues: Array, known: Array, others: Array, count: int) -> Array:
    """The map from cues and `known` to the main axes of what neither `known` nor `others` explain."""
    both = np.c_[known, others]
    left = residual(both, cues)
    axes = main_axes(left, count)
    axes /= (left @ axes).std(0)
    explained = regression(both, cues @ axes)
    return np.vstack([-explained[0], axes, -explained[1 : 1 + known.shape[1]]])


def _shape_maps(forms: Array, identity: Array, code: Array) -> dict[str, Array]:
    shaping, moving = shape_inputs(identity, code), shape_inputs(identity[:, :0], code)
    noise = np.full(shaping.shape[1], 1e-3)
    noise[identity.shape[1] :][_EXACT : len(MESH_CODE)] = _BLENDSHAPE_NOISE
    shape_map = regression(shaping, forms, noise)
    left = forms - apply_map(shape_map, shaping)
    # Lips and lids move little and say much. The outline's vertices wander, and say nothing.
    weights = np.ones((VERTICES, 3)) * [1, 1, 0.3]
    weights[[*EYES[0], *EYES[1], *LIPS, *MOUTH]] *= 3
    weights[OVAL] *= 0.5
    axes = weights.reshape(-1, 1) * main_axes(left * weights.ravel(), face_model.MOTION_SIZE)
    axes /= (left @ axes).std(0)
    by_code = shape_map[-moving.shape[1] :]
    own = np.mean(np.split(left, 2), 0)  # a face and its mirror image cancel what is lopsided
    quirk_axes = main_axes(own, QUIRKS)
    return {
        "shape_map": shape_map,
        "motion_map": np.vstack([-shape_map[0] @ axes, axes, -by_code @ axes]),
        "motions": regression(left @ axes, left)[1:],
        "quirks": (quirk_axes * (own @ quirk_axes).std(0)).T,
    }


def _trait_axis(identity: Array, values: Array) -> Array:
    known = ~np.isnan(values)
    axis = regression(identity[known], values[known], 0.01)[1:]
    return np.asarray(axis / np.linalg.norm(axis))


def _textures(corpus: Corpus, rows: Array, surface: Surface, inputs: Array) -> dict[str, Array]:
    solver = np.linalg.solve(
        inputs.T @ inputs.astype(float) + np.diag([0] + [30] * (inputs.shape[1] - 1)), inputs.T
    )

    def share(chunk: Array) -> Array:
        textures = [face_model.compact(to_log(surface.flatten(*corpus.face(i)))) for i in rows[chunk]]
        return np.asarray(solver[:, chunk].astype(np.float32) @ np.array(textures))

    basis = np.asarray(sum(parallel_map(share, np.array_split(np.arange(len(rows)), len(rows) // 512 + 1))))
    steps = np.maximum(np.abs(basis).max(1) / 32000, 2e-4)
    return {
        "texture_levels": np.rint(basis / steps[:, None]).astype(np.int16),
        "texture_steps": steps.astype(np.float32),
    }
