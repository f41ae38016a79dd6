"""Training batches: each face drawn from its own description, to be compared with its photo."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array
from core.faces import geometry, recognizer
from core.synthesis import canvas
from core.synthesis.face_model import CODE, IDENTITY_SIZE, FaceModel, style
from core.synthesis.mesh import CROP
from train.corpus import Corpus

PORTRAIT_SHARE = 0.12
SUBSET_SHARE = 0.08


@dataclass(frozen=True)
class Batch:
    canvases: Array  # (n, CROP, CROP, CHANNELS) uint8
    styles: Array
    targets: Array  # (n, CROP, CROP, 3) uint8
    masks: Array  # (n, CROP, CROP, 1) uint8: 255 where the generator draws
    shapes: Array  # (n, 68, 2): the photos' own landmarks
    from_chips: Array  # (n, 2, 3): from the recogniser's chip to the crop


class Batches:
    """With `landmark_weights`, every face is drawn from those landmarks alone, as the thesis does."""

    def __init__(self, corpus: Corpus, model: FaceModel, landmark_weights: Array | None = None) -> None:
        self._corpus, self._model, self._landmark_weights = corpus, model, landmark_weights
        cues = [model.reader.read(*corpus.face(i)) for i in range(2 * len(corpus))]
        self._identities = np.tile(model.identity(corpus.embeddings), (2, 1))
        self._codes = np.array([model.code(c) for c in cues])
        self._lights = np.array([model.light(c) for c in cues])
        # Rare expressions and sharp, well-lit photos come up more often.
        telling = [i for i, name in enumerate(CODE) if name not in ("yaw", "pitch", "disgust")]
        rarity = np.sort(np.abs(self._codes[:, telling]))[:, -3:].mean(1)
        quality = np.exp(0.5 * self._lights[:, -1].clip(-3, 1) + 0.5 * self._lights[:, 0].clip(-4, -1))
        odds = rarity.clip(1, 3) ** 1.3 * quality
        self._odds = odds / odds.sum()

    def draw(self, size: int, rng: np.random.Generator) -> Batch:
        return self.of(
            rng.choice(len(self._odds), size, p=self._odds),
            rng,
            PORTRAIT_SHARE if self._landmark_weights is None else 0,
        )

    def of(self, chosen: Array, rng: np.random.Generator, portrait_share: float = 0) -> Batch:
        pinned = np.array([self._pinned(rng) for _ in chosen])
        codes = self._codes[chosen].copy()
        true_shapes = np.array([self._corpus.face(i)[1] for i in chosen])
        shapes = true_shapes.copy()
        for row in np.flatnonzero(pinned.any(1)):
            resting = self._model.shape(self._identities[chosen[row]], np.zeros(len(CODE)))
            shapes[row] = self._model.pinned(resting, shapes[row], pinned[row])
            codes[row] = self._model.code_of_shape(shapes[row])
        styles = style(self._identities[chosen], codes, self._lights[chosen])
        rows = zip(
            chosen,
            self._model.texture(styles),
            shapes,
            pinned,
            codes,
            rng.random(len(chosen)) < portrait_share,
            strict=True,
        )
        canvases, targets, masks, from_chips = zip(*(self._example(rng, *row) for row in rows), strict=True)
        return Batch(
            np.stack(canvases),
            styles,
            np.stack(targets),
            np.stack(masks)[..., None],
            true_shapes,
            np.stack(from_chips),
        )

    def _pinned(self, rng: np.random.Generator) -> Array:
        if self._landmark_weights is not None:
            return self._landmark_weights
        count = int(68 ** rng.uniform(0.35, 1.02)) if rng.random() < SUBSET_SHARE else 0
        return np.asarray(rng.permutation(68) < count, float)

    def _example(
        self,
        rng: np.random.Generator,
        index: int,
        texture: Array,
        shape: Array,
        pinned: Array,
        code: Array,
        portrait: bool,
    ) -> tuple[Array, Array, Array, Array]:
        target, true_shape = self._corpus.face(index)
        if portrait:
            mask, opacity = np.full((CROP, CROP), 255, np.uint8), canvas.portrait_opacity(shape)
            target = cv2.blendLinear(target, np.full_like(target, canvas.GROUND), opacity, 1 - opacity)
        else:  # a stranger's outline too, so that the mask says little about the face
            stranger = self._model.shape(rng.normal(size=IDENTITY_SIZE), code)
            mask = canvas.outline_mask(shape, stranger, margin=int(rng.integers(2, canvas.MARGIN + 2)))
        drawn = canvas.compose(self._model.mesh, texture, shape, pinned, target, mask)
        return drawn, target, mask, geometry.invert(recognizer.to_chip(true_shape))
