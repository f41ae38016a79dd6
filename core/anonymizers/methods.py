"""The anonymizers by name."""

from pathlib import Path

from core.anonymizers import controls
from core.anonymizers.base import Anonymizer
from core.anonymizers.generative import Generative
from core.arrays import Array
from core.choices import Method
from core.errors import MienError
from core.models import ASSETS
from core.synthesis.painter import load_painter

DEFAULT_MODEL = ASSETS / "model"
_CONTROLS = {Method.GREY: controls.grey, Method.BLUR: controls.blur, Method.PIXELATE: controls.pixelate}


def make_anonymizer(
    method: Method = Method.DEFAULT, model: Path | None = None, landmark_weights: Array | None = None
) -> Anonymizer:
    if (method is Method.LANDMARKS) != (landmark_weights is not None):
        raise MienError("The method 'landmarks' needs a landmark set, and no other method takes one.")
    if method not in _CONTROLS:
        return Generative(load_painter(model or DEFAULT_MODEL), landmark_weights)
    if model:
        raise MienError(f"The method '{method}' uses no model.")
    return controls.Control(_CONTROLS[method])
