"""Where a head is and which way it looks, also where its face can't be read.

Places on a head are those of the average one, in the units of `Pose.form`, so they tell nothing of the person.
"""

import numpy as np

from mien.core.base.arrays import Array, Points
from mien.core.faces import bodies, geometry, hands, shapes
from mien.core.faces.bodies import Body
from mien.core.faces.detection import Detection
from mien.core.faces.hands import Hand
from mien.core.faces.measures import Pose, axes_at
from mien.core.faces.quality import MIN_SCORE

_PARTS = [
    *(("eyes", np.array([[side * x, -0.03, -0.3] for x in (0.36, 0.45, 0.53, 0.62)])) for side in (-1, 1)),
    ("mouth", np.array([[x, y, -0.5 + x * x] for x in (-0.3, -0.1, 0.1, 0.3) for y in (0.9, 1.15)])),
]
HIDDEN_SHARE = 0.3
_KEYPOINTS = np.array(
    [[-0.49, -0.03, -0.26], [0.49, -0.03, -0.26], [0, 0.48, -0.89], [-0.38, 1.02, -0.22], [0.38, 1.02, -0.22]]
)
_BOX_CENTRE, BOX_SIZE = np.array([0, 0.33, 0.27]), 2.76


def rough_head(face: Detection, body: Body | None = None) -> Pose:
    """From five keypoints, which give the turn and the tilt but not the nod. A body's also show a head from behind."""
    keypoints, widest = face.keypoints, 90
    if body and face.score < MIN_SCORE:
        keypoints, widest = body.points[bodies.KEYPOINTS], 180

    def fitted(yaw: int) -> tuple[float, int, float]:
        seen = (_KEYPOINTS @ axes_at(yaw, 0))[:, :2]
        fit = geometry.similarity(seen, keypoints)
        error = np.square(geometry.transform(fit, seen) - keypoints).sum()
        return error, yaw, np.degrees(np.arctan2(fit[1, 0], fit[0, 0]))

    _, yaw, roll = min(map(fitted, range(-widest, widest + 1, 10)))
    axes, size = axes_at(yaw, 0, roll), face.size / BOX_SIZE
    return Pose(axes, np.r_[face.centre, 0] - size * _BOX_CENTRE @ axes, size)


def mean_head(heads: list[Pose], weights: Array) -> Pose:
    axes, centre, size = (np.average(values, 0, weights) for values in zip(*heads, strict=True))
    left, _, right = np.linalg.svd(axes)
    return Pose(left @ right, centre, float(size))


def seen_at(head: Pose, form: Array) -> Points:
    return head.mesh(form)[..., :2]


def hidden_parts(head: Pose, in_front: list[Hand]) -> list[tuple[str, Points]]:
    """The name and the points of the mouth, and of each eye, that these hands hide."""
    outlines = [outline for hand in in_front for outline in hands.outlines(hand)]
    parts = [(name, seen_at(head, form)) for name, form in _PARTS] if outlines else []
    return [
        (name, points)
        for name, points in parts
        if np.mean([any(shapes.holds(o, point) for o in outlines) for point in points]) >= HIDDEN_SHARE
    ]
