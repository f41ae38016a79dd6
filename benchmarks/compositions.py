"""Seeded pictures and clips in which known faces are made hard to find."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mien.core.base.arrays import Affine, Array, Points, Rgb
from mien.core.faces import geometry

FRAMES_WH = ((640, 480), (1280, 720), (1920, 1080))
# The range of a face's size under each hardship, in pixels. A close-up's follows the frame.
SIZES = {
    "size": (24, 400),
    "close-up": (0, 0),
    "angle": (40, 400),
    "dark face": (40, 400),
    "dark picture": (40, 400),
    "glare": (40, 400),
    "blur": (40, 400),
    "occlusion": (60, 400),
    "half in frame": (60, 400),
    "quarter in frame": (80, 400),
}
SIDEWAYS_SHARE = 0.2  # of the faces, whatever their hardship


@dataclass(frozen=True)
class Portrait:
    image: Rgb
    box_xyxy: Array
    keypoints: Points  # eyes, nose tip, mouth corners

    @property
    def size(self) -> float:
        return float((self.box_xyxy[2:] - self.box_xyxy[:2]).max())

    @property
    def features(self) -> Points:
        """The keypoints, the brows and the chin's top: what a cover must hide."""
        eyes, corners = self.keypoints[:2], self.keypoints[3:]
        down = corners.mean(0) - eyes.mean(0)
        return np.vstack([self.keypoints, eyes - 0.25 * down, corners.mean(0) + 0.2 * down])


@dataclass(frozen=True)
class Planted:
    portrait: Portrait
    centre: Array
    size: float
    degrees: float = 0
    gain: float = 1
    lift: float = 0  # levels added, as by glare
    blur: float = 0  # sigma, as a share of the size
    hidden: Array | None = None  # a box of the portrait, behind a piece of the ground

    @property
    def to_frame(self) -> Affine:
        middle = self.portrait.box_xyxy.reshape(2, 2).mean(0)
        turn = cv2.getRotationMatrix2D(middle.tolist(), self.degrees, self.size / self.portrait.size)
        return np.asarray(turn + np.c_[np.zeros((2, 2)), self.centre - middle])

    def features_in_view(self, size_wh: tuple[int, ...]) -> Array:
        points = self.portrait.features
        if self.hidden is not None:
            points = points[~((points >= self.hidden[:2]) & (points <= self.hidden[2:])).all(1)]
        points = np.rint(geometry.transform(self.to_frame, points)).astype(int)
        return np.asarray(points[((points >= 0) & (points < size_wh)).all(1)])


@dataclass(frozen=True)
class Composition:
    ground: Rgb
    faces: list[Planted]  # the hard one first. A clear one beside it keeps the picture from being withheld.
    gain: float = 1

    def rendered(self) -> Rgb:
        image = self.ground.copy()
        for face in reversed(self.faces):
            _paint(image, face, self.ground)
        return cv2.convertScaleAbs(image, alpha=self.gain)

    def in_motion(self, count: int, rng: np.random.Generator) -> Iterator[Composition]:
        """The hard face sways, and the light fades from full to the composition's own in the first half."""
        hard, sway = self.faces[0], rng.normal(0, 0.04, 2)
        for t in np.linspace(0, 2, count):
            centre = hard.centre + hard.size * sway * np.sin(3 * t)
            moved = replace(hard, centre=centre, gain=hard.gain ** min(t, 1))
            yield Composition(self.ground, [moved, *self.faces[1:]], self.gain ** min(t, 1))


def compose(
    hardship: str, portraits: list[Portrait], grounds: list[Rgb], rng: np.random.Generator
) -> Composition:
    size_wh = np.array(FRAMES_WH[rng.integers(len(FRAMES_WH))])
    first, second = (portraits[i] for i in rng.choice(len(portraits), 2, replace=False))
    degrees = 90.0 * rng.integers(1, 4) * (rng.random() < SIDEWAYS_SHARE)
    if hardship == "close-up":
        size_wh = size_wh[::-1] if rng.random() < 0.5 else size_wh
        face = Planted(first, size_wh / 2, rng.uniform(0.6, 1.15) * size_wh.min(), degrees)
        return Composition(_ground(grounds, size_wh, rng), [face])

    # The hard face has the left half of the frame, and then the sides are swapped at random.
    low, high = SIZES[hardship]
    size = float(np.exp(rng.uniform(np.log(low), np.log(min(high, size_wh[0] / 4)))))
    face = Planted(first, rng.uniform(0.7 * size, size_wh * [0.5, 1] - 0.7 * size), size, degrees)
    clear = Planted(second, size_wh * [0.8, rng.uniform(0.35, 0.65)], rng.uniform(0.1, 0.2) * size_wh[0])
    face = _made_hard(face, hardship, size_wh, rng)
    faces = [face, clear]
    if hardship.split()[-1] != "frame" and rng.random() < 0.5:
        faces = [replace(f, centre=f.centre * [-1, 1] + [size_wh[0], 0]) for f in faces]
    gain = _dim(rng) if hardship == "dark picture" else 1
    return Composition(_ground(grounds, size_wh, rng), faces, gain)


