"""Fitting the linear face model by least squares."""

import cv2
import numpy as np
from scipy.linalg import block_diag

from mien.core.base.arrays import Array, Points
from mien.core.faces import geometry
from mien.core.synthesis import face_model
from mien.core.synthesis.cues import CueReader, to_log
from mien.core.synthesis.face_model import CODE, FaceModel, apply_map
from mien.core.synthesis.mesh import Mesh
from mien.train.learning.corpus import Corpus

QUIRKS = 16
GLASSES_SHARE = 0.2  # of a corpus is dropped; somewhat more than wear glasses in FairFace


def without_glasses(corpus: Corpus, template: Points) -> Array:
    """Which faces to keep so that the generator never learns to draw glasses."""
    mesh = Mesh(template, corpus.size)
    x, eyes = np.rint(mesh.reference[27]).astype(int)
    scores = []
    for crop, shape in zip(corpus.crops, corpus.shapes, strict=True):
        grey = cv2.cvtColor(to_log(mesh.flatten(crop, shape)), cv2.COLOR_RGB2GRAY)
        down = np.abs(cv2.Sobel(grey, -1, 0, 1))
        bridge = down[eyes - 9 : eyes + 10, x - 4 : x + 5].mean(1).max()
        rims = down[eyes + 9 : eyes + 21, np.r_[x - 34 : x - 14, x + 14 : x + 34]].max(0).mean()
        lenses = (
            grey[eyes + 24 : eyes + 30, x - 34 : x + 34].mean()
            - grey[eyes + 5 : eyes + 11, x - 34 : x + 34].mean()
        )
        scores.append(bridge + rims / 2 + 2 * max(0, lenses))
    # Those edges miss thin frames. A regression taught by them learns what else glasses look like.
    reader = CueReader(mesh)
    signs = np.c_[corpus.embeddings, [corpus.cues(reader, i).edges for i in range(len(corpus))]]
    likelihood = np.array(scores)
    for _ in range(2):
        likelihood = apply_map(_regression(signs, likelihood > np.quantile(likelihood, 0.87)), signs)
    return np.asarray(likelihood <= np.quantile(likelihood, 1 - GLASSES_SHARE))


