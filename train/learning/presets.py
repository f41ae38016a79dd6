"""The trainee of each preset, new or with the weights of an earlier model."""

from pathlib import Path

import torch
from safetensors.torch import load_file

from mien.core.base.arrays import Array
from mien.core.base.choices import Preset
from mien.core.base.models import DEFAULT_MODEL
from mien.train.devices import best_device
from mien.train.learning import compact
from mien.train.learning.compact import CompactTrainee
from mien.train.learning.loop import Trainee
from mien.train.learning.thesis import ThesisTrainee
from mien.train.networks import deep_privacy

BATCH_SIZE = 12
THESIS_WIDTHS = {Preset.THESIS: deep_privacy.WIDTHS, Preset.THESIS_NARROW: (32, 32, 32, 32, 16)}


def new_trainee(preset: Preset, images: int, landmark_weights: Array | None, start: Path | None) -> Trainee:
    """`start` is the default model's folder, or a finished run's checkpoint."""
    torch.manual_seed(0)
    trainee: Trainee
    if preset is Preset.COMPACT:
        trainee = CompactTrainee(compact.WIDTHS, best_device(), images, fine_tuning=start is not None)
    else:
        assert landmark_weights is not None
        trainee = ThesisTrainee(
            THESIS_WIDTHS[preset], best_device(), images, landmark_weights, grown=start is not None
        )
    if isinstance(trainee, CompactTrainee) and start == DEFAULT_MODEL:
        trainee.start_from(start)
    elif start:
        tensors = load_file(start)
        trainee.networks.load_state_dict({name: tensors[name] for name in trainee.networks.state_dict()})
    return trainee
