"""Drawing limbs and hands in plain colours."""

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points
from mien.core.faces import hands
from mien.core.faces.hands import FINGERS, Hand

EDGE, LIT = 0.68, 1.07  # of a colour


def draw_shapes(image: Array, outlines: list[Points], colour: Array, edge: float) -> None:
    """As one piece, with a darker line of that width around it."""
    fixed = [np.rint(outline.clip(-1e6, 1e6) * 16).astype(np.int32) for outline in outlines]
    if edge:
        cv2.polylines(image, fixed, True, (EDGE * colour).tolist(), max(2, round(2 * edge)), cv2.LINE_AA, 4)
    for outline in fixed:
        cv2.fillConvexPoly(image, outline, colour.tolist(), cv2.LINE_AA, 4)


def draw_hand(image: Array, hand: Hand, skin: Array) -> None:
    """From the back to the front, so that a bent finger lies over the palm or behind it."""
    (palm, *bones), edge = hands.outlines(hand), 0.02 * hands.size_of(hand)
    roots = bones[::3]
    pieces = [(hand[[hands.WRIST, *hands.KNUCKLES], 2].mean(), [palm, roots[0]], skin)]
    for number, finger in enumerate(FINGERS):
        own = bones[3 * number + (not number) : 3 * number + 3]  # the thumb's first bone is part of the palm
        pieces.append((hand[finger[1:], 2].mean(), own, (skin * LIT).clip(0, 255)))
    for _, outlines, colour in sorted(pieces, key=lambda piece: -piece[0]):
        draw_shapes(image, outlines, colour, edge)
