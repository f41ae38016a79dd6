"""Training batches of strangers in the places of real faces, as anonymizing drafts them. No photo shows how they should look."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces import geometry
from mien.core.faces.measures import pose_of
from mien.core.faces.mesh import OVAL, frame_of, landmarks_of, to_chip
from mien.core.synthesis import shaping
from mien.core.synthesis.face_model import FaceModel
from mien.core.synthesis.reader import Traits, build_of
from mien.core.synthesis.stand_ins import draw_stranger
from mien.train.learning.batches import Batch, Batches, example_of
from mien.train.learning.corpus import Corpus


class Wanted(NamedTuple):
    """What should be read of each stranger."""

    meshes: Array
    codes: Array
    identities: Array
    from_frames: Array  # (2, 3): from the landmarker's chip to the crop


class Mixed(NamedTuple):
    own: Batch
    strangers: Batch  # their targets are only the surround
    wanted: Wanted

    @property
    def targets(self) -> Array:
        return self.own.targets


class MixedBatches:
    """A stranger for each real face."""

    def __init__(self, corpus: Corpus, model: FaceModel) -> None:
        self._corpus, self._model, self.own = corpus, model, Batches(corpus, model)

    def draw(self, size: int, rng: np.random.Generator) -> Mixed:
        examples, wanted = zip(*(self._stranger(i, rng) for i in self.own.choose(size, rng)), strict=True)
        return Mixed(
            self.own.draw(size, rng),
            Batch(*map(np.stack, zip(*examples, strict=True))),
            Wanted(*(np.array(field, np.float32) for field in zip(*wanted, strict=True))),
        )

    def _stranger(self, index: int, rng: np.random.Generator) -> tuple[Batch, Wanted]:
        model, (photo, real), (person, state) = (
            self._model,
            self._corpus.face(index),
            self.own.described[index],
        )
        build = build_of(model, real, person.identity, state.code)
        traits = Traits(np.zeros(0), person.identity, person.markings, build)
        stand_in = draw_stranger(model, rng, traits, failures=rng.exponential(0.5))
        state = replace(
            state, folds=state.folds * max(0, rng.uniform(-0.8, 0.8))
        )  # none, in most lone photos
        mesh = shaping.shaped(model, stand_in, state, pose_of(real), real[OVAL, :2])
        turn, centre, size = frame_of(landmarks_of(mesh))
        frame = to_chip(turn, centre + rng.normal(0, 3, 2), size * rng.normal(1, 0.03))
        return (
            example_of(model, stand_in, state, mesh, photo, real, rng),
            Wanted(mesh, state.code, stand_in.identity, geometry.invert(frame)),
        )
