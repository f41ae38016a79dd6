"""Training batches for the thesis's GAN: photos, the box to fill in each, and the landmarks given."""

from typing import NamedTuple

import cv2
import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces.mesh import landmarks_of
from mien.core.methods.deep_privacy import face_box, pose_of
from mien.train.learning.corpus import Corpus

_PARTS = np.repeat(np.arange(5), (17, 10, 9, 12, 20))  # jaw, brows, nose, eyes, mouth
GREY_SHARE = 0.25  # many emotion sets have no colour


class Holes(NamedTuple):
    """Each field has a row for each face."""

    targets: Array  # (size, size, 3) uint8
    boxes: Array  # (size, size, 1) uint8: 255 where the generator draws
    poses: Array  # (68, 3)


class HoleBatches:
    """Without `landmark_weights`, each face gets a landmark set of its own, so that the model serves any."""

    def __init__(self, corpus: Corpus, landmark_weights: Array | None) -> None:
        self._corpus, self._landmark_weights = corpus, landmark_weights
        shapes = np.array([landmarks_of(corpus.face(i)[1]) for i in range(2 * len(corpus))])
        odds = _rarity(shapes).clip(2, 24)
        self._odds = odds / odds.sum()

    def draw(self, size: int, rng: np.random.Generator) -> Holes:
        return self.of(rng.choice(len(self._odds), size, p=self._odds), rng)

    def of(self, chosen: Array, rng: np.random.Generator) -> Holes:
        return Holes(*map(np.stack, zip(*(self._example(index, rng) for index in chosen), strict=True)))

    def _example(self, index: int, rng: np.random.Generator) -> tuple[Array, ...]:
        (target, mesh), weights = self._corpus.face(index), self._landmark_weights
        if weights is None:
            weights = _some_landmarks(rng)
            if rng.random() < GREY_SHARE:
                target = cv2.cvtColor(cv2.cvtColor(target, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        shape = landmarks_of(mesh)
        return target, face_box(shape, len(target))[..., None], pose_of(shape, weights, len(target))


def _rarity(shapes: Array) -> Array:
    """The squared Mahalanobis distance of each expression from the usual one. Photos seldom show a gape or a pout."""
    x, y = shapes.T
    signs = np.c_[
        y[66] - y[62],  # lips parted
        (x[54] - x[48]) / (x[45] - x[36]),  # mouth wide
        y[[48, 54]].mean(0) - y[62],  # corners down
        y[36:48].mean(0) - y[17:27].mean(0),  # brows up
    ]
    signs -= signs.mean(0)
    return np.asarray((signs @ np.linalg.pinv(np.cov(signs.T)) * signs).sum(1))


def _some_landmarks(rng: np.random.Generator) -> Array:
    """All 68 for a third of the faces. For the rest, each part is given whole, in part or not at all."""
    shares = np.ones(5) if rng.random() < 1 / 3 else rng.uniform(-0.3, 1.3, 5)
    return np.asarray(rng.random(68) < shares[_PARTS], float)
