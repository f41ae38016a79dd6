"""Invented people. Each is a random point of the face model, never a copy of a training face."""

from dataclasses import dataclass, field

import numpy as np

from mien.core.base.arrays import Array, Points
from mien.core.synthesis.face_model import CODE, IDENTITY_SIZE, MARKINGS_SIZE, FaceModel

CANDIDATES = 64
PLANNED_DISTANCE = 0.72  # a drawn face ends about this far from the person, give or take 0.06
AGE, TONE, BEARD = 1, 2, 3  # columns of FaceModel.traits
# Gender, age and beard lean towards the person's, to suit the hair and body. The light carries the skin tone.
_TRAITS_KEPT, _TRAIT_MEANS, _TRAIT_SPREADS = np.array(
    [[0.9, 0.4, 0, 0.4], [0, -0.1, 0, -0.4], [0.3, 0.7, 1, 0.4]]
)
# These say most about the person, so they are read against the face's own rest.
_PERSONAL = ("brow", "upper lip", "lower lip", "lip to nose", "mouth width", "corner lift", "pitch")
_RELATIVE = np.array([any(part in name for part in _PERSONAL) for name in CODE])
_SMILE = ("yaw", "pitch", "lip gap", "happy")
_EMOTIONAL = (
    *_SMILE,
    "mouth width",
    "corner lift, right",
    "corner lift, left",
    "sad",
    "surprise",
    "angry",
    "fear",
)


@dataclass(frozen=True)
class StandIn:
    identity: Array
    quirks: Points = field(default_factory=lambda: np.zeros((68, 2)))  # what its shape has of its own
    markings: Array = field(default_factory=lambda: np.zeros(MARKINGS_SIZE))  # and its skin

    def wearing(self, model: FaceModel, expression: Array) -> tuple[Array, Points]:
        """The code and the shape of this person with that expression."""
        code = expression + _RELATIVE * (self.identity @ model.resting_code)
        return code, model.shape(self.identity, code) + self.quirks


def expression_of(model: FaceModel, code: Array, identity: Array) -> Array:
    """The code less what the person would show at rest, such as low brows or full lips."""
    return np.asarray(code - _RELATIVE * (identity @ model.resting_code))


def coarsened(model: FaceModel, expression: Array, privacy: float) -> Array:
    """The whole expression at 0, what its emotions imply at 0.5, and only the smile at 1."""
    steps = [
        expression,
        *(
            model.likeliest_code({name: expression[CODE.index(name)] for name in kept})
            for kept in (_EMOTIONAL, _SMILE)
        ),
    ]
    return np.asarray(np.clip(1 - np.abs(2 * privacy - np.arange(3)), 0, 1) @ steps)


def draw_stand_in(
    model: FaceModel, rng: np.random.Generator, suiting: Array | None = None, closely: float = 1
) -> StandIn:
    """A random person. Given `suiting`, one who suits that identity's hair and body but is unlike it.

    `closely` is how much of its perceived gender, age and beard is kept, from 1 down.
    """
    if suiting is None:
        identity = _with_traits(
            rng.normal(size=IDENTITY_SIZE), model.traits[:, [AGE, BEARD]], rng.normal([-0.4, -0.6], 0.5)
        )
    else:
        identity = _stranger_to(suiting, model, rng, max(closely, -1))
    quirks = rng.normal(size=len(model.shape_quirks)).clip(-2, 2) @ model.shape_quirks
    markings = rng.normal(size=len(model.upper_markings)).clip(-2, 2) @ model.upper_markings
    return StandIn(identity, 0.7 * quirks.reshape(68, 2), 0.7 * markings)


def _stranger_to(person: Array, model: FaceModel, rng: np.random.Generator, closely: float) -> Array:
    """The first candidate that is far enough. The farthest would point back at the person."""
    kept = (
        closely
        * np.linspace(1, 0, CANDIDATES)[:, None]
        * _TRAITS_KEPT
        * np.rint(person @ model.traits).clip(-2, 2)
    )
    traits = kept + rng.normal(_TRAIT_MEANS, _TRAIT_SPREADS, kept.shape)
    candidates = _with_traits(rng.normal(size=(CANDIDATES, IDENTITY_SIZE)), model.traits, traits)
    unit_lengths = 1 / np.linalg.norm(model.identity_map[1:], axis=0)  # in the recogniser's distances
    far = np.linalg.norm((candidates - person) * unit_lengths, axis=1) > PLANNED_DISTANCE
    return np.asarray(candidates[np.argmax(far * 1 + (candidates @ person < 0))])


def _with_traits(identity: Array, axes: Array, values: Array) -> Array:
    """The nearest identity that has these values along these axes."""
    gram = axes.T @ axes + 0.05 * np.eye(axes.shape[1])
    return np.asarray(identity + (values - identity @ axes) @ np.linalg.solve(gram, axes.T))
