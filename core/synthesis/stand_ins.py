"""Invented people. Each is a random point of the face model, never a copy of a training face."""

from dataclasses import dataclass, field

import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces.mesh import VERTICES, Mesh
from mien.core.synthesis.code import MESH_CODE
from mien.core.synthesis.face_model import IDENTITY_SIZE, MARKINGS_SIZE, TRAITS, FaceModel
from mien.core.synthesis.reader import Traits

SPREAD = 0.8  # of real identities' spread; farther out, a linear model's faces are no longer people
# In place, the outline, the light and the expression already resemble the person. So much of the opposite cancels that.
COUNTERWEIGHT = 0.85
# For each of TRAITS: how far a stand-in leans towards the person, to suit the hair and body; its mean; its spread.
_KEPT, _MEANS, _SPREADS = np.array(
    [[0.8, 0.5, 0, 0.4, 0.4, 0], [0, -0.1, 0, 0, -0.3, -0.6], [0.3, 0.5, 0.3, 0.7, 0.4, 0.3]]
)
_OWN_MEANS, _OWN_SPREADS = np.array([[0, -0.4, 0, 0, -0.5, -0.6], [0.9, 0.5, 0.3, 0.8, 0.4, 0.3]])
_CHILD, _CHILD_RANGE = (
    TRAITS.index("child"),
    (1.4, 2.6),
)  # one adult in thirty is above the first, and half the children above the last
_CHILDHOOD = 3.5 * np.eye(len(TRAITS))[_CHILD]


@dataclass(frozen=True)
class StandIn:
    identity: Array
    quirks: Mesh = field(default_factory=lambda: np.zeros((VERTICES, 3)))  # what its form has of its own
    markings: Array = field(default_factory=lambda: np.zeros(MARKINGS_SIZE))  # and its skin
    bias: Array = field(
        default_factory=lambda: np.zeros(len(MESH_CODE))
    )  # what its looks add to every reading

    def trait(self, model: FaceModel, name: str) -> float:
        return float(self.identity @ model.traits[:, TRAITS.index(name)])


def draw_stand_in(model: FaceModel, rng: np.random.Generator, child: bool = False) -> StandIn:
    """A random person. The more such people differ, the less an expression links their portraits."""
    traits = rng.normal(_OWN_MEANS, _OWN_SPREADS) + child * _CHILDHOOD
    return _random(model, rng, np.zeros(IDENTITY_SIZE), traits, 1.25)


def draw_stranger(
    model: FaceModel,
    rng: np.random.Generator,
    person: Traits,
    failures: float = 0,
    suiting: float = 1,
    opposed: bool = True,
) -> StandIn:
    """One who suits the person's hair and body. After `failures` who resembled the person, they suit less and differ more."""
    closely = suiting - failures / 4
    own = np.rint(person.identity @ model.traits).clip(-2, 2) * _KEPT
    childhood = childlike(model, person.identity) * _CHILDHOOD * np.clip(1 + closely / 3, 0, 1)
    away = -COUNTERWEIGHT * opposed * min(1 + failures / 12, 1.5)
    traits = max(closely, -1) * own + childhood + rng.normal(_MEANS, _SPREADS)
    drawn = _random(model, rng, away * person.identity.clip(-2.5, 2.5), traits)
    build = (person.build.clip(-2, 2) @ model.motions).reshape(-1, 3)
    markings = drawn.markings + away * person.markings.clip(-1.3, 1.3)  # more gives white or bushy brows
    return StandIn(drawn.identity, drawn.quirks + away * build, markings)


def _random(
    model: FaceModel, rng: np.random.Generator, centre: Array, traits: Array, spread: float = 1
) -> StandIn:
    def normal(size: int) -> Array:
        return spread * rng.normal(size=size).clip(-2, 2)

    return StandIn(
        _with_traits(centre + SPREAD * normal(IDENTITY_SIZE), model.traits, traits),
        0.6 * (normal(len(model.quirks)) @ model.quirks).reshape(-1, 3),
        0.5 * normal(MARKINGS_SIZE),
    )


def childlike(model: FaceModel, identity: Array) -> float:
    """From 0 to 1."""
    return float(np.interp(identity @ model.traits[:, _CHILD], _CHILD_RANGE, (0, 1)))


def _with_traits(identity: Array, axes: Array, values: Array) -> Array:
    """The nearest identity that has these values along these axes."""
    gram = axes.T @ axes + 0.05 * np.eye(axes.shape[1])
    return np.asarray(identity + (values - identity @ axes) @ np.linalg.solve(gram, axes.T))
