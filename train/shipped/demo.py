"""The synthetic demo cohort and sample picture. `python -m mien.train.shipped.demo` draws them into assets/."""

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.files import write_atomically
from mien.core.base.models import ASSETS
from mien.core.media.previews import jpeg
from mien.core.synthesis.drawing import draw, portrait_light
from mien.core.synthesis.face_model import FaceModel
from mien.core.synthesis.mesh import with_forehead
from mien.core.synthesis.painter import Painter, load_painter
from mien.core.synthesis.reader import FaceState
from mien.core.synthesis.stand_ins import StandIn, draw_stand_in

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


def picture(painter: Painter, person: int, emotion: str, take: int) -> Rgb:
    """The generator draws the face into a plain figure with hair and shoulders."""
    model, rng = painter.model, np.random.default_rng(person)
    stand_in = StandIn(0.75 * draw_stand_in(model, rng).identity)  # plain enough to be drawn a second time
    yaw, pitch, strength = np.random.default_rng([person, list(EXPRESSIONS).index(emotion), take]).normal(
        size=3
    )
    known = {name: value * (1 + 0.12 * strength) for name, value in EXPRESSIONS[emotion].items()}
    expression = model.likeliest_code(known | {"yaw": 0.2 * yaw, "pitch": 0.2 * pitch})
    state = FaceState(expression, portrait_light(model, stand_in))
    plain, _, shape = draw(painter, stand_in, state)
    image = _figure(shape + MARGIN_XY, np.median(plain[80:120, 60:130], axis=(0, 1)), stand_in, model, rng)
    crop = image[MARGIN_XY[1] :, MARGIN_XY[0] :][: model.crop_size, : model.crop_size]
    crop[:] = draw(painter, stand_in, state, crop.copy()).over(crop.copy())
    return image


def _figure(shape: Points, skin: Array, stand_in: StandIn, model: FaceModel, rng: np.random.Generator) -> Rgb:
    male, age = (stand_in.identity @ model.traits)[:2]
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
    oval((left + right) / 2, with_forehead(model.crop_size, shape)[71, 1] + 62, half + 2, 80, skin, 1.0)
    return (image + rng.normal(0, 1.5, (*x.shape, 1))).clip(0, 255).astype(np.uint8)


def main() -> None:
    painter = load_painter()
    for person in range(PEOPLE):
        for emotion in EXPRESSIONS:
            for take in range(TAKES):
                path = ASSETS / "demo" / f"invented-{person + 1:02}" / emotion / f"{take + 1}.jpg"
                write_atomically(path, jpeg(picture(painter, person, emotion, take)))
    emotions = ["happy", "surprised", "neutral", "sad", "happy", "surprised"]
    group = [picture(painter, person, emotion, 0) for person, emotion in enumerate(emotions)]
    write_atomically(ASSETS / "sample.jpg", jpeg(np.vstack([np.hstack(group[:3]), np.hstack(group[3:])])))


if __name__ == "__main__":
    main()
