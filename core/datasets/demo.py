"""The synthetic demo cohort and sample picture. `python -m core.datasets.demo` draws them into assets/."""

import cv2
import numpy as np

from core.anonymizers.generative import Generative, Reading, portrait_light
from core.arrays import Array, Points, Rgb
from core.files import write_atomically
from core.media.previews import jpeg
from core.models import ASSETS, DEFAULT_MODEL
from core.synthesis.mesh import CROP, with_forehead
from core.synthesis.painter import load_painter
from core.synthesis.stand_ins import StandIn, draw_stand_in

PEOPLE, TAKES = 12, 2
EXPRESSIONS = {
    "neutral": {"neutral": 1.1, "lip gap": -1.0, "happy": -0.7},
    "happy": {"happy": 1.5, "lip gap": 0.7},
    "sad": {
        "sad": 1.2,
        "lip gap": -0.9,
        "corner lift, left": -0.9,
        "corner lift, right": -0.9,
        "mouth width": -0.4,
    },
    "surprised": {
        "surprise": 2.4,
        "lip gap": 1.7,
        "mouth width": -0.9,
        "mouth 0": 2.0,
        "eye opening, left": 1.5,
        "eye opening, right": 1.5,
        "inner brow, left": 1.3,
        "inner brow, right": 1.3,
    },
}
MARGIN_XY = np.array([48, 72])  # of a picture around its crop
SIZE_WH = (288, 352)


def picture(anonymizer: Generative, person: int, emotion: str, take: int) -> Rgb:
    """The generator draws the face into a plain figure with hair and shoulders."""
    model, looks = anonymizer.painter.model, np.random.default_rng(person)
    stand_in = StandIn(0.75 * draw_stand_in(model, looks).identity)  # plain enough to be drawn a second time
    yaw, pitch, strength = np.random.default_rng([person, list(EXPRESSIONS).index(emotion), take]).normal(
        size=3
    )
    known = {name: value * (1 + 0.12 * strength) for name, value in EXPRESSIONS[emotion].items()}
    expression = model.likeliest_code(known | {"yaw": 0.2 * yaw, "pitch": 0.2 * pitch})
    code, shape = stand_in.wearing(model, expression)
    light = portrait_light(model, stand_in)
    plain, _, _ = anonymizer.draw(
        reading := Reading(shape, code, code, code, expression, light), stand_in, None
    )
    image = _figure(
        shape + MARGIN_XY, np.median(plain[80:120, 60:130], axis=(0, 1)), stand_in, model.traits, looks
    )
    crop = image[MARGIN_XY[1] :, MARGIN_XY[0] :][:CROP, :CROP]
    crop[:] = anonymizer.draw(reading, stand_in, crop.copy()).over(crop.copy())
    return image


def _figure(shape: Points, skin: Array, stand_in: StandIn, traits: Array, rng: np.random.Generator) -> Rgb:
    male, age = (stand_in.identity @ traits)[:2]
    hair = np.array([38, 28, 23]) * rng.uniform(0.7, 1.7) + 55 * np.clip(age - 0.7, 0, 1.5)
    y, x = np.mgrid[: SIZE_WH[1], : SIZE_WH[0]].astype(np.float32)
    strands = cv2.GaussianBlur(rng.normal(size=x.shape), (0, 0), sigmaX=0.8, sigmaY=9)
    image = (232 - 0.08 * y)[..., None] * [0.97, 0.985, 1]
    (left, eyes), right, (middle, chin) = shape[0], shape[16, 0], shape[8]
    half = (right - left) / 2

    def oval(
        cx: float,
        cy: float,
        rx: float,
        ry: float,
        colour: Array,
        shade: Array | float,
        below: Array | bool = True,
    ) -> None:
        radius = np.hypot((x - cx) / rx, (y - cy) / ry)
        opacity = cv2.GaussianBlur(((radius < 1) & below).astype(np.float32), (0, 0), 1.2)[..., None]
        image[:] += opacity * (((1.05 - 0.25 * radius**3) * shade)[..., None] * colour - image)

    if male < 0:
        oval(middle, eyes + 40, half + 27, 135, hair, 1 + 2 * strands, y < chin + 30)
    oval(middle, chin + 125, 150, 105, rng.uniform(50, 150, 3), 1 + 0.1 * strands)
    oval(middle, chin - 25, 0.78 * half, 85, skin, np.clip(0.7 + (y - chin) / 200, 0.6, 0.95))
    for side in (left - 1, right + 1) if male >= 0 else ():
        oval(side, eyes + 20, 14, 25, skin, 0.85)
    oval((left + right) / 2, eyes - 6, half + 14, 96, hair, 1 + 2 * strands, y < eyes + 4)
    oval((left + right) / 2, with_forehead(shape)[71, 1] + 62, half + 2, 80, skin, 1.0)
    return (image + rng.normal(0, 1.5, (*x.shape, 1))).clip(0, 255).astype(np.uint8)


def main() -> None:
    anonymizer = Generative(load_painter(DEFAULT_MODEL))
    for person in range(PEOPLE):
        for emotion in EXPRESSIONS:
            for take in range(TAKES):
                path = ASSETS / "demo" / f"invented-{person + 1:02}" / emotion / f"{take + 1}.jpg"
                write_atomically(path, jpeg(picture(anonymizer, person, emotion, take)))
    emotions = ["happy", "surprised", "neutral", "sad", "happy", "surprised"]
    group = [picture(anonymizer, person, emotion, 0) for person, emotion in enumerate(emotions)]
    write_atomically(ASSETS / "sample.jpg", jpeg(np.vstack([np.hstack(group[:3]), np.hstack(group[3:])])))


if __name__ == "__main__":
    main()