def fit_face_model(corpus: Corpus, template: Points, emotions: Array, attributes: Array) -> FaceModel:
    """`emotions` holds each face's model-labelled probabilities; `attributes` its gender and age."""
    mesh = Mesh(template, corpus.size)
    reader = CueReader(mesh)
    faces = range(2 * len(corpus))
    cues = [corpus.cues(reader, i) for i in faces]
    measures, edges, gazes, mouth, chins, patterns, lights = (
        np.array([vars(c)[name] for c in cues]) for name in vars(cues[0])
    )
    shapes = np.array([corpus.face(i)[1].ravel() for i in faces])

    identity_map = _standardising(corpus.embeddings, _main_axes(corpus.embeddings, face_model.IDENTITY_SIZE))
    identity = np.tile(apply_map(identity_map, corpus.embeddings), (2, 1))
    light_map = _standardising(lights, np.eye(lights.shape[1]))
    light = apply_map(light_map, lights).clip(-6, 6)

    explained = np.c_[identity, light, measures]
    raw = np.c_[measures, edges, gazes, mouth]
    directions = block_diag(
        np.eye(measures.shape[1]),
        _emotion_directions(edges, np.tile(np.sqrt(emotions), (2, 1)), identity),
        np.eye(2),
        _main_axes(_residual(explained, mouth), face_model.MOUTH_CUES),
    )
    code_map = _standardising(raw, directions)
    code = apply_map(code_map, raw).clip(-6, 6)

    known = np.c_[identity, code, light]
    look_axes = _main_axes(_residual(known, patterns), face_model.MARKINGS_SIZE)
    unexplained = np.vstack([look_axes, -_regression(known, patterns @ look_axes)[1:]])
    markings_map = _standardising(np.c_[patterns, known], unexplained)
    markings = apply_map(markings_map, np.c_[patterns, known]).clip(-4, 4)

    shaping = face_model.shape_inputs(identity, code)
    quirks = _residual(shaping, shapes).reshape(-1, 68, 2)
    quirks = ((quirks + geometry.mirror(quirks, corpus.size) - [corpus.size - 1, 0]) / 2).reshape(-1, 136)
    quirk_axes = _main_axes(quirks, QUIRKS)

    styles = face_model.style(identity, code, light, markings)
    solver = np.linalg.solve(styles.T @ styles + np.diag([0] + [20] * (styles.shape[1] - 1)), styles.T)
    basis, beards = np.float32(0), []
    chin = tuple(np.rint(mesh.reference[[57, 8]].mean(0)).astype(int))
    for chunk in np.array_split(faces, len(faces) // 256 + 1):
        textures = np.array([to_log(mesh.flatten(*corpus.face(i))) for i in chunk])
        basis = basis + solver[:, chunk].astype(np.float32) @ np.array(
            list(map(face_model.compact, textures))
        )
        beards.append(-textures[:, chin[1] - 5 : chin[1] + 5, chin[0] - 20 : chin[0] + 20].mean((1, 2, 3)))
    steps = np.maximum(np.abs(basis).max(1) / 32000, 5e-4)

    traits = np.c_[
        np.tile(attributes, (2, 1)), light[:, :3].mean(1), _residual(light, np.concatenate(beards))
    ]
    trait_axes = _regression(identity, traits)[1:]
    # Some kinds of people smile more in photos. That is no part of how their face rests.
    moment = code[:, [face_model.CODE.index(name) for name in ("lip gap", "happy", "surprise", "sad")]]
    return FaceModel(
        crop_size=corpus.size,
        code_names=CODE,
        template=template,
        identity_map=identity_map,
        code_map=code_map,
        shape_code_map=_regression(shapes, code),
        light_map=light_map,
        markings_map=markings_map,
        shape_map=_regression(shaping, shapes),
        shape_quirks=(quirk_axes * (quirks @ quirk_axes).std(0)).T,
        shape_covariance=np.cov(shapes.T),
        code_covariance=np.cov(code.T),
        resting_code=_regression(np.c_[identity, moment], code)[1 : 1 + identity.shape[1]],
        **_fold_maps(chins, identity, code, light),
        traits=trait_axes / np.linalg.norm(trait_axes, axis=0),
        texture_levels=np.rint(basis / steps[:, None]).astype(np.int16),
        texture_steps=steps.astype(np.float32),
    )


def _fold_maps(chins: Array, identity: Array, code: Array, light: Array) -> dict[str, Array]:
    yaw, gap = (code[:, face_model.CODE.index(name)] for name in ("yaw", "lip gap"))
    can_pout = (gap < -0.3) & (np.abs(yaw) < 1)
    chins, known = chins[can_pout], np.c_[identity, code, light][can_pout]
    axes = _main_axes(unexplained := _residual(known, chins), face_model.FOLDS_SIZE)
    spreads = (unexplained @ axes).std(0)
    offset, personal, momentary = np.split(
        _regression(known, chins @ axes / spreads), [1, 1 + identity.shape[1]]
    )
    return {
        "folds_map": np.vstack([-offset, axes / spreads, -momentary]),
        "resting_folds": personal,
        "fold_cues": (axes * spreads).T,
    }


def _emotion_directions(edges: Array, emotions: Array, identity: Array) -> Array:
    """Fisher's idea for directions: predict the emotion, and pay for what the identity predicts."""
    centred = edges - edges.mean(0)
    personal = centred - _residual(identity, centred)
    scatter = centred.T @ centred + 2 * personal.T @ personal
    ridge = 0.05 * np.trace(scatter) / len(scatter) * np.eye(len(scatter))
    return np.linalg.solve(scatter + ridge, centred.T @ emotions)


def _regression(inputs: Array, outputs: Array) -> Array:
    design = np.c_[np.ones(len(inputs)), inputs]
    return np.linalg.solve(design.T @ design + 1e-3 * np.eye(design.shape[1]), design.T @ outputs)


def _residual(inputs: Array, outputs: Array) -> Array:
    return np.asarray(outputs - apply_map(_regression(inputs, outputs), inputs))


def _main_axes(values: Array, count: int) -> Array:
    return np.asarray(np.linalg.eigh(np.cov(values.T)).eigenvectors[:, : -count - 1 : -1])


def _standardising(values: Array, directions: Array) -> Array:
    """The affine map that projects on `directions` and leaves mean 0 and deviation 1."""
    projected = values @ directions
    return np.asarray(np.vstack([-projected.mean(0), directions]) / projected.std(0))
