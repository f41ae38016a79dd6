"""A plain body of standard build under an invented head. Its hands are where the person's are.

Lengths are in the units of `Pose.form`: about 7 cm.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.faces import limbs
from mien.core.faces.bodies import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, TOES, WRISTS, Body
from mien.core.faces.hands import KNUCKLES, WRIST, Hand
from mien.core.faces.heads import BOX_SIZE, seen_at
from mien.core.faces.measures import Pose
from mien.core.faces.shapes import around_discs, unit
from mien.core.synthesis.flat import LIT, draw_hand, draw_shapes
from mien.core.synthesis.heads import NECK_TOP

SHIRTS = np.array(
    [[52, 104, 164], [178, 84, 60], [58, 132, 98], [196, 158, 58], [126, 88, 156], [48, 140, 156]]
)
TROUSERS = np.array([62.0, 66, 78])
_NAPE = np.array([0, 0.9, 0.8])
_NECK, _SHOULDER, _SPINE, _HIP, _UPPER_ARM, _FOREARM, _LEG = 2.0, 2.2, 6.9, 1.2, 4.2, 3.7, 6.0
_NEAR_HEAD = 4.5
_SIDES = np.array([[1], [-1]])
_DOWN = np.array([0.0, 1.0])


@dataclass(frozen=True)
class Figure:
    """What is known of a person in one picture, beside their face."""

    head: Pose
    body: Body | None = None
    hands: list[Hand] = field(default_factory=list)
    usual_neck: float | None = None  # a shrug is a change from it; the length itself is the person's build

    @property
    def neck(self) -> Array:
        """From the nape to between the shoulders."""
        if self.body is None:
            return _NECK * unit(_DOWN + self.head.axes[1, :2])
        return np.asarray((self.body.points[SHOULDERS].mean(0) - seen_at(self.head, _NAPE)) / self.head.size)


def draw_body(image: Rgb, figure: Figure, skin: Array, number: int) -> Callable[[], None]:
    """Nothing is read from `image` but its size. What it returns draws the arms that go over the head."""
    size, shirt = figure.head.size, SHIRTS[(number - 1) % len(SHIRTS)].astype(float)
    nape, shoulders, hips = _trunk(figure)
    collar, down = shoulders.mean(0), unit(hips.mean(0) - shoulders.mean(0))

    def draw(colour: Array, *chains: tuple[Points, list[float]], edge: float = 0.05) -> None:
        outlines = [around_discs(points, size * np.array(radii)) for points, radii in chains]
        draw_shapes(image, outlines, colour.clip(0, 255), edge * size)

    def draw_limb(colour: Array, joints: Points, radii: list[float]) -> None:
        bones = [(joints[i : i + 2], radii[i : i + 2]) for i in range(len(joints) - 1)]
        draw(colour, *bones)
        draw(colour * LIT, *((ends - 0.1 * size, [0.55 * r for r in rs]) for ends, rs in bones), edge=0)

    def draw_arms(sides: set[int]) -> None:
        for side in sides:
            elbow, wrist, knuckles = arms[side]
            draw_limb(shirt, np.array([shoulders[side], elbow]), [0.72, 0.62])
            draw_limb(skin, np.array([elbow, wrist]), [0.54, 0.36])
            if by_side[side] is None:  # its fingers were not seen
                draw_limb(skin, np.array([wrist, wrist + 0.9 * size * unit(knuckles - wrist)]), [0.38, 0.52])
        for side in sides:
            if (hand := by_side[side]) is not None:
                draw_hand(image, hand, skin)

    body = figure.body
    by_side = limbs.by_side(body, figure.hands, BOX_SIZE * size) if body else _by_place(figure, shoulders)
    arms = [_arm(figure, side, shoulders, down, hand) for side, hand in enumerate(by_side)]
    behind = {side for side in (0, 1) if body and by_side[side] is None and _is_behind(body, side, size)}
    raised = {side for side in (0, 1) if np.linalg.norm(arms[side][2] - nape) < _NEAR_HEAD * size} - behind
    draw_arms(behind)
    for side in (0, 1) if body else ():
        leg = _leg(figure, side, hips[side], image.shape[1::-1])
        draw_limb(TROUSERS, leg, [1.15, 0.8, 0.55, 0.45][: len(leg)])
    top = np.vstack([shoulders, collar - 0.35 * size * down, collar + 1.5 * size * down])
    draw(TROUSERS, (hips + 0.4 * size * down, [1.15] * 2))
    draw(shirt, (np.vstack([top, hips - 0.9 * size * down]), [0.72, 0.72, 0.8, 1.5, 1.1, 1.1]))
    # A head brings its own neck, straight below it, so the neckline goes there too.
    throat, below = seen_at(figure.head, NECK_TOP), unit(figure.head.axes[1, :2])
    neckline = throat + below * max(0, (collar - throat) @ below - 0.7 * size)
    draw(skin * 0.88, (np.array([throat, neckline]), [0.6, 0.76]))
    draw_arms({0, 1} - behind - raised)
    return lambda: draw_arms(raised)


def _trunk(figure: Figure) -> tuple[Array, Points, Points]:
    """The nape, the shoulders and the hips. The person gives only the directions."""
    body, size, nape = figure.body, figure.head.size, seen_at(figure.head, _NAPE)
    shrug = np.clip(np.linalg.norm(figure.neck) / figure.usual_neck, 0.5, 1.3) if figure.usual_neck else 1
    collar = nape + size * _NECK * shrug * unit(figure.neck + _DOWN * 0.3)
    down = unit(unit(collar - nape) + _DOWN)
    across = np.array([down[1], -down[0]])
    if body:
        spine = body.points[HIPS].mean(0) - body.points[SHOULDERS].mean(0)
        down = unit(_as_far_as_seen(body, HIPS[0], unit(spine), down))
        span = np.subtract(*body.points[SHOULDERS])
        # Its depths are exaggerated, and only tell how far the body is turned away.
        across = span / (np.hypot(np.linalg.norm(span), 0.5 * np.subtract(*body.depths[SHOULDERS])) + 1e-9)
    sideways = size * _SIDES * across
    return nape, collar + _SHOULDER * sideways, collar + size * _SPINE * down + _HIP * sideways


def _arm(figure: Figure, side: int, shoulders: Points, down: Array, hand: Hand | None) -> Points:
    """The elbow, the wrist and the knuckles. What is out of sight hangs down."""
    body, size = figure.body, figure.head.size
    elbow = shoulders[side] + size * _UPPER_ARM * unit(down + 0.2 * unit(shoulders[side] - shoulders.mean(0)))
    if body:
        shift = shoulders[side] - body.points[SHOULDERS[side]]
        elbow = _as_far_as_seen(body, ELBOWS[side], body.points[ELBOWS[side]] + shift / 2, elbow)
    if hand is not None:
        return np.array([elbow, hand[WRIST, :2], hand[KNUCKLES[1], :2]])
    wrist = elbow + size * _FOREARM * down
    ends = np.array([wrist, wrist + size * down])
    if body:
        seen = np.array([body.points[WRISTS[side]], limbs.knuckles_of(body, side)])
        ends = _as_far_as_seen(body, WRISTS[side], seen, ends)
    return np.vstack([elbow, ends])


def _leg(figure: Figure, side: int, hip: Array, size_wh: tuple[int, ...]) -> Points:
    """Down to where something hides it."""
    body, joints = figure.body, [hip]
    assert body
    chain = [pair[side] for pair in (HIPS, KNEES, ANKLES, TOES)]
    for start, end in pairwise(chain):
        bone, hidden = body.points[end] - body.points[start], body.visible[end] < 0.5
        if hidden and (body.points[end, 1] < size_wh[1] or body.visible[start] < 0.5):
            break
        joints.append(joints[-1] + unit(bone) * min(np.linalg.norm(bone), _LEG * figure.head.size))
    return np.array(joints)


def _as_far_as_seen(body: Body, joint: int, seen: Array, usual: Array) -> Array:
    return np.asarray(usual + np.interp(body.visible[joint], [0.1, 0.4], [0, 1]) * (seen - usual))


def _is_behind(body: Body, side: int, size: float) -> bool:
    return bool(body.depths[WRISTS[side]] > body.depths[SHOULDERS].mean() + 2 * size)


def _by_place(figure: Figure, shoulders: Points) -> list[Hand | None]:
    """Without a body, as in a close-up, a hand goes to the nearer shoulder."""
    sides: list[Hand | None] = [None, None]
    for hand in figure.hands[:2]:
        side = int(np.linalg.norm(shoulders - hand[WRIST, :2], axis=1).argmin())
        sides[side if sides[side] is None else 1 - side] = hand
    return sides
