"""Training batches: each face drawn from its description, to be compared with a photo of it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces import geometry, recognizer
from mien.core.synthesis import canvas
from mien.core.synthesis.drawing import mask_for
from mien.core.synthesis.face_model import CODE, IDENTITY_SIZE, FaceModel, style
from mien.core.synthesis.stand_ins import StandIn, draw_stand_in, expression_of
from mien.train.learning.corpus import Corpus
from mien.train.learning.morph import morphed

PORTRAIT_SHARE, SUBSET_SHARE, SWAP_SHARE = 0.12, 0.08, 0.45


@dataclass(frozen=True)
class Batch:
    """Each field has a row for each face."""

    canvases: Array  # (size, size, CHANNELS) uint8
    styles: Array
    targets: Array  # (size, size, 3) uint8
    masks: Array  # (size, size, 1) uint8: 255 where the generator draws
    shapes: Array  # (68, 2): the target's landmarks
    from_chips: Array  # (2, 3): from the recogniser's chip to the crop


class Batches:
    """With `landmark_weights`, every face is drawn from those landmarks alone, as the thesis does.

    With `swaps`, some photos are first morphed into a stand-in, so that the surround tells nothing of the face.
    """

    def __init__(
        self, corpus: Corpus, model: FaceModel, landmark_weights: Array | None = None, swaps: bool = False
    ) -> None:
        self._corpus, self._model, self._landmark_weights = corpus, model, landmark_weights
        self._swap_share = SWAP_SHARE * swaps
        cues = [corpus.cues(model.reader, i) for i in range(2 * len(corpus))]
        self._identities = np.tile(model.identity(corpus.embeddings), (2, 1))
        self._markings = np.array(list(map(model.markings, cues, self._identities)))
        self._codes = np.array([model.code(c) for c in cues])
        self._lights = np.array([model.light(c) for c in cues])
        # Rare expressions and sharp, well-lit photos come up more often.
        telling = [i for i, name in enumerate(CODE) if name not in ("yaw", "pitch", "disgust")]
        rarity = np.sort(np.abs(self._codes[:, telling]))[:, -3:].mean(1)
        quality = np.exp(0.5 * self._lights[:, -1].clip(-3, 1) + 0.5 * self._lights[:, 0].clip(-4, -1))
        odds = rarity.clip(1, 3) ** 1.3 * quality
        self._odds = odds / odds.sum()

    def draw(self, size: int, rng: np.random.Generator) -> Batch:
        chosen = rng.choice(len(self._odds), size, p=self._odds)
        return self.of(chosen, rng, PORTRAIT_SHARE if self._landmark_weights is None else 0)

    def of(self, chosen: Array, rng: np.random.Generator, portrait_share: float = 0) -> Batch:
        examples = [self._example(index, rng, rng.random() < portrait_share) for index in chosen]
        return Batch(*map(np.stack, zip(*examples, strict=True)))

    def _example(self, index: int, rng: np.random.Generator, portrait: bool) -> tuple[Array, ...]:
        model, (target, true_shape) = self._model, self._corpus.face(index)
        person, code, light = (
            StandIn(self._identities[index], markings=self._markings[index]),
            self._codes[index],
            self._lights[index],
        )
        if rng.random() < self._swap_share:
            own = model.texture(style(person.identity, code, light, person.markings))
            stand_in, pinned = draw_stand_in(model, rng, person.identity, rng.uniform(0, 1)), np.zeros(68)
            code, shape = stand_in.wearing(model, expression_of(model, code, person.identity))
            described, mask = (
                style(stand_in.identity, code, light, stand_in.markings),
                mask_for(model, shape, code),
            )
            texture = model.texture(described)
            target, true_shape = morphed(model.mesh, target, (own, true_shape), (texture, shape), mask), shape
        else:
            shape, pinned = true_shape, self._pinned(rng)
            if pinned.any():
                shape = model.pinned(model.shape(person.identity, np.zeros(len(CODE))), shape, pinned)
                code, person = (
                    model.code_of_shape(shape),
                    replace(person, markings=person.markings * rng.integers(2)),
                )
            texture = model.texture(described := style(person.identity, code, light, person.markings))
            stranger = model.shape(
                rng.normal(size=IDENTITY_SIZE), code
            )  # so that the mask says little of the face
            mask = canvas.outline_mask(
                model.crop_size, shape, stranger, margin=int(rng.integers(4, canvas.MARGIN + 2))
            )
        if portrait:
            mask, opacity = np.full_like(mask, 255), canvas.portrait_opacity(model.crop_size, shape)
            target = cv2.blendLinear(target, np.full_like(target, canvas.GROUND), opacity, 1 - opacity)
        shown = canvas.compose(model.mesh, texture, shape, pinned, target, mask)
        return (
            shown,
            described,
            target,
            mask[..., None],
            true_shape,
            geometry.invert(recognizer.to_chip(true_shape)),
        )

    def _pinned(self, rng: np.random.Generator) -> Array:
        if self._landmark_weights is not None:
            return self._landmark_weights
        count = int(68 ** rng.uniform(0.35, 1.02)) if rng.random() < SUBSET_SHARE else 0
        return np.asarray(rng.permutation(68) < count, float)
