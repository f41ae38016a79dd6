"""Training batches: each face drafted from its description, to be compared with a photo of it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.pools import parallel_map
from mien.core.faces import geometry, recognizer
from mien.core.faces.mesh import Mesh, landmarks_of
from mien.core.synthesis import canvas, drawing, shaping
from mien.core.synthesis.code import POSE, measure
from mien.core.synthesis.face_model import FaceModel
from mien.core.synthesis.reader import FaceState
from mien.core.synthesis.stand_ins import StandIn
from mien.train.learning.corpus import Corpus


class Batch(NamedTuple):
    """Each field has a row for each face."""

    canvases: Array  # (size, size, CHANNELS) uint8
    targets: Array  # (size, size, 3) uint8
    from_chips: Array  # (2, 3): from the recogniser's chip to the crop


class Batches:
    """With `landmark_weights`, every face is drafted from those landmarks alone, as the thesis does."""

    def __init__(self, corpus: Corpus, model: FaceModel, landmark_weights: Array | None = None) -> None:
        self._corpus, self._model, self._landmark_weights = corpus, model, landmark_weights
        self.described = list(parallel_map(self._describe, range(2 * len(corpus))))
        codes, lights = (
            np.array([vars(state)[name] for _, state in self.described]) for name in ("code", "light")
        )
        # Rare expressions and sharp, well-lit photos come up more often.
        rarity = np.sort(np.abs(codes[:, POSE:]))[:, -4:].mean(1)
        quality = np.exp(0.9 * lights[:, -1].clip(-3, 1.2) + 0.6 * lights[:, 0].clip(-4, -1))
        odds = rarity.clip(1.5, 3.5) * quality
        self._odds = odds / odds.sum()

    def draw(self, size: int, rng: np.random.Generator) -> Batch:
        return self.of(self.choose(size, rng), rng)

    def choose(self, size: int, rng: np.random.Generator) -> Array:
        return rng.choice(len(self._odds), size, p=self._odds)

    def of(self, chosen: Array, rng: np.random.Generator) -> Batch:
        return Batch(*map(np.stack, zip(*(self._example(index, rng) for index in chosen), strict=True)))

    def _describe(self, index: int) -> tuple[StandIn, FaceState]:
        model, (crop, mesh) = self._model, self._corpus.face(index)
        cues = model.reader.read(model.surface.flatten(crop, mesh), mesh)
        identity = model.identity(self._corpus.embeddings[index % len(self._corpus)])
        code, light = model.code(measure(mesh), cues), model.light(cues)
        return (
            StandIn(identity, np.zeros(3), model.markings(cues, identity, code, light)),
            FaceState(code, light, folds=model.folds(cues, code, light).clip(-4, 4)),
        )

    def _example(self, index: int, rng: np.random.Generator) -> Batch:
        model, (target, real), (person, state) = self._model, self._corpus.face(index), self.described[index]
        if self._landmark_weights is None:
            mesh, state = (
                real,
                replace(state, folds=state.folds * rng.uniform(0.5, 1)),
            )  # a lone photo gives only a part
        else:
            mesh, state = shaping.by_landmarks(
                model, person, state, landmarks_of(real), self._landmark_weights
            )
        return example_of(model, person, state, mesh, target, real, rng)


def example_of(
    model: FaceModel,
    person: StandIn,
    state: FaceState,
    mesh: Mesh,
    photo: Rgb,
    real: Mesh,
    rng: np.random.Generator,
) -> Batch:
    """One row: `person` on `mesh`, in the place of the face at `real`."""
    mask = canvas.face_mask(model.crop_size, mesh, real, margin=drawing.MARGIN + int(rng.integers(-1, 3)))
    shown = drawing.draft(model, person, state, mesh, model.surface.places(mesh, len(mask)), photo, mask)
    return Batch(shown, photo, geometry.invert(recognizer.to_chip(landmarks_of(mesh))))