def _made_hard(face: Planted, hardship: str, size_wh: Array, rng: np.random.Generator) -> Planted:
    keypoints = geometry.transform(face.to_frame, face.portrait.keypoints) - face.centre
    match hardship:
        case "angle":
            return replace(face, degrees=rng.uniform(0, 360))
        case "dark face":
            return replace(face, gain=_dim(rng))
        case "glare":
            gain = rng.uniform(0.25, 0.6)
            return replace(face, gain=gain, lift=rng.uniform(0.7, 1.1) * 255 * (1 - gain))
        case "blur":
            return replace(face, blur=rng.uniform(0.01, 0.04))
        case "occlusion":  # the mouth, the eyes, or one side
            shares = [[0, 0.6, 1, 1.1], [0, 0.25, 1, 0.5], [-0.1, 0, 0.42, 1], [0.58, 0, 1.1, 1]]
            start, end = face.portrait.box_xyxy.reshape(2, 2)
            hidden = start + np.reshape(shares[rng.integers(4)], (2, 2)) * (end - start)
            return replace(face, hidden=hidden.ravel())
        case "half in frame":  # the left, top or bottom edge runs through the middle of the keypoints
            axis, edge = [(0, 0), (1, 0), (1, size_wh[1])][rng.integers(3)]
            return replace(face, centre=np.where(np.arange(2) == axis, edge - keypoints.mean(0), face.centre))
        case "quarter in frame":  # the nose tip lies in a corner, and an eye is in view
            eye = keypoints[:2][(keypoints[:2] - keypoints[2])[:, 0].argmax()] - keypoints[2]
            if eye[0] < 0.1 * face.size:  # no eye lies to the right of it
                return _made_hard(replace(face, degrees=face.degrees + 90), hardship, size_wh, rng)
            return replace(face, centre=np.array([0, size_wh[1] * (eye[1] < 0)]) - keypoints[2])
    return face


def _dim(rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(0.04), np.log(0.25))))


def _ground(grounds: list[Rgb], size_wh: Array, rng: np.random.Generator) -> Rgb:
    ground = grounds[rng.integers(len(grounds))]
    window = size_wh * (np.array(ground.shape[1::-1]) / size_wh).min() * rng.uniform(0.6, 1)
    (left, top), (width, height) = (
        rng.uniform(0, ground.shape[1::-1] - window).astype(int),
        window.astype(int),
    )
    return cv2.resize(ground[top : top + height, left : left + width], size_wh.tolist())


def _paint(image: Rgb, face: Planted, ground: Rgb) -> None:
    """An oval of the portrait, with hair and shoulders where it has them."""
    portrait, size_wh = face.portrait, image.shape[1::-1]
    pixels, oval = portrait.image.copy(), np.zeros(portrait.image.shape[:2], np.float32)
    middle = portrait.box_xyxy.reshape(2, 2).mean(0).astype(int).tolist()
    cv2.ellipse(oval, middle, (int(0.75 * portrait.size), int(1.1 * portrait.size)), 0, 0, 360, 1, -1)
    if face.hidden is not None:
        left, top, right, bottom = face.hidden.clip(0).astype(int)
        pixels[top:bottom, left:right] = cv2.resize(ground[::8, ::8], oval.shape[::-1])[
            top:bottom, left:right
        ]
    sigma = max(face.blur * portrait.size, 0.4 * portrait.size / face.size)
    pixels = cv2.convertScaleAbs(cv2.GaussianBlur(pixels, (0, 0), sigma), alpha=face.gain, beta=face.lift)
    opacity = cv2.warpAffine(cv2.blur(oval, (5, 5), borderType=cv2.BORDER_CONSTANT), face.to_frame, size_wh)
    image[:] = cv2.blendLinear(cv2.warpAffine(pixels, face.to_frame, size_wh), image, opacity, 1 - opacity)
