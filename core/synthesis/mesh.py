"""A triangle mesh over the face, to move its texture from one shape to another."""

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points

TEXTURE = 128  # side of the shape-free texture
# The forehead has no landmarks. Its points stand above the line from one temple (-1) over the
# bridge of the nose (0) to the other temple (1), so raised brows don't move them.
_ACROSS = np.array([-0.97, -0.78, -0.42, 0, 0.42, 0.78, 0.97])
_RISE = np.array([18, 35, 43, 44, 43, 35, 18]) / 192  # of the crop's side


def with_forehead(size: int, shape: Points) -> Points:
    temples = np.where(_ACROSS[:, None] < 0, shape[0], shape[16])
    x = shape[27, 0] + np.abs(_ACROSS) * (temples[:, 0] - shape[27, 0])
    eye_line = shape[[36, 39, 42, 45], 1].mean()
    return np.vstack([shape, np.c_[x, eye_line - _RISE * size]])


class Mesh:
    def __init__(self, template: Points, size: int) -> None:
        """Every shape is in the pixels of an aligned crop of `size`."""
        self.size = size
        opened = template.copy()  # so that teeth and eyes get pixels of their own
        opened[[*range(5, 12), *range(55, 60), 65, 66, 67], 1] += 5
        opened[[37, 38, 43, 44], 1] -= 1
        points = with_forehead(self.size, opened)
        low, high = points.min(0), points.max(0)
        self.reference = (points - (low + high) / 2) * (TEXTURE - 4) / (high - low).max()
        self.reference += (TEXTURE - 1) / 2
        self._triangles = _delaunay(self.reference)
        self._texture_cells = self._cells(self.reference, TEXTURE)
        self.inside = self._texture_cells < len(self._triangles)

    def flatten(self, crop: Array, shape: Points) -> Array:
        """The face of `crop`, stretched to the reference shape."""
        return self._warp(crop, with_forehead(self.size, shape), self.reference, self._texture_cells)

    def drape(self, texture: Array, shape: Points) -> Array:
        """The inverse of `flatten`: a crop that shows the texture on `shape`."""
        points = with_forehead(self.size, shape)
        return self._warp(texture, self.reference, points, self._cells(points, self.size))

    def reshape(self, crop: Array, old: Points, new: Points) -> Array:
        points = with_forehead(self.size, new)
        return self._warp(crop, with_forehead(self.size, old), points, self._cells(points, self.size))

    def _cells(self, points: Points, size: int) -> Array:
        """For each pixel, the triangle that holds it. Larger ones hide those that fold under."""
        corners = points[self._triangles]
        areas = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1]))
        fixed_point = np.rint(corners * 16).astype(np.int32)
        cells = np.full((size, size), len(corners), np.uint8)
        for index in np.argsort(areas).tolist():
            cv2.fillConvexPoly(cells, fixed_point[index], index, shift=4)
        return cells

    def _warp(self, image: Array, source: Points, target: Points, cells: Array) -> Array:
        homogeneous = np.c_[target, np.ones(len(target))]
        corners = homogeneous[self._triangles]
        centres = corners.mean(1, keepdims=True) * [1, 1, 0]
        local = corners - centres
        # The small ridge keeps the triangles of a shut mouth, which have no area, solvable.
        gram = local.mT @ local + np.diag([0.05, 0.05, 0])
        affines = np.linalg.solve(gram, local.mT @ source[self._triangles])
        affines[:, 2:] -= centres @ affines
        outside = np.linalg.lstsq(homogeneous, source, rcond=None)[0]
        table = np.vstack([affines, outside[None]]).astype(np.float32)
        across, down, start = (
            part.view(np.complex64).take(cells) for part in table.transpose(1, 0, 2).copy()
        )
        steps = np.arange(len(cells), dtype=np.float32)
        places = (across * steps + down * steps[:, None] + start).view(np.float32).reshape(*cells.shape, 2)
        return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _delaunay(points: Points) -> Array:
    subdivision = cv2.Subdiv2D((-50 * TEXTURE, -50 * TEXTURE, 100 * TEXTURE, 100 * TEXTURE))
    subdivision.insert(points.tolist())
    corners = np.reshape(subdivision.getTriangleList(), (-1, 3, 1, 2))
    return np.asarray(np.linalg.norm(corners - points, axis=3).argmin(2))
