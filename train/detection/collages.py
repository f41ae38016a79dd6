"""Training pictures: faces at any angle and in any light, cut off and half hidden, among things that are no faces."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.faces import geometry, yunet
from mien.core.media.previews import resized
from mien.core.media.read import read_rgb

_FACE_SIZE, _GROUND_SIDE = 88, 640  # at which they are kept in memory
_Rng = np.random.Generator


@dataclass(frozen=True)
class Head:
    image: Rgb
    centre: Array
    size: float
    keypoints: Array


class Label(NamedTuple):
    centre: Array
    size: float
    radians: float  # of the line from the eyes to the mouth; 0 is upright
    counts: bool  # an eye or the mouth is in view; otherwise it is neither rewarded nor punished


def head_in(path: Path) -> Head | None:
    """The one clear face of a portrait."""
    image = read_rgb(path)
    points, scores = yunet.scan(image, 0.75)
    if not len(scores) or np.ptp(points[:, :2].mean(1), axis=0).max() > len(image) / 4:
        return None
    best = points[scores.argmax()]
    factor = _FACE_SIZE / (best[1] - best[0]).max()
    return Head(resized(image, factor), best[:2].mean(0) * factor, _FACE_SIZE, best[2:] * factor)


def ground_in(path: Path) -> Rgb | None:
    """A picture, unless it may show a face."""
    image = read_rgb(path)
    image = resized(image, min(1, _GROUND_SIDE / max(image.shape[:2])))
    return None if min(image.shape[:2]) < 100 or len(yunet.scan(image, 0.8)[1]) else image


@dataclass(frozen=True)
class Collages:
    crops: list[Head]  # tight
    busts: list[Head]  # with hair, clothes and a background
    grounds: list[Rgb]
    likeness: Callable[[Rgb], float] | None = (
        None  # to a face. With it, each background is the likest of several.
    )

    def draw(self, side: int, sizes: tuple[float, float], rng: _Rng) -> tuple[Rgb, list[Label]]:
        """A square picture and its faces, whose sizes lie between `sizes`."""
        canvas, labels = self._faceless(side, sizes[1], rng), list[Label]()
        if self.likeness:
            canvas = max(
                [canvas, *(self._faceless(side, sizes[1], rng) for _ in range(11))], key=self.likeness
            )
        for _ in range(rng.integers(4)):  # so that a pasted outline is no sign of a face
            width = round(_log_uniform(*sizes, rng) * 1.4)
            patch = _lit(self._faceless(width, sizes[1] / 2, rng), rng)
            head = Head(patch, np.full(2, width / 2), width / 1.4, np.zeros((5, 2)))
            _paste(canvas, head, _placing(head, rng.uniform(0, side, 2), head.size, rng), rng)
        for _ in range(rng.integers(2, 7) * (rng.random() < (0.7 if self.likeness else 0.85))):
            size = _log_uniform(*sizes, rng)
            centre = rng.uniform(0, side, 2)
            centre = np.where(
                rng.random(2) < 0.15, side * (centre > side / 2) + rng.normal(0, 0.15 * size, 2), centre
            )
            if all(np.linalg.norm(centre - other.centre) > 0.72 * (size + other.size) for other in labels):
                labels.append(self._plant(canvas, centre, size, labels, rng))
        canvas = _recorded(canvas, rng)
        return canvas, [label._replace(counts=label.counts and _shows(label, canvas)) for label in labels]

    def _plant(self, canvas: Rgb, centre: Array, size: float, others: list[Label], rng: _Rng) -> Label:
        pool = self.busts if rng.random() < 0.3 else self.crops
        # Profiles are rare in the photos, so they are drawn more often.
        heads = [pool[i] for i in rng.integers(len(pool), size=25 if rng.random() < 0.3 else 1)]
        head = min(heads, key=lambda head: np.linalg.norm(head.keypoints[0] - head.keypoints[1]))
        pixels = head.image.copy()
        if rng.random() < 0.25:
            self._hide_part(pixels, head, rng)
        softness = _log_uniform(0.5, 4.5, rng) * (rng.random() < 0.4)
        pixels = cv2.GaussianBlur(pixels, (0, 0), max(softness, 0.35 * head.size / size))
        to_canvas = _placing(head, centre, size, rng)
        # Only the first may spread, since it would hide the others.
        _paste(
            canvas,
            Head(_lit(pixels, rng), head.centre, head.size, head.keypoints),
            to_canvas,
            rng,
            not others,
        )
        points = geometry.transform(to_canvas, head.keypoints)
        seen: Array = np.all((points > 0.04 * size) & (points < len(canvas) - 0.04 * size), axis=1)
        across, down = points[3:].mean(0) - points[:2].mean(0)
        return Label(centre, size, float(np.arctan2(across, down)), bool(seen[:2].any() or seen[3:].all()))

    def _hide_part(self, pixels: Rgb, head: Head, rng: _Rng) -> None:
        """The mouth, a side, the eyes or any patch, as by a mask, a hand or dark glasses."""
        places = [(0, 0.38, 0.55, 0.28), (0.34, 0, 0.28, 0.6), (-0.34, 0, 0.28, 0.6), (0, -0.12, 0.5, 0.13)]
        place = [*places, (*rng.uniform(-0.3, 0.3, 2), 0.2, 0.25)][rng.integers(5)] + rng.normal(0, 0.03, 4)
        box = (head.centre + place[:2] * head.size).tolist(), (2 * place[2:].clip(0.02) * head.size).tolist()
        mask, turned = np.zeros(pixels.shape[:2], np.uint8), (*box, rng.normal(0, 8))
        if rng.random() < 0.5:
            cv2.ellipse(mask, turned, 1, -1)
        else:
            cv2.fillConvexPoly(mask, cv2.boxPoints(turned).astype(np.int32), 1)
        cv2.copyTo(cv2.resize(self._faceless(64, 40, rng), mask.shape[::-1]), mask, pixels)

    def _faceless(self, side: int, largest_face: float, rng: _Rng) -> Rgb:
        kind = rng.random()
        if kind < 0.07:
            return _dead_leaves(side, rng)
        if kind < 0.2:
            return _with_hands(self._faceless(side, largest_face, rng), self._skin(rng), largest_face, rng)
        if kind < 0.55:
            image = self.grounds[rng.integers(len(self.grounds))]
            centre, scale = rng.uniform(0, image.shape[1::-1]), _log_uniform(0.4, 2.5, rng)
        else:  # hair, ears, skin and clothes, far enough from the face or too large to be one
            head = self.busts[rng.integers(len(self.busts))]
            image, scale = head.image, largest_face * _log_uniform(2.2, 6, rng) / head.size
            angle, away = rng.uniform(0, 2 * np.pi), rng.uniform(0.3, 0.9) * head.size + 0.4 * side / scale
            centre = head.centre + away * np.array([np.cos(angle), np.sin(angle)])
        turn = cv2.getRotationMatrix2D(centre.tolist(), _degrees(rng), scale)
        turn = turn + np.c_[np.zeros((2, 2)), side / 2 - centre]
        border = cv2.BORDER_REFLECT if kind < 0.55 else cv2.BORDER_REPLICATE
        piece = cv2.warpAffine(image, turn, (side, side), borderMode=border)
        if kind < 0.55 and rng.random() < 0.4:  # in a skin's colour, as hands and arms are
            tint = self._skin(rng) / (piece[::4, ::4].mean() + 5)
            piece = cv2.transform(piece, np.outer(tint, [0.3, 0.5, 0.2]))
        return piece

    def _skin(self, rng: _Rng) -> Array:
        return np.asarray(self.crops[rng.integers(len(self.crops))].image[40:70, 40:70].mean((0, 1)))


def _shows(label: Label, canvas: Rgb) -> bool:
    """Shadow upon shadow can leave nothing of a face."""
    (left, top), (right, bottom) = (label.centre + label.size * np.array([[-0.3], [0.3]])).clip(0).astype(int)
    middle = canvas[top:bottom, left:right, 1]
    return bool(middle.size > 4 and middle.std() > 0.7)


def _placing(head: Head, centre: Array, size: float, rng: _Rng) -> Array:
    linear = cv2.getRotationMatrix2D((0, 0), _degrees(rng), size / head.size)[:, :2] * [
        rng.choice([-1, 1]),
        1,
    ]
    return np.c_[linear, centre - linear @ head.centre]


def _paste(canvas: Rgb, head: Head, to_canvas: Array, rng: _Rng, spreads: bool = False) -> None:
    opacity: Array = np.zeros(head.image.shape[:2], np.float32)
    reach = head.size * rng.uniform([0.42, 0.55], [1.3, 1.6] if spreads else [0.6, 0.75])
    if rng.random() < 0.6:
        cv2.ellipse(opacity, (head.centre.tolist(), (2 * reach).tolist(), 0), 1, -1)
    else:
        start, end = np.array([head.centre - reach, head.centre + reach], int).tolist()
        cv2.rectangle(opacity, start, end, 1, -1)
    opacity = cv2.blur(opacity, (int(rng.choice([2, 5, 13])),) * 2, borderType=cv2.BORDER_CONSTANT)
    opacity, size_wh = cv2.warpAffine(opacity, to_canvas, canvas.shape[:2]), canvas.shape[:2]
    pixels = cv2.warpAffine(head.image, to_canvas, size_wh, borderMode=cv2.BORDER_REPLICATE)
    canvas[:] = cv2.blendLinear(pixels, canvas, opacity, 1 - opacity)


def _lit(pixels: Rgb, rng: _Rng) -> Rgb:
    """As it is, in shadow, washed out or overexposed, and sometimes grey or tinted."""
    colours = np.full((3, 3), 1 / 3) if rng.random() < 0.15 else np.eye(3)
    low, cast = rng.uniform(0.2, 0.7), rng.normal(1, 0.07 if rng.random() < 0.8 else 0.25, (3, 1))
    gain, lift = [
        (1, 0),
        (_log_uniform(0.03, 0.5, rng), 0),
        (low, rng.uniform(0.3, 1.15) * 255 * (1 - low)),
        (1 + low, 0),
    ][rng.choice(4, p=[0.58, 0.2, 0.17, 0.05])]
    return cv2.transform(pixels, np.c_[colours * gain * cast, lift * cast])


def _recorded(canvas: Rgb, rng: _Rng) -> Rgb:
    """With a camera's exposure, noise and compression."""
    if rng.random() < 0.25 and np.median(canvas[::4, ::4]) > 40:
        canvas = cv2.convertScaleAbs(canvas, alpha=_log_uniform(0.04, 0.8, rng) ** 0.8)
    if rng.random() < 0.3:
        noise = (
            rng.standard_normal((*canvas.shape[:2], 1), np.float32) * rng.uniform(0, 0.4) * np.sqrt(canvas)
        )
        canvas = (canvas + noise + 0.5).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        packed = cv2.imencode(".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 98))])[1]
        canvas = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return canvas


def _dead_leaves(side: int, rng: _Rng) -> Rgb:
    """Overlapping ovals of all sizes, which have the statistics of photographs (Lee, Mumford and Huang 2001)."""
    colours = rng.uniform(0, 255, (5, 1)) + rng.normal(0, 25, (5, 3))
    canvas = np.full((side, side, 3), colours[0].clip(0, 255), np.uint8)
    for size in np.sort(3 / rng.uniform(0.02, 1, 40))[::-1]:
        oval = rng.uniform(0, side, 2).tolist(), (size, size * rng.uniform(0.2, 3)), rng.uniform(0, 180)
        cv2.ellipse(canvas, oval, (colours[rng.integers(5)] * rng.uniform(0.6, 1.2)).tolist(), -1)
    return cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.5, 2))


