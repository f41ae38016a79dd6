"""The trainee and the batches of each preset."""

from pathlib import Path

import torch
from safetensors.torch import load_file

from mien.core.base.arrays import Array
from mien.core.base.choices import Preset
from mien.core.synthesis.face_model import load_face_model
from mien.train.devices import best_device
from mien.train.learning import compact, thesis
from mien.train.learning.batches import Batches
from mien.train.learning.corpus import Corpus
from mien.train.learning.holes import HoleBatches
from mien.train.learning.loop import Trainee

BATCH_SIZE = 12
_DESIGNS = {Preset.THESIS: thesis.PUBLISHED, Preset.THESIS_NARROW: thesis.NARROW}


def new_trainee(preset: Preset, images: int, start: Path | None) -> Trainee:
    """`start` is a shipped model's folder, or a finished run's checkpoint."""
    torch.manual_seed(0)
    trainee: compact.CompactTrainee | thesis.ThesisTrainee
    if preset is Preset.COMPACT:
        trainee = compact.CompactTrainee(compact.WIDTHS, best_device(), images, fine_tuning=start is not None)
    else:
        trainee = thesis.ThesisTrainee(_DESIGNS[preset], best_device(), images, grown=start is not None)
    if start and start.is_dir():
        trainee.start_from(start)
    elif start:
        tensors = load_file(start)
        trainee.networks.load_state_dict({name: tensors[name] for name in trainee.networks.state_dict()})
    return trainee


def batches_for(preset: Preset, corpus: Corpus, landmark_weights: Array | None) -> Batches | HoleBatches:
    if preset is Preset.COMPACT:
        return Batches(corpus, load_face_model(), landmark_weights)
    return HoleBatches(corpus, landmark_weights)
