"""The anonymizers by name."""

from pathlib import Path

from mien.core.base.arrays import Array
from mien.core.base.choices import Method, Preset
from mien.core.base.errors import MienError
from mien.core.base.models import DEFAULT_MODEL
from mien.core.base.shelves import RUNS
from mien.core.methods import controls
from mien.core.methods.base import Anonymizer
from mien.core.methods.generative import Generative
from mien.core.synthesis.painter import load_painter

_CONTROLS = {Method.GREY: controls.grey, Method.BLUR: controls.blur, Method.PIXELATE: controls.pixelate}


def make_anonymizer(
    method: Method = Method.DEFAULT,
    model: str | None = None,
    landmark_weights: Array | None = None,
    privacy: float = 0,
) -> Anonymizer:
    """`model` is a run's name or a model's folder. A run brings the landmark set it was trained with."""
    run = None
    if model and (RUNS.has(model) or not Path(model).is_dir()):
        from mien.core.jobs.refits import current_model_of
        from mien.core.jobs.runs import Run

        run = Run.load(model)
    if method is Method.LANDMARKS and landmark_weights is None and run:
        landmark_weights = run.landmark_weights
    if (method is Method.LANDMARKS) != (landmark_weights is not None):
        raise MienError("The method 'landmarks' needs a landmark set, and no other method takes one.")
    if not 0 <= privacy <= 1:
        raise MienError(f"Privacy runs from 0 to 1, not to {privacy}.")
    if privacy and method is not Method.DEFAULT:
        raise MienError("Only the default method has a privacy control.")
    if method in _CONTROLS:
        if model:
            raise MienError(f"The method '{method}' uses no model.")
        return controls.Control(_CONTROLS[method])

    folder = DEFAULT_MODEL if not model else current_model_of(model) if run else Path(model).absolute()
    preset = run.preset if run else Preset.COMPACT
    if preset is not Preset.COMPACT and landmark_weights is None:
        raise MienError(
            f"The run {model!r} is the thesis's GAN, which works only with the method 'landmarks'."
        )
    return anonymizer_in(folder, preset, landmark_weights, privacy)


def anonymizer_in(
    folder: Path, preset: Preset, landmark_weights: Array | None, privacy: float = 0
) -> Anonymizer:
    if preset is Preset.COMPACT or landmark_weights is None:
        return Generative(load_painter(folder), landmark_weights, privacy)
    from mien.core.methods.deep_privacy import DeepPrivacy

    return DeepPrivacy((folder / "generator.onnx").read_bytes(), landmark_weights)
