"""Hands and their fingers, with MediaPipe Hands (Zhang et al. 2020)."""

import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.litert import Network
from mien.core.base.models import HAND_LANDMARKER, PALM_DETECTOR
from mien.core.faces import anchors, geometry, mesh
from mien.core.faces.shapes import around_discs, unit

Hand = Array  # (21, 3) as a mesh is: the wrist, then four joints of each finger from the thumb on
WRIST, KNUCKLES = 0, [5, 9, 13, 17]
FINGERS = np.arange(1, 21).reshape(5, 4)
MIN_PALM_SCORE, MIN_PRESENCE = 0.5, 0.6
SURE_PRESENCE = 0.96  # a cheek or a neck passes for a hand with less
_SCAN_SIDE, _CHIP_SIDE = 192, 224
_FINGER_RADIUS = 0.12  # of the hand's size
_STEADY = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # all but the fingers' tips
_detector, _landmarker = Network(PALM_DETECTOR), Network(HAND_LANDMARKER)


def hands_in(image: Rgb, centre: Array, side: float, known: list[Hand], least: float) -> list[Hand]:
    """The known ones, and the others in this square."""
    to_scan = np.c_[np.eye(2), side / 2 - centre] * _SCAN_SIDE / side
    boxes, palms = anchors.scan(
        _detector, anchors.chip(image, to_scan, _SCAN_SIDE), ((8, 2), (16, 6)), MIN_PALM_SCORE
    )
    for box, palm in zip(boxes, palms, strict=True):
        wrist, _, knuckle, *_ = geometry.transform(geometry.invert(to_scan), palm)
        size, up = (box[2] - box[0]) * side / _SCAN_SIDE, unit(knuckle - wrist)
        if not any(np.linalg.norm(_middle(hand) - (wrist + knuckle) / 2) < size / 2 for hand in known):
            middle = geometry.transform(geometry.invert(to_scan), box.reshape(2, 2).mean(0))
            if (rough := hand_at(image, middle + up * size / 2, up, 2.6 * size)) is not None:
                known = distinct([*known, hand_near(image, rough, least)])
    return known


def hand_at(image: Rgb, centre: Array, up: Array, side: float, least: float = MIN_PRESENCE) -> Hand | None:
    """The hand in this square, if there is one. Its fingers start out along `up`."""
    ends = np.array([centre, centre + unit(up) * side / 2])
    to_chip = geometry.similarity(ends, np.array([[0.5, 0.5], [0.5, 0]]) * _CHIP_SIDE)
    points, presence, *_ = _landmarker.run(anchors.chip(image, to_chip, _CHIP_SIDE))
    return mesh.moved(geometry.invert(to_chip), points.reshape(21, 3)) if presence.item() >= least else None


def hand_near(image: Rgb, before: Hand, least: float = MIN_PRESENCE) -> Hand | None:
    """The same hand a moment later."""
    x, y = up = unit(before[KNUCKLES[:3], :2].mean(0) - before[WRIST, :2])
    turn = np.array([[-y, x], [x, y]])
    level = before[_STEADY, :2] @ turn.T
    size = float(np.ptp(level, axis=0).max())
    centre = (level.min(0) + level.max(0)) / 2 @ turn + 0.1 * size * up
    return hand_at(image, centre, up, 2 * size + 1, least)


def distinct(hands: list[Hand | None]) -> list[Hand]:
    """Two looks can end on one hand."""
    kept: list[Hand] = []
    for hand in hands:
        if hand is not None and all(
            np.abs(hand - other)[:, :2].mean() > 0.2 * size_of(hand) for other in kept
        ):
            kept.append(hand)
    return kept


def outlines(hand: Hand) -> list[Points]:
    """Convex shapes that together make the hand: the palm, then each finger's three bones."""
    width = size_of(hand) * _FINGER_RADIUS
    palm = around_discs(hand[[WRIST, 1, *KNUCKLES], :2], width * np.array([2.3, 1.7, 1.1, 1.1, 1.1, 1.1]))
    radii = width * np.array([1.1, 1.05, 0.95, 0.85])
    return [palm] + [
        around_discs(hand[finger[i : i + 2], :2], radii[i : i + 2] * thickness)
        for finger, thickness in zip(FINGERS, (1.2, 1, 1, 0.95, 0.85), strict=True)
        for i in range(3)
    ]


def size_of(hand: Hand) -> float:
    """From the wrist to the knuckles, however the hand is turned."""
    return float(np.linalg.norm(hand[KNUCKLES] - hand[WRIST], axis=1).mean())


def _middle(hand: Hand) -> Array:
    return np.asarray((hand[WRIST, :2] + hand[KNUCKLES[1], :2]) / 2)
