"""The default anonymizer, and the thesis's method on the same weights."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from core.anonymizers.base import Anonymizer, CannotRedraw, Patch, Role
from core.arrays import Affine, Array, Points, Rgb
from core.choices import Cover
from core.faces import geometry, recognizer
from core.faces.landmarks import Face
from core.synthesis import canvas, grading
from core.synthesis.cues import Cues
from core.synthesis.face_model import CODE, FOLDS_SIZE, IDENTITY_SIZE, FaceModel, style
from core.synthesis.folds import folds_of, with_folds
from core.synthesis.mesh import CROP
from core.synthesis.painter import Painter
from core.synthesis.stand_ins import TONE, StandIn, coarsened, draw_stand_in, expression_of

STRANGER_DISTANCE = 0.62  # dlib takes faces nearer than 0.6 for one person
ROLE_MARGIN = 0.08  # a role is checked on one frame, and others can come about this much nearer
ATTEMPTS = 16
_LIGHT_RANGE = np.array([[-6, -6, -6, -2, -2, -2, -1], [6, 6, 6, 2, 2, 2, 1.5]])
STUDIO_LIGHT = np.array([0.5, 0.55, 0.55, 0, 0, 0.3, 1.0])


@dataclass(frozen=True)
class Reading:
    """What is measured of the real face. Of this, the new face gets only expression, light and folds."""

    shape: Points
    embedding: Array
    identity: Array
    looks: Array
    expression: Array
    light: Array
    haze: float = 0
    folds: Array = field(default_factory=lambda: np.zeros(FOLDS_SIZE))


class Drawn(NamedTuple):
    pixels: Rgb
    opacity: Array
    shape: Points

    def over(self, ground: Rgb) -> Rgb:
        return cv2.blendLinear(self.pixels, ground, self.opacity, 1 - self.opacity)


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

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, cover: Cover) -> Patch:
        to_crop, crop, real = self.read(image, face)
        _, drawn = self.audition(real, crop if cover is Cover.FACE else None, rng)
        return Patch(drawn.pixels, drawn.opacity, to_crop)

    def observe(self, image: Rgb, face: Face) -> Array:
        _, crop, shape = geometry.aligned(image, face.landmarks, self.painter.model.template, CROP)
        return self._observed(*self._cues(crop, shape, face))

    def cast(self, image: Rgb, face: Face, rng: np.random.Generator, cover: Cover) -> Role:
        _, crop, person = self.read(image, face)
        stand_in, _ = self.audition(person, crop if cover is Cover.FACE else None, rng, ROLE_MARGIN)

        def role(image: Rgb, face: Face, observed: Array) -> Patch:
            to_crop, crop, shape = geometry.aligned(image, face.landmarks, self.painter.model.template, CROP)
            real = self._reading(shape, person.embedding, person.looks, observed)
            drawn = self.draw(real, stand_in, crop if cover is Cover.FACE else None)
            return Patch(drawn.pixels, drawn.opacity, to_crop)

        return role

    def read(self, image: Rgb, face: Face) -> tuple[Affine, Rgb, Reading]:
        """The face's alignment, its aligned crop, and what is measured of it."""
        model = self.painter.model
        to_crop, crop, shape = geometry.aligned(image, face.landmarks, model.template, CROP)
        (cues, haze), embedding = self._cues(crop, shape, face), recognizer.embed(crop, shape)
        looks = model.looks(cues, model.identity(embedding))
        return to_crop, crop, self._reading(shape, embedding, looks, self._observed(cues, haze))

    def audition(
        self, real: Reading, surround: Rgb | None, rng: np.random.Generator, margin: float = 0
    ) -> tuple[StandIn, Drawn]:
        """Draw stand-ins until one is a stranger to the person."""
        for attempt in range(ATTEMPTS):
            stand_in = self.propose(real, rng, surround is not None, attempt)
            drawn = self.draw(real, stand_in, surround)
            # A portrait that had to be unlike its source would tell something of the source.
            if surround is None or not self.needs_stranger() or _is_stranger(real, surround, drawn, margin):
                return stand_in, drawn
        raise CannotRedraw("every stand-in tried still resembled the person")

    def propose(self, real: Reading, rng: np.random.Generator, in_place: bool, attempt: int) -> StandIn:
        suiting = real.identity if in_place else None
        return draw_stand_in(self.painter.model, rng, suiting, 1 - self.privacy - attempt / 4)

    def needs_stranger(self) -> bool:
        return self.landmark_weights is None

    def draw(self, real: Reading, stand_in: StandIn, surround: Rgb | None) -> Drawn:
        """Without a surround, as a portrait."""
        model, pinned = self.painter.model, self.landmark_weights
        if pinned is None:
            code, shape = stand_in.wearing(model, real.expression)
        else:
            shape = model.pinned(stand_in.wearing(model, np.zeros(len(CODE)))[1], real.shape, pinned)
            code = model.code_of_shape(shape)
        if surround is None:
            described = style(stand_in.identity, code, portrait_light(model, stand_in), stand_in.looks)
            pixels = with_folds(model, self.painter.portray(described, shape, pinned), shape, real.folds)
            return Drawn(pixels, canvas.portrait_opacity(shape), shape)
        described = style(stand_in.identity, code, real.light.clip(*_LIGHT_RANGE), stand_in.looks)
        mask = mask_for(model, shape, code)
        pixels = self.painter.paint(described, shape, mask, grading.cleared(surround, real.haze), pinned)
        pixels = grading.graded(with_folds(model, pixels, shape, real.folds), real.haze, surround)
        return Drawn(pixels, _feathered(mask), shape)

    def _cues(self, crop: Rgb, shape: Points, face: Face) -> tuple[Cues, float]:
        haze = grading.haze_of(crop)
        return self.painter.model.reader.read(grading.cleared(crop, haze), shape, face.gaze), haze

    def _observed(self, cues: Cues, haze: float) -> Array:
        """All that changes from one frame to the next, in standard deviations."""
        model = self.painter.model
        code, light = model.code(cues), model.light(cues)
        return np.r_[code, model.folds(cues, code, light), light, haze / grading.HAZE_DEVIATION]

    def _reading(self, shape: Points, embedding: Array, looks: Array, observed: Array) -> Reading:
        model = self.painter.model
        identity = model.identity(embedding)
        code, folds, light, haze = np.split(observed, [len(CODE), len(CODE) + FOLDS_SIZE, -1])
        expression = coarsened(model, expression_of(model, code, identity), self.privacy)
        kept = max(0, 1 - 2 * self.privacy) if self.landmark_weights is None else 0
        folds = kept * folds_of(model, folds, identity, code)
        haze = haze * grading.HAZE_DEVIATION
        return Reading(shape, embedding, identity, looks, expression, light, haze.item(), folds)


