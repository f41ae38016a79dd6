"""The default anonymizer, and the thesis's method on the same weights."""

from dataclasses import dataclass, replace

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.faces import recognizer
from mien.core.faces.landmarks import Face
from mien.core.methods.base import Anonymizer, CannotRedraw, FaceReplacer, Patch
from mien.core.synthesis import drawing, reader
from mien.core.synthesis.drawing import Drawn
from mien.core.synthesis.painter import Painter
from mien.core.synthesis.reader import Reading
from mien.core.synthesis.stand_ins import StandIn, coarsened, draw_stand_in

STRANGER_DISTANCE = 0.62  # dlib takes faces nearer than 0.6 for one person
CLIP_MARGIN = 0.08  # a lasting stand-in is checked on one picture, and others can come about this much nearer
ATTEMPTS = 16


@dataclass
class Generative(Anonymizer):
    """A stand-in wears the face's expression code.

    With `landmark_weights` it wears those landmarks of the real face instead, where they are. That
    is the thesis's method. It is a subject of study, so its faces are not checked to be strangers.
    """

    painter: Painter
    landmark_weights: Array | None = None
    privacy: float = 0  # from 0 to 1: how much of the code's detail, and of the person's traits, is given up

    @property
    def fingerprint(self) -> str:
        weights = None if self.landmark_weights is None else self.landmark_weights.tolist()
        return f"{self.painter.fingerprint} {weights} {float(self.privacy)}"

    @property
    def patch_size(self) -> int:
        return self.painter.model.crop_size

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, in_place: bool) -> Patch:
        real = reader.read_face(self.painter.model, image, face)
        _, drawn = self.choose_stand_in(real, in_place, rng)
        return Patch(drawn.pixels, drawn.opacity, real.to_crop)

    def observe(self, image: Rgb, face: Face) -> Array:
        return reader.observe(self.painter.model, image, face)

    def for_person(self, image: Rgb, face: Face, rng: np.random.Generator, in_place: bool) -> FaceReplacer:
        model = self.painter.model
        first = reader.read_face(model, image, face)
        stand_in, traits = self.choose_stand_in(first, in_place, rng, CLIP_MARGIN)[0], first.traits

        def replacer(image: Rgb, face: Face, observed: Array | None) -> Patch:
            observed = self.observe(image, face) if observed is None else observed
            real = reader.read_again(model, image, face, traits, observed)
            drawn = self.draw(real, stand_in, in_place)
            return Patch(drawn.pixels, drawn.opacity, real.to_crop)

        return replacer

    def choose_stand_in(
        self, real: Reading, in_place: bool, rng: np.random.Generator, margin: float = 0
    ) -> tuple[StandIn, Drawn]:
        """Draw stand-ins until one is a stranger to the person."""
        for attempt in range(ATTEMPTS):
            stand_in = self.propose(real, rng, in_place, attempt)
            drawn = self.draw(real, stand_in, in_place)
            # A portrait that had to be unlike its source would tell something of the source.
            if not (in_place and self.needs_stranger()) or _is_stranger(real, drawn, margin):
                return stand_in, drawn
        raise CannotRedraw("every stand-in tried still resembled the person")

    def propose(self, real: Reading, rng: np.random.Generator, in_place: bool, attempt: int) -> StandIn:
        suiting = real.traits.identity if in_place else None
        return draw_stand_in(self.painter.model, rng, suiting, 1 - self.privacy - attempt / 4)

    def needs_stranger(self) -> bool:
        return self.landmark_weights is None

    def draw(self, real: Reading, stand_in: StandIn, in_place: bool) -> Drawn:
        pins = None if self.landmark_weights is None else (real.shape, self.landmark_weights)
        state = replace(
            real.state,
            expression=coarsened(self.painter.model, real.state.expression, self.privacy),
            folds=real.state.folds * (0 if pins else max(0, 1 - 2 * self.privacy)),
        )
        return drawing.draw(self.painter, stand_in, state, real.crop if in_place else None, pins)


def _is_stranger(real: Reading, drawn: Drawn, margin: float) -> bool:
    shown = recognizer.embed(drawn.over(real.crop), drawn.shape)
    return bool(np.linalg.norm(shown - real.traits.embedding) > STRANGER_DISTANCE + margin)
