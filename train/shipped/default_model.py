"""Train the default model from FairFace and synthetic heads: `python -m mien.train.shipped.default_model --help`."""

from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pandas as pd
import torch
import typer
from safetensors.torch import save
from torch.optim.swa_utils import AveragedModel
from tqdm import tqdm

from mien.core.base.files import replacing, write_atomically
from mien.core.base.quantize import quantized
from mien.core.synthesis.face_model import FaceModel
from mien.core.synthesis.painter import QUANTIZED
from mien.core.synthesis.surface import Surface
from mien.train.devices import best_device
from mien.train.learning.compact import WIDTHS, CompactTrainee
from mien.train.learning.corpus import Corpus, align, find_training_faces
from mien.train.learning.loop import train_aloud
from mien.train.learning.pre_training import PreTrainee
from mien.train.learning.strangers import MixedBatches
from mien.train.networks.export import as_onnx
from mien.train.shipped.fit_face_model import fit_face_model, read_corpus
from mien.train.shipped.fit_heads import fit_heads
from mien.train.shipped.fit_hidden import fit_hidden
from mien.train.shipped.traits import traits_of, without_glasses

CROP_SIZE, CALIBRATION_FACES, IMAGES = 256, 64, 320_000
STAGES = 0.3, 0.43, 0.27  # shares of the images: real faces alone, then twice with strangers
FIRST_BATCH_SIZE, BATCH_SIZE = 12, 48


def main(
    labels: Annotated[Path, typer.Argument(description="FairFace's fairface_label_train.csv")],
    heads: Annotated[Path, typer.Argument(description="The folder of synthetic heads")],
    out: Annotated[Path, typer.Option("--out", "-o", description="Run again with the same folder to resume")],
    images: int = IMAGES,
) -> None:
    """Write a model's folder, as in assets/model."""
    cv2.setNumThreads(1)
    if not (out / "faces.npz").exists():
        _prepare(labels, heads, out)
    torch.manual_seed(0)
    model, device = FaceModel.load(out / "faces.npz"), best_device()
    batches = MixedBatches(Corpus.load(out / "training.safetensors"), model)
    first, *later = (round(share * images) for share in STAGES)
    trainee = CompactTrainee(WIDTHS, device, first)
    train_aloud(trainee, batches.own, out / "stage-1.safetensors", first, FIRST_BATCH_SIZE)
    # Each later stage reads better, and leaves small marks of its own for the readers. Their mean has next to none.
    mean = AveragedModel(trainee.average)
    mean.update_parameters(trainee.average)
    for number, length in enumerate(later, 2):
        learned, trainee = trainee.networks.state_dict(), PreTrainee(model, device, length)
        trainee.networks.load_state_dict(learned, strict=False)
        train_aloud(trainee, batches, out / f"stage-{number}.safetensors", length, BATCH_SIZE)
        mean.update_parameters(trainee.average)
    write_atomically(out / "generator.onnx", generator := as_onnx(mean.module, model.crop_size))
    examples = batches.draw(CALIBRATION_FACES, np.random.default_rng(0)).strangers
    write_atomically(
        out / QUANTIZED, quantized(generator, ({"canvas": shown} for shown in examples.canvases))
    )
    critic = {name: value.half() for name, value in trainee.networks["discriminator"].state_dict().items()}
    write_atomically(out / "discriminator.safetensors", save(critic))


def _prepare(labels: Path, heads: Path, out: Path) -> None:
    table = pd.read_csv(labels)
    table.index = pd.Index([labels.parent / file for file in table.file])
    photos = [*sorted(table.index), *sorted(heads.glob("*.jpg"))]
    found = find_training_faces(tqdm(photos, unit=" photos", mininterval=5))
    corpus = align(found, CROP_SIZE)
    readings = read_corpus(corpus)
    traits = traits_of(corpus, readings, [path for path, _ in found], table)
    kept = without_glasses(corpus, Surface(readings.reference), traits)
    model = fit_face_model(corpus, readings, traits, kept)
    corpus.select(kept).save(out / "training.safetensors")
    np.savez_compressed(
        out / "heads.npz", **fit_heads(model, [f for f in found if f[0].parent == heads])._asdict()
    )
    write_atomically(out / "hidden.onnx", fit_hidden(corpus, model.surface, kept))
    with replacing(out / "faces.npz") as scratch:
        model.save(scratch)


if __name__ == "__main__":
    typer.run(main)
