"""MMDA as an anonymizer: it edits a face's description, and the generator draws the result."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from core.anonymizers.base import CannotRedraw, Patch
from core.anonymizers.generative import ATTEMPTS, Generative, Reading, is_stranger
from core.arrays import Array, Points, Rgb
from core.attributes.edits import USUAL_INTENSITY, Edit
from core.attributes.mmda import MMDA
from core.attributes.models import POSE, vector_of
from core.choices import Cover
from core.faces.landmarks import Face
from core.models import DEFAULT_MODEL
from core.synthesis.face_model import CODE, IDENTITY_SIZE
from core.synthesis.painter import load_painter
from core.synthesis.stand_ins import StandIn, draw_stand_in, expression_of


@dataclass
class Alter:
    mmda: MMDA
    edit: Edit
    donor: StandIn | None = None  # whose residual everyone gets; by default, a new one for each face
    invents: bool = True

    def __post_init__(self) -> None:
        self._drawer = Generative(load_painter(DEFAULT_MODEL))
        self._model = self._drawer.painter.model

    @property
    def fingerprint(self) -> str:
        donor = self.donor and self.donor.identity.tolist()
        return f"{self._drawer.fingerprint} {hashlib.sha256(self.mmda.analysis_.tobytes()).hexdigest()} {self.edit} {donor}"

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, cover: Cover) -> Patch:
        to_crop, crop, real = self._drawer.read(image, face.landmarks)
        return Patch(*self.redraw(real, crop if cover is Cover.FACE else None, rng), to_crop)

    def redraw(self, real: Reading, surround: Rgb | None, rng: np.random.Generator) -> tuple[Rgb, Array]:
        for _ in range(ATTEMPTS):
            donor = (
                (self.donor or draw_stand_in(self._model, rng, real.identity, 0))
                if self.edit.identity
                else None
            )
            pixels, opacity, shape = self.draw(real, self.vector(real, donor), donor, surround)
            if (
                donor is None
                or self.donor
                or surround is None
                or is_stranger(real, surround, pixels, opacity, shape)
            ):
                return pixels, opacity
        raise CannotRedraw("every new identity tried still resembled the person")

    def vector(self, real: Reading, donor: StandIn | None) -> Array:
        """With a donor, only the modes' coefficients come from the real face."""
        own = self.mmda.altered(
            vector_of(self._model, real.identity, real.expression), self.edit.targets, self.edit.intensity
        )
        if donor is None:
            return own
        stranger = vector_of(
            self._model, donor.identity * self.edit.intensity / USUAL_INTENSITY, np.zeros(len(CODE))
        )
        return self.mmda.with_modes(stranger, self.mmda.transform(own)[: self.mmda.modal])

    def draw(
        self, real: Reading, vector: Array, donor: StandIn | None, surround: Rgb | None
    ) -> tuple[Rgb, Array, Points]:
        model = self._model
        identity, code = vector[:IDENTITY_SIZE], np.r_[real.expression[:POSE], vector[IDENTITY_SIZE:]]
        plain_shape = StandIn(real.identity, np.zeros((68, 2))).wearing(model, real.expression)[1]
        wanted = replace(real, expression=expression_of(model, code, identity))
        return self._drawer.draw(
            wanted, StandIn(identity, donor.quirks if donor else real.shape - plain_shape), surround
        )

    def semantic_face(self, mode: str, name: str) -> tuple[Rgb, Array]:
        """The average face, moved to one class."""
        vector = self.mmda.altered(self.mmda.mean_, {mode: name}, self.edit.intensity)
        stand_in = StandIn(vector[:IDENTITY_SIZE], np.zeros((68, 2)))
        expression = expression_of(
            self._model, np.r_[np.zeros(POSE), vector[IDENTITY_SIZE:]], stand_in.identity
        )
        nobody = Reading(self._model.template, vector, stand_in.identity, expression, np.zeros(7))
        return self._drawer.draw(nobody, stand_in, None)[:2]