def mask_for(model: FaceModel, shape: Points, code: Array) -> Array:
    """Over the stand-in and the average face in that pose, so that its outline follows nobody's."""
    return canvas.outline_mask(shape, model.shape(np.zeros(IDENTITY_SIZE), code), margin=canvas.MARGIN)


def _is_stranger(real: Reading, surround: Rgb, drawn: Drawn, margin: float) -> bool:
    shown = recognizer.embed(drawn.over(surround), drawn.shape)
    return bool(np.linalg.norm(shown - real.embedding) > STRANGER_DISTANCE + margin)


def portrait_light(model: FaceModel, stand_in: StandIn) -> Array:
    """Even and sharp, in the stand-in's own skin tone."""
    return np.asarray(
        STUDIO_LIGHT
        + np.clip(0.45 * (stand_in.identity @ model.traits[:, TONE]), -1.1, 0.25) * (np.arange(7) < 3)
    )


def _feathered(mask: Array) -> Array:
    """Fades inwards, so that only pixels which the generator drew are used."""
    depth = cv2.distanceTransform(np.pad(mask[1:-1, 1:-1], 1), cv2.DIST_L2, 3)
    return np.asarray(np.clip(cv2.GaussianBlur(depth, (3, 3), 0) / 5 - 0.15, 0, 1) * (mask > 0))
