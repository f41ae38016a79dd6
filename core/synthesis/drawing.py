"""Drawing a stand-in, into a surround or as a portrait."""

from typing import NamedTuple

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.synthesis import canvas, grading
from mien.core.synthesis.face_model import CODE, IDENTITY_SIZE, FaceModel, style
from mien.core.synthesis.folds import with_folds
from mien.core.synthesis.painter import Painter
from mien.core.synthesis.reader import FaceState
from mien.core.synthesis.stand_ins import TONE, StandIn

_LIGHT_RANGE = np.array([[-6, -6, -6, -2, -2, -2, -1], [6, 6, 6, 2, 2, 2, 1.5]])
STUDIO_LIGHT = np.array([0.5, 0.55, 0.55, 0, 0, 0.3, 1.0])


class Drawn(NamedTuple):
    pixels: Rgb
    opacity: Array
    shape: Points

    def over(self, ground: Rgb) -> Rgb:
        return cv2.blendLinear(self.pixels, ground, self.opacity, 1 - self.opacity)


def draw(
    painter: Painter,
    stand_in: StandIn,
    state: FaceState,
    surround: Rgb | None = None,
    pins: tuple[Points, Array] | None = None,
) -> Drawn:
    """Without a surround, as a portrait. `pins` are landmarks and their weights, to take the expression's place."""
    model, weights = painter.model, pins[1] if pins else None
    if pins is None:
        code, shape = stand_in.wearing(model, state.expression)
    else:
        shape = model.pinned(stand_in.wearing(model, np.zeros(len(CODE)))[1], *pins)
        code = model.code_of_shape(shape)
    if surround is None:
        described = style(stand_in.identity, code, portrait_light(model, stand_in), stand_in.markings)
        pixels = with_folds(model, painter.portray(described, shape, weights), shape, state.folds)
        return Drawn(pixels, canvas.portrait_opacity(model.crop_size, shape), shape)
    described = style(stand_in.identity, code, state.light.clip(*_LIGHT_RANGE), stand_in.markings)
    mask = mask_for(model, shape, code)
    pixels = painter.paint(described, shape, mask, grading.cleared(surround, state.haze), weights)
    pixels = grading.graded(with_folds(model, pixels, shape, state.folds), state.haze, surround)
    return Drawn(pixels, _feathered(mask), shape)


def mask_for(model: FaceModel, shape: Points, code: Array) -> Array:
    """Over the stand-in and the average face in that pose, so that its outline follows nobody's."""
    average = model.shape(np.zeros(IDENTITY_SIZE), code)
    return canvas.outline_mask(model.crop_size, shape, average, margin=canvas.MARGIN)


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
