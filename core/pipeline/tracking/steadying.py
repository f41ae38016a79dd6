"""Calming the noise of one frame's measurements with those of the frames around it."""

import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces import hands, heads
from mien.core.faces.bodies import Body
from mien.core.faces.hands import Hand
from mien.core.synthesis.figure import Figure

SMOOTHING_SECONDS = 0.08
BODY_SECONDS, HAND_GAP_SECONDS = 0.04, 0.11
HAND_NOISE = 0.08  # of its size


def smoothed(values: Array, seconds: Array, noise: float) -> Array:
    """The first row, averaged with those near it in time and in value. So a blink is not flattened."""
    weights = np.exp(
        -0.5 * ((seconds[:, None] / SMOOTHING_SECONDS) ** 2 + ((values - values[0]) / noise) ** 2)
    )
    return np.asarray((weights * values).sum(0) / weights.sum(0))


def steady_figure(around: list[tuple[float, Figure]]) -> Figure:
    """`around` holds a person's figures, each with its time from now."""
    around = sorted(around, key=lambda pair: abs(pair[0]))
    head = heads.mean_head([f.head for _, f in around], _weights([t for t, _ in around], SMOOTHING_SECONDS))
    body, seen = None, [(t, figure.body) for t, figure in around if figure.body]
    if seen:
        weights = _weights([t for t, _ in seen], BODY_SECONDS)
        body = Body(*(np.average(values, 0, weights) for values in zip(*(b for _, b in seen), strict=True)))
    return Figure(head, body, _steady_hands([(t, f.hands) for t, f in around if abs(t) <= HAND_GAP_SECONDS]))


def _steady_hands(around: list[tuple[float, list[Hand]]]) -> list[Hand]:
    """A hand that is seen just before and just after is drawn between the two."""
    steady, left = [], [(t, hand) for t, found in around for hand in found]
    while left:
        first = left[0][1]
        same: dict[float, Hand] = {}
        for t, hand in sorted(left, key=lambda pair: _apart(first, pair[1])):
            if _apart(first, hand) < 1:
                same.setdefault(t, hand)
        left = [(t, hand) for t, hand in left if same.get(t) is not hand]
        times, values = np.array(list(same)), np.reshape(list(same.values()), (len(same), -1))
        if times[0] == 0:
            steady.append(smoothed(values, times, HAND_NOISE * hands.size_of(first)).reshape(-1, 3))
        elif times.min() < 0 < times.max():
            steady.append(np.average(values, 0, 1 / (np.abs(times) + 1e-3)).reshape(-1, 3))
    return hands.distinct([*steady])


def _apart(first: Hand, second: Hand) -> float:
    return float(np.linalg.norm((first - second)[:, :2], axis=1).mean() / hands.size_of(first))


def _weights(seconds: list[float], width: float) -> Array:
    squares = (np.array(seconds) / width) ** 2
    return np.asarray(np.exp(-0.5 * (squares - squares.min())))
