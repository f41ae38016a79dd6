"""The default anonymizer, and the thesis's method on the same weights."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.anonymizers.base import CannotRedraw, Patch
from core.arrays import Affine, Array, Points, Rgb
from core.choices import Cover
from core.faces import geometry, recognizer
from core.faces.landmarks import Face
from core.synthesis import canvas
from core.synthesis.face_model import CODE, IDENTITY_SIZE, FaceModel, style
from core.synthesis.mesh import CROP
from core.synthesis.painter import Painter
from core.synthesis.stand_ins import TONE, StandIn, coarsened, draw_stand_in, expression_of

STRANGER_DISTANCE = 0.62  # dlib takes faces nearer than 0.6 for one person
ATTEMPTS = 16
STUDIO_LIGHT = np.array([0.5, 0.55, 0.55, 0, 0, 0.3, 1.0])


@dataclass(frozen=True)
class Reading:
    """What is measured of the real face. Of this, the generator gets only expression and light."""

    shape: Points
    embedding: Array
    identity: Array
    expression: Array
    light: Array
    toning: Array | None = None


@dataclass
class Generative:
    """A stand-in wears the face's expression code.

    With `landmark_weights` it wears those landmarks of the real face instead, where they are. That
    is the thesis's method. It is a subject of study, so its faces are not checked to be strangers.
    """

    painter: Painter
    landmark_weights: Array | None = None
    privacy: float = 0  # from 0 to 1: how much of the code's detail, and of the person's traits, is given up
    invents: bool = True

    @property
    def fingerprint(self) -> str:
        weights = None if self.landmark_weights is None else self.landmark_weights.tolist()
        return f"{self.painter.fingerprint} {weights} {float(self.privacy)}"

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, cover: Cover) -> Patch:
        model = self.painter.model
        to_crop, crop, real = self.read(image, face.landmarks)
        for attempt in range(ATTEMPTS):
            stand_in = draw_stand_in(
                model, rng, real.identity if cover is Cover.FACE else None, 1 - self.privacy - attempt / 4
            )
            pixels, opacity, shape = self.draw(real, stand_in, crop if cover is Cover.FACE else None)
            if self.landmark_weights is not None or cover is Cover.PORTRAIT:
                # A portrait that had to be unlike its source would tell something of the source.
                return Patch(pixels, opacity, to_crop)
            if is_stranger(real, crop, pixels, opacity, shape):
                return Patch(pixels, opacity, to_crop)
        raise CannotRedraw("every stand-in tried still resembled the person")

    def read(self, image: Rgb, landmarks: Points) -> tuple[Affine, Rgb, Reading]:
        """The face's alignment, its aligned crop, and what is measured of it."""
        model = self.painter.model
        to_crop = geometry.similarity(landmarks, model.template)
        crop, shape = geometry.crop(image, to_crop, CROP), geometry.transform(to_crop, landmarks)
        cues, embedding = model.reader.read(crop, shape), recognizer.embed(crop, shape)
        identity = model.identity(embedding)
        expression = coarsened(model, expression_of(model, model.code(cues), identity), self.privacy)
        return (
            to_crop,
            crop,
            Reading(shape, embedding, identity, expression, model.light(cues), _toning(crop)),
        )

    def draw(self, real: Reading, stand_in: StandIn, surround: Rgb | None) -> tuple[Rgb, Array, Points]:
        """Pixels, opacity and shape of the stand-in. Without a surround, as a portrait."""
        model, pinned = self.painter.model, self.landmark_weights
        if pinned is None:
            code, shape = stand_in.wearing(model, real.expression)
        else:
            shape = model.pinned(stand_in.wearing(model, np.zeros(len(CODE)))[1], real.shape, pinned)
            code = model.code_of_shape(shape)
        if surround is None:
            light, mask = portrait_light(model, stand_in), np.full((CROP, CROP), 255, np.uint8)
        else:
            light = np.r_[real.light[:3], real.light[3:6].clip(-2, 2), np.clip(real.light[6], -0.5, 1.5)]
            mask = canvas.outline_mask(
                shape, model.shape(np.zeros(IDENTITY_SIZE), code), margin=canvas.MARGIN
            )
        pixels = self.painter.paint(style(stand_in.identity, code, light), shape, mask, surround, pinned)
        if surround is None:
            return pixels, canvas.portrait_opacity(shape), shape
        if real.toning is not None:
            pixels = real.toning[np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)]
        return pixels, _feathered(mask), shape


def is_stranger(real: Reading, surround: Rgb, pixels: Rgb, opacity: Array, shape: Points) -> bool:
    shown = cv2.blendLinear(pixels, surround, opacity, 1 - opacity)
    return bool(np.linalg.norm(recognizer.embed(shown, shape) - real.embedding) > STRANGER_DISTANCE)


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


def _toning(crop: Rgb) -> Array | None:
    """For a grey or sepia photo, the colour of each level of grey."""
    sample = crop[::6, ::6].reshape(-1, 3).astype(float)
    grey = sample @ [0.299, 0.587, 0.114] / 255
    curve = np.linalg.lstsq(np.vander(grey, 3), sample - 255 * grey[:, None], rcond=None)[0]
    tints = np.vander(grey, 3) @ curve
    if np.abs(sample - 255 * grey[:, None] - tints).mean() > 0.8 or np.abs(tints).mean() > 6:
        return None
    levels = np.arange(256)
    colours = levels[:, None] + np.vander(np.clip(levels / 255, grey.min(), grey.max()), 3) @ curve
    return np.asarray(np.rint(colours).clip(0, 255), np.uint8)
