"""A shaded head with no face, for one that can't be read. Its nose and ears show which way it looks."""

import cv2
import numpy as np

from mien.core.base.arrays import Affine, Array, Points, Rgb
from mien.core.faces import geometry
from mien.core.faces.measures import Pose
from mien.core.faces.shapes import CIRCLE

# Centres and radii, in the units of `Pose.form`: skull, jaw, chin, the nose's bridge and tip, and ears.
_ELLIPSOIDS = np.array(
    [
        [[0, -0.3, 0.72], [1.13, 1.28, 1.38]],
        [[0, 0.45, 0.35], [1.0, 1.2, 1.02]],
        [[0, 1.0, 0.05], [0.68, 0.75, 0.62]],
        [[0, 0.22, -0.56], [0.13, 0.42, 0.22]],
        [[0, 0.45, -0.66], [0.2, 0.17, 0.24]],
        [[-1.08, 0.25, 0.85], [0.14, 0.33, 0.2]],
        [[1.08, 0.25, 0.85], [0.14, 0.33, 0.2]],
    ],
    np.float32,
)
PLASTER = np.array([176.0, 172, 168])
_FACE_IN_BOX = np.sign(CIRCLE) * np.abs(CIRCLE) ** 0.75 * [0.48, 0.4]  # a profile's nose may reach the margin
_SPAN = 5.2
_LIGHT = np.array([-0.3, -0.45, -0.84], np.float32)
_GROWTHS = np.arange(1, 1.6, 0.02)


def plain_head(head: Pose, colour: Array) -> tuple[Rgb, Array, Affine]:
    """Pixels, opacity and place, as a patch has them."""
    side = int(np.clip(_SPAN * head.size, 48, 192))
    to_patch = np.c_[np.eye(2), _SPAN * head.size / 2 - head.centre[:2]] * side / (_SPAN * head.size)
    grid = np.indices((side, side))[::-1].reshape(2, -1).T
    hits, normals = _surface(head, geometry.transform(geometry.invert(to_patch), grid))
    inside = hits.reshape(side, side).astype(np.float32)
    light = (0.55 + 0.55 * (normals @ _LIGHT).clip(0)).reshape(side, side)
    pixels = cv2.GaussianBlur(light, (0, 0), side / 130)[..., None] * colour
    return pixels.clip(0, 255).astype(np.uint8), cv2.GaussianBlur(inside, (3, 3), 0), to_patch


def grown_over(head: Pose, box_xyxy: Array) -> Pose | None:
    """The head, enlarged until it hides the face in this fill's box. None where that takes too much."""
    corners, centre = box_xyxy.reshape(2, 2), head.centre[:2]
    points = corners.mean(0) + _FACE_IN_BOX * np.ptp(corners, axis=0)
    shrunk = centre + (points - centre) / _GROWTHS[:, None, None]
    hides = _surface(head, shrunk.reshape(-1, 2))[0].reshape(len(_GROWTHS), -1).all(1)
    return head._replace(size=head.size * _GROWTHS[hides.argmax()]) if hides.any() else None


def _surface(head: Pose, points: Points) -> tuple[Array, Array]:
    """Whether the line of sight through each point meets the head, and the surface's direction there."""
    starts = head.form(np.c_[points, np.full(len(points), head.centre[2])]).astype(np.float32)
    inside, normals = np.zeros(len(points), bool), np.zeros((len(points), 3), np.float32)
    for centre, radii in _ELLIPSOIDS:
        start, way = (starts - centre) / radii, (head.axes[:, 2] / radii).astype(np.float32)
        along = start @ way
        room = along**2 - (way @ way) * (np.einsum("ij,ij->i", start, start) - 1)
        hit = room > 0
        depth = (-along[hit] - np.sqrt(room[hit])) / (way @ way)
        normal = (start[hit] + depth[:, None] * way) / radii @ head.axes
        # The nearer surface prevails, but gradually, so that the parts meet without a crease.
        weight = np.exp(-depth / 0.15) * room[hit] / np.linalg.norm(normal, axis=1)
        normals[hit] += normal * weight[:, None]
        inside |= hit
    return inside, normals / (np.linalg.norm(normals, axis=1)[:, None] + 1e-30)
