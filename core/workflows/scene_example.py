"""The scene cover on two invented people, for the Overview."""

from functools import cache

import numpy as np

from mien.core.base.choices import CoverName
from mien.core.base.models import ASSETS
from mien.core.media.previews import jpeg
from mien.core.media.read import read_rgb
from mien.core.workflows.anonymizing import anonymize

GIVES_AWAY = "The expression, gestures, posture and who is where. No pixel of the original."


@cache
def scene_example() -> bytes:
    photos = (read_rgb(ASSETS / f"demo/invented-0{n}/happy/1.jpg") for n in (2, 3))
    return jpeg(np.hstack([anonymize(photo, CoverName.SCENE, "illustration").picture for photo in photos]))