def _with_hands(canvas: Rgb, skin: Array, largest_face: float, rng: _Rng) -> Rgb:
    """Hands pass for faces more than anything else, and the photos hold few. These are shaded, bent rods."""
    size, meeting = largest_face * rng.uniform(0.4, 1), rng.uniform(0, len(canvas), 2) @ [1, 1j]

    def rod(points: list[complex], width: float) -> None:
        line, light = np.array(points)[:, None].view(float), rng.uniform(0.75, 1.15)
        for share, shade in ((1.1, rng.uniform(0.35, 0.75)), (0.85, 0.88), (0.5, 1)):
            thickness, colour = max(1, round(share * width)), (skin * shade * light).tolist()
            cv2.polylines(
                canvas,
                [np.rint(line - (1 - share) * width / 4).astype(np.int32)],
                False,
                colour,
                thickness,
                cv2.LINE_AA,
            )

    for _ in range(rng.integers(1, 4)):
        way = size * np.exp(2j * np.pi * rng.random())
        palm, bend = meeting - way * rng.uniform(0, 0.45) + way * 0.15j * rng.normal(), rng.normal(0, 0.7)
        rod([palm - way * rng.uniform(0.2, 1.2), palm], 0.3 * size)
        rod([palm - 0.1 * way, palm + 0.05 * way], 0.45 * size)
        for finger in range(-2, 3):
            knuckle = palm + way * (0.17 + 0.1j * finger)
            step = 0.2 * way * np.exp(1j * (finger * rng.uniform(0, 0.3) + rng.normal(0, 0.15)))
            rod(
                [knuckle, knuckle + step, knuckle + step * (1 + rng.random() * np.exp(1j * bend))],
                0.11 * size,
            )
    return cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.5, 1.2))


def _degrees(rng: _Rng) -> float:
    """Any angle, and the right angles more often."""
    return float(
        rng.uniform(0, 360) if rng.random() < 0.5 else 90 * rng.choice([0, 0, 1, 2, 3]) + rng.normal(0, 3)
    )


def _log_uniform(low: float, high: float, rng: _Rng) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
