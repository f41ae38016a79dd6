"""MMDA as an anonymizer: it edits a face's description, and the generator draws the result."""

import hashlib
from dataclasses import replace

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.methods.attribute_edits import USUAL_INTENSITY, Edit
from mien.core.methods.attribute_models import POSE, vector_of
from mien.core.methods.generative import Generative
from mien.core.methods.mmda import MMDA
from mien.core.synthesis import drawing
from mien.core.synthesis.drawing import Drawn
from mien.core.synthesis.face_model import CODE, IDENTITY_SIZE
from mien.core.synthesis.painter import load_painter
from mien.core.synthesis.reader import FaceState, Reading
from mien.core.synthesis.stand_ins import StandIn, draw_stand_in, expression_of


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
        identity = real.traits.identity
        if self.edit.identity:
            return self.donor or draw_stand_in(self.painter.model, rng, identity, 0)
        plain_shape = StandIn(identity).wearing(self.painter.model, real.state.expression)[1]
        return StandIn(identity, real.shape - plain_shape, real.traits.markings)

    def needs_stranger(self) -> bool:
        return self.edit.identity and self.donor is None

    def draw(self, real: Reading, stand_in: StandIn, in_place: bool) -> Drawn:
        vector = self.vector(real, stand_in if self.edit.identity else None)
        return self._draw_vector(vector, real.state, stand_in, real.crop if in_place else None)

    def vector(self, real: Reading, donor: StandIn | None) -> Array:
        """With a donor, only the modes' coefficients come from the real face."""
        model = self.painter.model
        own = self.mmda.altered(
            vector_of(model, real.traits.identity, real.state.expression),
            self.edit.targets,
            self.edit.intensity,
        )
        if donor is None:
            return own
        stranger = vector_of(
            model, donor.identity * self.edit.intensity / USUAL_INTENSITY, np.zeros(len(CODE))
        )
        return self.mmda.with_modes(stranger, self.mmda.transform(own)[: self.mmda.modal])

    def semantic_face(self, mode: str, name: str) -> Drawn:
        """The average face, moved to one class."""
        vector = self.mmda.altered(self.mmda.mean_, {mode: name}, self.edit.intensity)
        at_rest = FaceState(np.zeros(len(CODE)), drawing.STUDIO_LIGHT)
        return self._draw_vector(vector, at_rest, StandIn(vector[:IDENTITY_SIZE]), None)

    def _draw_vector(self, vector: Array, state: FaceState, wearer: StandIn, surround: Rgb | None) -> Drawn:
        identity, code = vector[:IDENTITY_SIZE], np.r_[state.expression[:POSE], vector[IDENTITY_SIZE:]]
        expression = expression_of(self.painter.model, code, identity)
        wanted = FaceState(expression, state.light, state.haze)  # without folds: no edit could reach them
        return drawing.draw(self.painter, replace(wearer, identity=identity), wanted, surround)
