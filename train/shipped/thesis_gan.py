"""Pre-train the narrow thesis's GAN on FairFace: `python -m mien.train.shipped.thesis_gan --help`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from safetensors.torch import save
from tqdm import tqdm

from mien.core.base.choices import Preset
from mien.core.base.files import write_atomically
from mien.core.jobs.runs import PRE_TRAINING_IMAGES
from mien.core.methods.base import USUAL_PATCH_SIZE
from mien.train.devices import best_device
from mien.train.learning.corpus import Corpus, align, find_training_faces
from mien.train.learning.holes import HoleBatches
from mien.train.learning.loop import train_aloud
from mien.train.learning.thesis import NARROW, ThesisTrainee

PHOTOS, CROP_SIZE, BATCH_SIZE = 7000, 128, 16


def main(
    photos: Annotated[Path, typer.Argument(description="FairFace's folder of training photos")],
    out: Annotated[Path, typer.Option("--out", "-o", description="Run again with the same folder to resume")],
    images: int = PRE_TRAINING_IMAGES[Preset.THESIS_NARROW],
) -> None:
    """Write a model's folder, as in assets/thesis."""
    if not (stored := out / "training.safetensors").exists():
        paths = sorted(photos.glob("*.jpg"))
        chosen = [paths[i] for i in np.random.default_rng(0).permutation(len(paths))[:PHOTOS]]
        align(find_training_faces(tqdm(chosen, unit=" photos", mininterval=5)), CROP_SIZE).save(stored)
    torch.manual_seed(0)
    trainee, batches = (
        ThesisTrainee(NARROW, best_device(), images, grown=False),
        HoleBatches(Corpus.load(stored), None),
    )
    train_aloud(trainee, batches, out / "checkpoint.safetensors", images, BATCH_SIZE)
    write_atomically(out / "generator.onnx", trainee.export(USUAL_PATCH_SIZE))
    critic = {name: x.half().contiguous() for name, x in trainee.networks["critic"].state_dict().items()}
    write_atomically(out / "critic.safetensors", save(critic))


if __name__ == "__main__":
    typer.run(main)
