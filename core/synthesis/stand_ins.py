"""Invented people. Each is a random point of the face model, never a copy of a training face."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Points
from core.synthesis.face_model import CODE, IDENTITY_SIZE, FaceModel

CANDIDATES = 200
PLANNED_DISTANCE = 0.72  # a drawn face ends about this far from the person, give or take 0.06
TONE, BEARD = 2, 3  # columns of FaceModel.traits
# Pose and parted lips mean the same on every face. The rest is read against the face's own rest.
_RELATIVE = np.array([not name.startswith(("yaw", "pitch", "lip gap")) for name in CODE])


@dataclass(frozen=True)
class StandIn:
    identity: Array
    quirks: Points  # what its shape has of its own

    def wearing(self, model: FaceModel, expression: Array) -> tuple[Array, Points]:
        """The code and the shape of this person with that expression."""
        code = expression + _RELATIVE * (self.identity @ model.resting_code)
        return code, model.shape(self.identity, code) + self.quirks


def expression_of(model: FaceModel, code: Array, identity: Array) -> Array:
    """The code less what the person would show at rest, such as low brows or a wide mouth."""
    return np.asarray(code - _RELATIVE * (identity @ model.resting_code))


def draw_stand_in(
    model: FaceModel, rng: np.random.Generator, suiting: Array | None = None, closely: float = 1
) -> StandIn:
    """A random person. Given `suiting`, one who suits that identity's hair and body but is unlike it.

    `closely` is how much of its perceived gender, age, skin tone and beard is kept, from 1 down.
    """
    if suiting is None:
        identity = _with_traits(rng.normal(size=IDENTITY_SIZE), model.traits[:, [BEARD]], np.array([-0.3]))
    else:
        identity = _stranger_to(suiting, model, rng, max(closely, -1))
    quirks = rng.normal(size=len(model.shape_quirks)).clip(-2, 2) @ model.shape_quirks
    return StandIn(identity, 0.7 * quirks.reshape(68, 2))


def _stranger_to(person: Array, model: FaceModel, rng: np.random.Generator, closely: float) -> Array:
    """The first candidate that is far enough. The farthest would point back at the person."""
    traits = closely * np.rint(person @ model.traits).clip(-2, 2) * np.linspace(0.8, 0.3, CANDIDATES)[:, None]
    candidates = _with_traits(rng.normal(size=(CANDIDATES, IDENTITY_SIZE)), model.traits, traits)
    unit_lengths = 1 / np.linalg.norm(model.identity_map[1:], axis=0)  # in the recogniser's distances
    far = np.linalg.norm((candidates - person) * unit_lengths, axis=1) > PLANNED_DISTANCE
    return np.asarray(candidates[np.argmax(far * 1 + (candidates @ person < 0))])


def _with_traits(identity: Array, axes: Array, values: Array) -> Array:
    """The nearest identity that has these values along these axes."""
    gram = axes.T @ axes + 0.05 * np.eye(axes.shape[1])
    return np.asarray(identity + (values - identity @ axes) @ np.linalg.solve(gram, axes.T))
