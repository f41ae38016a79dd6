"""The face as a surface of triangles, to lift its texture off one mesh and lay it on another."""

from collections.abc import Sequence

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points
from mien.core.faces.mesh import IRISES, OVAL, Mesh

TEXTURE = 192  # side of the shape-free texture
_SKIN = IRISES[0][0]  # the vertices from here on are the irises'


class Surface:
    def __init__(self, reference: Points) -> None:
        """`reference` is where each vertex lies in the texture."""
        self.reference = reference
        self._triangles = _delaunay(reference[:_SKIN])
        self.depth = cv2.distanceTransform(
            self.region(OVAL).view(np.uint8), cv2.DIST_L2, 3
        )  # from the outline
        self._texture_cells = self._cells(reference, np.arange(len(self._triangles)), TEXTURE)

    def flatten(self, crop: Array, mesh: Mesh) -> Array:
        """The face of `crop` as a texture."""
        return sample(crop, self._places(mesh[:, :2], self.reference, self._texture_cells, 1))

    def places(self, mesh: Mesh, size: int) -> Array:
        """For each pixel of a crop, its place in the texture. Beside the face, that is the texture's corner."""
        farthest_first = np.argsort(-mesh[self._triangles, 2].sum(1))
        return self._places(self.reference, mesh[:, :2], self._cells(mesh[:, :2], farthest_first, size), 0)

    def region(self, vertices: Sequence[int], grow: int = 0, side: int = TEXTURE) -> Array:
        """Within the polygon of these vertices, in a texture of `side`."""
        region = np.zeros((side, side), np.uint8)
        corners = (self.reference[list(vertices)] + 0.5) * side / TEXTURE - 0.5
        cv2.fillPoly(region, [fixed(corners)], 1, shift=4)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(grow) + 1,) * 2)
        return (cv2.dilate if grow > 0 else cv2.erode)(region, disc, borderValue=0) > 0

    def _cells(self, points: Points, order: Array, size: int) -> Array:
        """For each pixel, the last triangle that holds it."""
        cells = np.full((size, size), len(order), np.uint16)
        for index, corners in zip(order.tolist(), fixed(points)[self._triangles[order]], strict=True):
            cv2.fillConvexPoly(cells, corners, index, 8, 4)
        return cells

    def _places(self, source: Points, target: Points, cells: Array, beyond: int) -> Array:
        """With `beyond` 1, pixels in no triangle continue the others."""
        old, new = ((points @ [1, 1j])[self._triangles.T] for points in (source, target))
        centre = new.sum(0) / 3
        x, y = (new - centre).real, (new - centre).imag
        # Least squares. The small ridge keeps the triangles of a shut mouth, which have no area, solvable.
        xx, xy, yy = (x * x).sum(0) + 0.2, (x * y).sum(0), (y * y).sum(0) + 0.2
        by_x, by_y = np.array([(x * old).sum(0), (y * old).sum(0)]) / (xx * yy - xy * xy)
        across, down = yy * by_x - xy * by_y, xx * by_y - xy * by_x
        table = np.zeros((3, len(centre) + 1), np.complex64)
        table[:, :-1] = across, down, old.sum(0) / 3 - centre.real * across - centre.imag * down
        if beyond:
            table[:, -1] = np.linalg.lstsq(np.c_[target, np.ones(len(target))], source)[0] @ [1, 1j]
        indices, steps = cells.astype(np.intp), np.arange(len(cells), dtype=np.float32)
        places, down, start = (part.take(indices, mode="clip").view(np.float32) for part in table)
        places *= steps.repeat(2)
        down *= steps[:, None]
        places += down
        places += start
        return np.asarray(places.reshape(*cells.shape, 2))


def sample(image: Array, places: Array) -> Array:
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def fixed(points: Points) -> Array:
    """As OpenCV draws them with `shift=4`."""
    return np.rint(points * 16).astype(np.int32)


def spline(points: Points, knots: Points) -> Array:
    """The matrix that continues values at the knots to the points, as a thin plate would bend."""

    def terms(at: Points) -> Array:
        squares = np.square(at[:, None] - knots).sum(2)
        return np.c_[squares * np.log(squares + 1e-9), at, np.ones(len(at))]

    system = np.vstack([terms(knots), np.c_[terms(knots)[:, -3:].T, np.zeros((3, 3))]])
    return np.asarray(terms(points) @ np.linalg.inv(system)[:, : len(knots)])


def _delaunay(points: Points) -> Array:
    subdivision = cv2.Subdiv2D((-50 * TEXTURE, -50 * TEXTURE, 100 * TEXTURE, 100 * TEXTURE))
    places = list(map(tuple, points.astype(np.float32).tolist()))
    subdivision.insert(places)
    corners = np.reshape(subdivision.getTriangleList(), (-1, 2)).tolist()
    indices = {place: index for index, place in reversed(list(enumerate(places)))}
    return np.reshape([indices[x, y] for x, y in corners], (-1, 3))
