"""Drawing a stand-in into a surround."""

from typing import NamedTuple

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.faces.mesh import Mesh
from mien.core.synthesis import blending, canvas, grading, hidden
from mien.core.synthesis.code import entries
from mien.core.synthesis.face_model import FaceModel, texture_inputs
from mien.core.synthesis.painter import Painter
from mien.core.synthesis.reader import FaceState
from mien.core.synthesis.stand_ins import StandIn
from mien.core.synthesis.surface import sample

MARGIN = 4  # px of mask beyond the faces
# In deviations. Beyond them the texture would be guessed from too few faces.
_CODE_LIMIT = np.where(entries("yaw", "pitch"), 1.8, 5)
_LIGHT_LIMIT = np.array([6, 6, 6, *[3] * 7, 2, 2])
_FOREHEAD_FADE = 8, 30  # rows of the texture


class Drawn(NamedTuple):
    pixels: Rgb
    opacity: Array
    mesh: Mesh

    def over(self, ground: Rgb) -> Rgb:
        return cv2.blendLinear(self.pixels, ground, self.opacity, 1 - self.opacity)


def draw(
    painter: Painter, stand_in: StandIn, state: FaceState, mesh: Mesh, surround: Rgb, real: Mesh
) -> Drawn:
    """The stand-in on `mesh`, so that no feature shows of the face at `real`."""
    model, mask = painter.model, canvas.face_mask(len(surround), mesh, real, margin=MARGIN)
    places = model.surface.places(mesh, len(mask))
    pixels = painter.paint(
        draft(model, stand_in, state, mesh, places, grading.cleared(surround, state.haze), mask)
    )
    pixels = grading.graded(blending.with_pores(pixels, places, state.light[-1]), state.haze, surround)
    opacity = blending.opacity_of(model.surface, places, mask, mesh, real)
    pixels = blending.matched(pixels, surround, opacity)
    worn = hidden.draw_over(pixels, mesh, state.unseen, model.white(state.light))
    return Drawn(pixels, np.maximum(opacity, worn), mesh)


def draft(
    model: FaceModel,
    stand_in: StandIn,
    state: FaceState,
    mesh: Mesh,
    places: Array,
    surround: Rgb,
    mask: Array,
) -> Array:
    """The generator's input. `places` are those of `mesh` in the texture."""
    light = state.light.clip(-_LIGHT_LIMIT, _LIGHT_LIMIT)
    inputs = texture_inputs(
        stand_in.identity, state.code.clip(-_CODE_LIMIT, _CODE_LIMIT), light, stand_in.markings, state.folds
    )
    start, end = _FOREHEAD_FADE
    opacity = cv2.blur(np.clip((places[..., 1] - start) / np.float32(end - start), 0, 1), (3, 3))
    return canvas.compose(
        sample(model.texture(inputs), places), opacity, mesh, model.white(light), surround, mask
    )
