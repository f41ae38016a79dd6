"""A photo of a stand-in, made from a real one: the target for drawing a stranger into someone's surround."""

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.synthesis import canvas
from mien.core.synthesis.cues import from_log, to_log
from mien.core.synthesis.mesh import Mesh

Appearance = tuple[Rgb, Points]  # a face's texture by the linear model, and its shape


def morphed(mesh: Mesh, photo: Rgb, person: Appearance, stand_in: Appearance, mask: Array) -> Rgb:
    """The photo's detail on the stand-in's shape and texture. Outside `mask`, nothing changes."""
    (old_texture, old_shape), (new_texture, shape) = person, stand_in
    grid = np.dstack(np.meshgrid(*[np.arange(mesh.size, dtype=np.float32)] * 2))
    face = canvas.outline_mask(mesh.size, shape) > 0
    moves = (mesh.reshape(grid, old_shape, shape) - grid) * face[..., None]
    shift = cv2.GaussianBlur(canvas.spread_inwards(moves, face | (mask == 0)), (0, 0), 1.5)
    moved = cv2.remap(photo, grid + shift, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    inner = cv2.GaussianBlur(cv2.erode(face.astype(np.float32), np.ones((7, 7))), (0, 0), 3)
    inner = inner * np.clip((grid[..., 1] - shape[17:27, 1].min() + 22) / 16, 0, 1)
    change = mesh.drape(to_log(new_texture) - to_log(old_texture), shape) * inner[..., None]
    return cv2.copyTo(from_log(to_log(moved) + change), mask, photo.copy())
