"""The body and the hands that go with a face."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.faces import hands
from mien.core.faces.bodies import FOREFINGERS, LITTLE_FINGERS, WRISTS, Body
from mien.core.faces.detection import Detection
from mien.core.faces.hands import WRIST, Hand

# In sizes of the face:
_SEARCHED, _HAND_VIEW, _REACH = 3.5, 1.7, 1.3
_HAND_SIZES = 0.2, 1.1


def hands_of(
    image: Rgb, face: Detection, body: Body | None, before: Sequence[Hand] = (), search: bool = True
) -> list[Hand]:
    """Those of a moment `before`, followed. A `search` adds those at the body's wrists and near the face."""

    def checked(hand: Hand | None) -> Hand | None:
        if hand is None or not _is_within_reach(hand, face, body):
            return None
        on_face = np.abs(hand[:, :2].mean(0) - face.centre).max() < 0.45 * face.size
        return hands.hand_near(image, hand, hands.SURE_PRESENCE) if on_face else hand

    found = hands.distinct([checked(hands.hand_near(image, hand)) for hand in before])
    if not search:
        return found
    centre = face.centre + [0, 0.4 * face.size]
    if body:
        for side in _empty_wrists(body, found, face.size):
            wrist, knuckles = body.points[WRISTS[side]], knuckles_of(body, side)
            at_wrist = hands.hand_at(image, knuckles, knuckles - wrist, _HAND_VIEW * face.size)
            found = hands.distinct([*found, checked(at_wrist)])
        if not (empty := _empty_wrists(body, found, face.size)):
            return found
        centre = min(body.points[WRISTS][empty], key=lambda wrist: wrist[1])
    least = hands.MIN_PRESENCE if body else hands.SURE_PRESENCE  # an empty wrist vouches for a hand
    new = hands.hands_in(image, centre, _SEARCHED * face.size, found, least)[len(found) :]
    return hands.distinct([*found, *map(checked, new)])


def by_side(body: Body, found: list[Hand], face_size: float) -> list[Hand | None]:
    """The person's left hand and their right."""

    def distance(hand: Hand | None, side: int) -> float:
        if hand is None:  # at a wrist that is out of sight, a hand is more likely somebody else's
            return _REACH * min(1, 0.2 + 2 * float(body.visible[WRISTS[side]]))
        return float(np.linalg.norm(hand[WRIST, :2] - body.points[WRISTS[side]])) / face_size

    pairs = permutations([*found, None, None], 2)
    return list(min(pairs, key=lambda pair: distance(pair[0], 0) + distance(pair[1], 1)))


def knuckles_of(body: Body, side: int) -> Array:
    return np.asarray((2 * body.points[FOREFINGERS[side]] + body.points[LITTLE_FINGERS[side]]) / 3)


def _empty_wrists(body: Body, found: list[Hand], face_size: float) -> list[int]:
    sides = by_side(body, found, face_size)
    return [side for side, hand in enumerate(sides) if hand is None and body.visible[WRISTS[side]] > 0.3]


def _is_within_reach(hand: Hand, face: Detection, body: Body | None) -> bool:
    places = np.vstack([face.centre, *(body.points[WRISTS] if body else [])])
    nearest = np.linalg.norm(hand[:, None, :2] - places, axis=2).min() / face.size
    return bool(nearest < _REACH and _HAND_SIZES[0] < hands.size_of(hand) / face.size < _HAND_SIZES[1])
