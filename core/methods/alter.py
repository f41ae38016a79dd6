"""MMDA as an anonymizer: it edits a face's description, and the generator draws the result."""

import hashlib
from dataclasses import replace

import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces.measures import pose_of
from mien.core.methods.attribute_edits import USUAL_INTENSITY, Edit
from mien.core.methods.attribute_models import vector_of
from mien.core.methods.generative import Generative
from mien.core.methods.mmda import MMDA
from mien.core.synthesis.code import CODE, POSE
from mien.core.synthesis.cues import LIGHT
from mien.core.synthesis.drawing import Drawn
from mien.core.synthesis.face_model import IDENTITY_SIZE
from mien.core.synthesis.painter import load_painter
from mien.core.synthesis.reader import FaceState, Reading
from mien.core.synthesis.stand_ins import StandIn, draw_stranger

SHOWN_SHARE = 0.6  # of a change of identity, by dlib's recogniser: hair, outline and skin pattern stay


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
        model, identity = self.painter.model, real.traits.identity
        if self.edit.identity:
            return self.donor or draw_stranger(model, rng, real.traits, attempt)
        quirks = pose_of(real.mesh).form(real.mesh) - model.form(identity, real.state.code)
        return StandIn(identity, quirks, real.traits.markings)

    def needs_stranger(self) -> bool:
        return self.edit.identity and self.donor is None

    def draw(self, real: Reading, stand_in: StandIn, in_place: bool) -> Drawn:
        vector = self.vector(real, stand_in if self.edit.identity else None)
        return self._draw_vector(vector, real.state, stand_in, real if in_place else None)

    def vector(self, real: Reading, donor: StandIn | None) -> Array:
        """With a donor, the modes' coefficients come from the real face. So does the expression, unless people share the donor."""
        unedited = vector_of(real.traits.identity, real.state.code)
        change = self.mmda.altered(unedited, self.edit.targets, self.edit.intensity) - unedited
        change[:IDENTITY_SIZE] /= SHOWN_SHARE
        own = unedited + change
        if donor is None:
            return own
        identity = donor.identity * self.edit.intensity / USUAL_INTENSITY
        stranger = vector_of(identity, np.zeros(len(CODE)) if self.donor else real.state.code)
        return self.mmda.with_modes(stranger, self.mmda.transform(own)[: self.mmda.modal])

    def semantic_face(self, mode: str, name: str) -> Drawn:
        """The average face, moved to one class."""
        vector = self.mmda.altered(self.mmda.mean_, {mode: name}, self.edit.intensity)
        at_rest = FaceState(np.zeros(len(CODE)), np.zeros(len(LIGHT)))
        return self._draw_vector(vector, at_rest, StandIn(vector[:IDENTITY_SIZE]), None)

    def _draw_vector(self, vector: Array, state: FaceState, wearer: StandIn, place: Reading | None) -> Drawn:
        """Without motion and folds: no edit could reach them."""
        wanted = FaceState(
            np.r_[state.code[:POSE], vector[IDENTITY_SIZE:]], state.light, state.haze, unseen=state.unseen
        )
        return self.wearing(place, replace(wearer, identity=vector[:IDENTITY_SIZE]), wanted)
