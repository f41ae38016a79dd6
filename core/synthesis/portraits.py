"""Drawing a stand-in's whole head, with no photo around it."""

from dataclasses import replace

import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces.measures import pose_of
from mien.core.faces.mesh import Mesh
from mien.core.synthesis import canvas, drawing
from mien.core.synthesis.code import CODE
from mien.core.synthesis.drawing import Drawn
from mien.core.synthesis.face_model import FaceModel
from mien.core.synthesis.heads import CORNER_XY, head_around
from mien.core.synthesis.painter import Painter
from mien.core.synthesis.reader import FaceState
from mien.core.synthesis.stand_ins import StandIn

STUDIO_LIGHT = np.array([0.5, 0.55, 0.55, 0, 0, 0, 0, 0, 0, 0, 0.2, 1.2])


def draw_portrait(painter: Painter, stand_in: StandIn, state: FaceState, mesh: Mesh) -> Drawn:
    """`mesh` is in the crop's pixels, and the result's in its own."""
    model, size = painter.model, painter.model.crop_size
    state = replace(state, light=portrait_light(model, stand_in), haze=0)
    level = model.usual_pose(np.zeros(len(CODE)))
    pixels, opacity = head_around(model, stand_in, model.tone(state.light), mesh, pose_of(mesh), level)
    crop = np.s_[CORNER_XY[1] : CORNER_XY[1] + size, CORNER_XY[0] : CORNER_XY[0] + size]
    surround = Drawn(pixels[crop], opacity[crop], mesh).over(np.full_like(pixels[crop], canvas.GROUND))
    face = drawing.draw(painter, stand_in, state, mesh, surround, mesh)
    pixels[crop] = face.over(pixels[crop])
    return Drawn(pixels, opacity, mesh + [*CORNER_XY, 0])


def portrait_light(model: FaceModel, stand_in: StandIn) -> Array:
    """Even and sharp, in the stand-in's own skin tone."""
    darker = np.clip(0.5 * stand_in.trait(model, "tone"), -1.1, 0.25)
    return np.asarray(STUDIO_LIGHT + darker * np.array([1, 1, 1, 0, 0, 0, 0, 0, 0, 0, -1, 0]))
