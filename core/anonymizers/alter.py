"""MMDA as an anonymizer: it edits a face's description, and the generator draws the result."""

import hashlib
from dataclasses import replace

import numpy as np

from core.anonymizers.generative import Drawn, Generative, Reading
from core.arrays import Array, Rgb
from core.attributes.edits import USUAL_INTENSITY, Edit
from core.attributes.mmda import MMDA
from core.attributes.models import POSE, vector_of
from core.synthesis.face_model import CODE, IDENTITY_SIZE, LIGHT_SIZE
from core.synthesis.painter import load_painter
from core.synthesis.stand_ins import StandIn, draw_stand_in, expression_of


class Alter(Generative):
    def __init__(self, mmda: MMDA, edit: Edit, donor: StandIn | None = None) -> None:
        """Everyone gets the residual of `donor`. By default, a new identity is drawn for each face."""
        super().__init__(load_painter())
        self.mmda, self.edit, self.donor = mmda, edit, donor

    @property
    def fingerprint(self) -> str:
        donor, analysis = (
            self.donor and self.donor.identity.tolist(),
            hashlib.sha256(self.mmda.analysis_.tobytes()),
        )
        return f"{super().fingerprint} {analysis.hexdigest()} {self.edit} {donor}"

    def propose(self, real: Reading, rng: np.random.Generator, in_place: bool, attempt: int) -> StandIn:
        if self.edit.identity:
            return self.donor or draw_stand_in(self.painter.model, rng, real.identity, 0)
        plain_shape = StandIn(real.identity).wearing(self.painter.model, real.expression)[1]
        return StandIn(real.identity, real.shape - plain_shape, real.looks)

    def needs_stranger(self) -> bool:
        return self.edit.identity and self.donor is None

    def draw(self, real: Reading, stand_in: StandIn, surround: Rgb | None) -> Drawn:
        vector = self.vector(real, stand_in if self.edit.identity else None)
        return self._draw_vector(vector, real, stand_in, surround)

    def vector(self, real: Reading, donor: StandIn | None) -> Array:
        """With a donor, only the modes' coefficients come from the real face."""
        model = self.painter.model
        own = self.mmda.altered(
            vector_of(model, real.identity, real.expression), self.edit.targets, self.edit.intensity
        )
        if donor is None:
            return own
        stranger = vector_of(
            model, donor.identity * self.edit.intensity / USUAL_INTENSITY, np.zeros(len(CODE))
        )
        return self.mmda.with_modes(stranger, self.mmda.transform(own)[: self.mmda.modal])

    def semantic_face(self, mode: str, name: str) -> Drawn:
        """The average face, moved to one class."""
        vector, plain = (
            self.mmda.altered(self.mmda.mean_, {mode: name}, self.edit.intensity),
            StandIn(np.zeros(IDENTITY_SIZE)),
        )
        nobody = Reading(
            self.painter.model.template,
            vector,
            plain.identity,
            plain.looks,
            np.zeros(len(CODE)),
            np.zeros(LIGHT_SIZE),
        )
        return self._draw_vector(vector, nobody, plain, None)

    def _draw_vector(self, vector: Array, real: Reading, wearer: StandIn, surround: Rgb | None) -> Drawn:
        identity, code = vector[:IDENTITY_SIZE], np.r_[real.expression[:POSE], vector[IDENTITY_SIZE:]]
        expression = expression_of(self.painter.model, code, identity)
        wanted = replace(real, expression=expression, folds=0 * real.folds)  # no edit could reach them
        return super().draw(wanted, replace(wearer, identity=identity), surround)
