"""The synthetic demo cohort, the sample and the README's picture. `python -m mien.train.shipped.demo` draws them."""

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.files import write_atomically
from mien.core.base.keys import Key
from mien.core.base.models import ASSETS
from mien.core.faces.landmarks import find_faces
from mien.core.media.previews import jpeg
from mien.core.methods.generative import Generative
from mien.core.pipeline.covers import COVERS, Cover
from mien.core.pipeline.photo import anonymize_image
from mien.core.pipeline.settings import Settings
from mien.core.synthesis.code import CODE, entries
from mien.core.synthesis.cues import LIGHT
from mien.core.synthesis.painter import load_painter
from mien.core.synthesis.reader import FaceState
from mien.core.synthesis.stand_ins import draw_stand_in

PEOPLE, TAKES = 12, 2
# In standard deviations, for the numbers of the code that have these in their names.
EXPRESSIONS = {
    "neutral": {"mouthSmile": -0.85, "lip gap, sides": -0.85, "eye opening": 0.5, "browDown": -0.2},
    "happy": {"mouthSmile": 1.6, "lip gap, sides": 1.1, "eye opening": -0.1},
    "sad": {"mouthSmile": -0.9, "lip gap, sides": -0.85, "corner lift": -1.5, "mouthFrown": 2.0, "browInnerUp": 1.3, "eye opening": -0.3},
    "surprised": {"mouthSmile": -0.8, "lip gap, sides": 1.6, "jawOpen": 2.8, "mouth 0": 2.0, "eye opening": 1.6, "browInnerUp": 1.6, "browOuterUp": 1.6},
}  # fmt: skip
SIZE_WH, ZOOM = (288, 352), 0.75
HEAD_TOP = 16  # px of the picture above a head's own
_Y, _X = np.mgrid[: SIZE_WH[1], : SIZE_WH[0]]


def picture(artist: Generative, person: int, emotion: str, take: int) -> Rgb:
    """An invented head on plain shoulders."""
    model, rng = artist.painter.model, np.random.default_rng(person)
    yaw, pitch, strength = (
        np.random.default_rng([person, list(EXPRESSIONS).index(emotion), take]).normal(size=3).tolist()
    )
    wanted = {part: value * (1 + 0.12 * strength) for part, value in EXPRESSIONS[emotion].items()}
    wanted |= {"yaw": 0.2 * yaw, "pitch": 0.2 * pitch, "gaze": 0}
    known, values = (
        entries(*wanted),
        sum((value * entries(part) for part, value in wanted.items()), np.zeros(len(CODE))),
    )
    state = FaceState(model.likeliest_code(known, values[known]), np.zeros(len(LIGHT)))
    head = artist.wearing(None, draw_stand_in(model, rng), state)
    pixels, opacity = (cv2.resize(x, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_AREA) for x in head[:2])
    image = ((232 - 0.08 * _Y)[..., None] * [0.97, 0.985, 1]).astype(np.uint8)
    colour = rng.uniform(60, 120) + rng.normal(0, 16, 3)
    _dress(image, colour, 0)
    place = image[HEAD_TOP : HEAD_TOP + len(pixels)]
    place[:] = cv2.blendLinear(pixels, place, opacity, 1 - opacity)
    _dress(image, colour, 1)
    return image


def _dress(image: Rgb, colour: Array, neckline: int) -> None:
    """A plain shirt: its back without a `neckline`, and its front with one."""
    across = np.abs(_X - SIZE_WH[0] / 2)
    shoulders = 232 + 0.36 * across + (across / 72) ** 5
    below = _Y - np.maximum(shoulders, neckline * (274 - across**2 / 95))
    cloth = colour * (0.85 + 0.25 * np.exp(-(_Y - shoulders).clip(0) / 40))[..., None]
    image[:] = image + np.clip(below / 1.5, 0, 1)[..., None] * (cloth - image)


def _in_each_cover(artist: Generative, photos: list[Rgb]) -> Rgb:
    """A row for each photo: it, then its copies."""

    def copy(photo: Rgb, cover: Cover) -> Rgb:
        drawn = anonymize_image(photo, find_faces(photo), Settings(artist, cover, Key(b"example"))).picture
        drawn = cv2.resize(
            drawn, None, fx=len(photo) / len(drawn), fy=len(photo) / len(drawn), interpolation=cv2.INTER_AREA
        )
        return drawn[:, (drawn.shape[1] - photo.shape[1]) // 2 :][:, : photo.shape[1]]

    return np.vstack(
        [np.hstack([photo, *(copy(photo, cover) for cover in COVERS.values())]) for photo in photos]
    )


def main() -> None:
    artist = Generative(load_painter())
    for person in range(PEOPLE):
        for emotion in EXPRESSIONS:
            for take in range(TAKES):
                path = ASSETS / "demo" / f"invented-{person + 1:02}" / emotion / f"{take + 1}.jpg"
                write_atomically(path, jpeg(picture(artist, person, emotion, take)))
    emotions = ["happy", "surprised", "neutral", "sad", "happy", "surprised"]
    group = [picture(artist, person, emotion, 0) for person, emotion in enumerate(emotions)]
    write_atomically(ASSETS / "sample.jpg", jpeg(np.vstack([np.hstack(group[:3]), np.hstack(group[3:])])))
    write_atomically(ASSETS.parent / "docs/example.jpg", jpeg(_in_each_cover(artist, group[:2])))


if __name__ == "__main__":
    main()
