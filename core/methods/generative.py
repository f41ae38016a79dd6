"""The default anonymizer, and the thesis's method on the same weights."""

from dataclasses import dataclass, replace

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.faces import geometry, recognizer
from mien.core.faces.landmarks import Face
from mien.core.faces.measures import pose_of
from mien.core.faces.mesh import OVAL, Mesh, landmarks_of, moved
from mien.core.methods.base import Anonymizer, CannotRedraw, FaceReplacer, Patch
from mien.core.methods.paste import paste
from mien.core.synthesis import drawing, heads, reader, shaping
from mien.core.synthesis.canvas import GROUND
from mien.core.synthesis.carrying import coarsened, unlinkable
from mien.core.synthesis.drawing import Drawn
from mien.core.synthesis.painter import Painter
from mien.core.synthesis.portraits import draw_portrait
from mien.core.synthesis.reader import FaceState, Reading
from mien.core.synthesis.stand_ins import StandIn, childlike, draw_stand_in, draw_stranger

STRANGER_DISTANCE = 0.62  # dlib takes faces nearer than 0.6 for one person
CLIP_MARGIN = 0.08  # a lasting stand-in is checked on one picture, and others can come about this much nearer
CHILD_ALLOWANCE = 0.15  # it puts different children so much nearer to each other than adults
ATTEMPTS = 16
VETTING = 1.0, 0.6, 0.4  # how far each look at a lasting stand-in corrects the ones before


@dataclass
class Generative(Anonymizer):
    """A stand-in wears the face's expression.

    With `landmark_weights` it wears those landmarks of the real face instead, where they are. That
    is the thesis's method. It is a subject of study, so its faces are not checked to be strangers,
    nor moved away from the person, which would give away more than the landmarks do.
    """

    painter: Painter
    landmark_weights: Array | None = None
    privacy: float = (
        0  # from 0 to 1: how much of the expression's detail, and of the person's traits, is given up
    )

    @property
    def fingerprint(self) -> str:
        weights = None if self.landmark_weights is None else self.landmark_weights.tolist()
        return f"{self.painter.fingerprint} {weights} {float(self.privacy)}"

    @property
    def patch_size(self) -> int:
        return heads.SIDE

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, in_place: bool) -> Patch:
        real = reader.read_face(self.painter.model, image, face)
        return _patch(real, self.choose_stand_in(real, in_place, rng)[1], in_place)

    def observe(self, image: Rgb, face: Face) -> Array:
        return reader.observe(self.painter.model, image, face)

    def for_person(self, image: Rgb, face: Face, rng: np.random.Generator, in_place: bool) -> FaceReplacer:
        model = self.painter.model
        first = reader.read_face(model, image, face)
        stand_in, _ = self.choose_stand_in(first, in_place, rng, CLIP_MARGIN)
        stand_in, traits = self._vetted(image, first, stand_in, in_place), first.traits

        def replacer(image: Rgb, face: Face, observed: Array | None) -> Patch:
            observed = self.observe(image, face) if observed is None else observed
            real = reader.read_again(model, image, face, traits, observed)
            return _patch(real, self.draw(real, stand_in, in_place), in_place)

        return replacer

    def choose_stand_in(
        self, real: Reading, in_place: bool, rng: np.random.Generator, margin: float = 0
    ) -> tuple[StandIn, Drawn]:
        """Draw stand-ins until one is a stranger to the person."""
        margin -= CHILD_ALLOWANCE * childlike(self.painter.model, real.traits.identity)
        for attempt in range(ATTEMPTS):
            stand_in = self.propose(real, rng, in_place, attempt)
            drawn = self.draw(real, stand_in, in_place)
            # A portrait that had to be unlike its source would tell something of the source.
            if not (in_place and self.needs_stranger()) or _is_stranger(real, drawn, margin):
                return stand_in, drawn
        raise CannotRedraw("every stand-in tried still resembled the person")

    def propose(self, real: Reading, rng: np.random.Generator, in_place: bool, attempt: int) -> StandIn:
        model = self.painter.model
        if in_place:
            return draw_stranger(model, rng, real.traits, attempt, 1 - self.privacy, self.needs_stranger())
        return draw_stand_in(model, rng, childlike(model, real.traits.identity) > 0.5)

    def needs_stranger(self) -> bool:
        return self.landmark_weights is None

    def draw(self, real: Reading, stand_in: StandIn, in_place: bool) -> Drawn:
        model = self.painter.model
        if self.landmark_weights is None:
            state = coarsened(model, real.state if in_place else unlinkable(model, real.state), self.privacy)
            return self.wearing(real if in_place else None, stand_in, state)
        mesh, state = shaping.by_landmarks(model, stand_in, real.state, real.shape, self.landmark_weights)
        return self._painted(real if in_place else None, stand_in, state, mesh)

    def wearing(self, place: Reading | None, stand_in: StandIn, state: FaceState) -> Drawn:
        """In the place of a real face, within its outline, or else as a portrait."""
        model = self.painter.model
        if place is None:
            mesh = shaping.shaped(model, stand_in, state, model.usual_pose(state.code))
        else:
            mesh = shaping.shaped(model, stand_in, state, pose_of(place.mesh), place.mesh[OVAL, :2])
        return self._painted(place, stand_in, state, mesh)

    def _vetted(self, image: Rgb, real: Reading, stand_in: StandIn, in_place: bool) -> StandIn:
        """With the bias that shows when it is drawn and read again, at the size at which it will be seen."""
        for weight in VETTING:
            drawn = self.draw(real, stand_in, in_place)
            if in_place:
                paste(picture := image.copy(), _patch(real, drawn, in_place))
                mesh = moved(geometry.invert(real.to_crop), drawn.mesh)
            else:
                picture, mesh = drawn.over(np.full_like(drawn.pixels, GROUND)), drawn.mesh
            seen = shaping.bias_of(self.painter.model, picture, mesh)
            stand_in = replace(stand_in, bias=stand_in.bias + weight * (seen - stand_in.bias))
        return stand_in

    def _painted(self, place: Reading | None, stand_in: StandIn, state: FaceState, mesh: Mesh) -> Drawn:
        if place is None:
            return draw_portrait(self.painter, stand_in, state, mesh)
        return drawing.draw(self.painter, stand_in, state, mesh, place.crop, place.mesh)


def _patch(real: Reading, drawn: Drawn, in_place: bool) -> Patch:
    """A portrait is drawn level and at one size, so it lies over the real head by their poses."""
    if in_place:
        return Patch(drawn.pixels, drawn.opacity, real.to_crop, real.state.unseen)
    source, target = (pose_of(mesh).handles for mesh in (real.mesh, drawn.mesh))
    to_patch = geometry.similarity(geometry.transform(geometry.invert(real.to_crop), source), target)
    return Patch(drawn.pixels, drawn.opacity, to_patch, real.state.unseen)


def _is_stranger(real: Reading, drawn: Drawn, margin: float) -> bool:
    shown = recognizer.embed(drawn.over(real.crop), landmarks_of(drawn.mesh))
    return bool(np.linalg.norm(shown - real.traits.embedding) > STRANGER_DISTANCE + margin)
