"""A user's training run, from its data set to a checked model."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mien.core.base.choices import Preset
from mien.core.base.files import replacing, write_atomically
from mien.core.base.models import DEFAULT_MODEL
from mien.core.base.shelves import RUNS
from mien.core.datasets.dataset import Dataset
from mien.core.datasets.store import load_dataset
from mien.core.jobs.refits import is_outdated, set_aside
from mien.core.jobs.runs import DEFAULT_START, SCRATCH, SHIPPED, Run
from mien.core.jobs.status import Job, State, Status
from mien.core.media.previews import jpeg
from mien.core.methods.base import Anonymizer
from mien.core.methods.deep_privacy import DeepPrivacy
from mien.core.methods.generative import Generative
from mien.core.synthesis.face_model import load_face_model
from mien.core.synthesis.painter import Painter, load_painter
from mien.train.jobs import memorisation
from mien.train.learning import loop
from mien.train.learning.batches import Batch
from mien.train.learning.corpus import Corpus, corpus_of
from mien.train.learning.holes import Holes
from mien.train.learning.presets import BATCH_SIZE, batches_for, new_trainee
from mien.train.quality import image_quality, why_no_lpips

HELD_OUT_SHARE, HELD_OUT_PHOTOS, SHOWN = 0.2, 30, 8
EPOCH_IMAGES = (240, 12_000)  # an epoch is one pass over the faces and their mirror images, within these
PATIENCE, MIN_GAIN = 5, 0.005
MAX_FACES = 40_000  # 210 kB of memory each


def train_run(job: Job, status: Status) -> Iterator[None]:
    """Keeps `status` current, and yields whenever it is safe to stop."""
    run, checkpoint = Run.load(job.name), job.folder / "checkpoint.safetensors"
    dataset, model = load_dataset(run.dataset), load_face_model()
    if is_outdated(job.name):
        set_aside(job)
    if run.start not in (DEFAULT_START, SCRATCH):
        yield from refit(run.start)
    status.message = "Preparing the faces."
    yield
    training, held_out = _split(dataset)
    corpus, unseen = (
        corpus_of(
            (dataset.image(i) for i in rows),
            dataset.measurements["landmarks"][rows],
            model.crop_size,
        )
        for rows in (training, held_out[:SHOWN])
    )
    shown = batches_for(run.preset, unseen, run.landmark_weights).of(
        np.arange(len(unseen)), np.random.default_rng(0)
    )
    trainee = new_trainee(run.preset, run.images, _start(run, checkpoint))
    resumed_at = loop.restore(trainee, checkpoint) if checkpoint.exists() else 0
    status.epochs = [epoch for epoch in status.epochs if epoch["images"] <= resumed_at]
    status.message, status.done = (
        why_no_lpips() and f"LPIPS is left empty. {why_no_lpips()}",
        resumed_at / run.images,
    )
    epoch_images, recent = int(np.clip(2 * len(corpus), *EPOCH_IMAGES)), []

    steps = loop.train(
        trainee, batches_for(run.preset, corpus, run.landmark_weights), checkpoint, run.images, BATCH_SIZE
    )
    for seen, losses in [] if _converged(status.epochs, trainee.settled_from) else steps:
        recent.append(losses)
        if seen % epoch_images < BATCH_SIZE or seen >= run.images:
            means = {name: float(np.mean([step[name] for step in recent if name in step])) for name in losses}
            quality = _evaluate(trainee, shown, job.folder / f"samples/{len(status.epochs) + 1:06}.jpg")
            status.epochs.append({"images": seen, **quality, "losses": means})
            job.report(status)
            loop.save(trainee, seen, checkpoint)
            recent, status.deaths = [], 0
            if _converged(status.epochs, trainee.settled_from):
                break
        status.done = min(1, seen / run.images)
        yield

    status.message = "Exporting, and checking for memorised faces."
    yield
    outcome = _publish(
        job, run, trainee.export(model.crop_size), [dataset.image(i) for i in held_out], corpus
    )
    ending = "It converged. " * _converged(status.epochs, trainee.settled_from)
    verdict = (
        "The model is ready"
        if outcome.passed
        else "The model is withheld; train on more people or fewer images"
    )
    status.message = f"{ending}{verdict}: {outcome}." + (
        why_no_lpips() and f" LPIPS is left empty. {why_no_lpips()}"
    )


def refit(name: str) -> Iterator[None]:
    """Train an outdated run again, within a job that needs it."""
    if is_outdated(name):
        job = Job(RUNS, name)
        status = replace(job.status(), state=State.RUNNING)
        job.report(status)
        yield from train_run(job, status)
        job.report(replace(status, state=State.FINISHED))


def _split(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    people = rng.permutation(np.unique(dataset.people))
    held = np.isin(dataset.people, people[: int(np.clip(HELD_OUT_SHARE * len(people), 1, HELD_OUT_PHOTOS))])
    return rng.permutation(np.flatnonzero(~held))[:MAX_FACES], rng.permutation(np.flatnonzero(held))[
        :HELD_OUT_PHOTOS
    ]


def _start(run: Run, checkpoint: Path) -> Path | None:
    if run.start in (DEFAULT_START, SCRATCH):
        return SHIPPED[run.preset] if run.start == DEFAULT_START else None
    return checkpoint if checkpoint.exists() else RUNS.folder(RUNS.read(run.start)["name"]) / checkpoint.name


def _evaluate(trainee: loop.Trainee, shown: Batch | Holes, picture: Path) -> dict[str, float | None]:
    drawn = (trainee.draw(shown) * 127.5 + 128).clamp(0, 255).byte().permute(0, 2, 3, 1).cpu().numpy()
    write_atomically(picture, jpeg(np.vstack([np.hstack(list(row)) for row in (shown.targets, drawn)])))
    return image_quality(drawn, shown.targets)


def _converged(epochs: list[dict[str, Any]], settled_from: int) -> bool:
    """LPIPS on held-out people, or L1 without it, has not improved for PATIENCE epochs."""
    measure = "lpips" if all(epoch["lpips"] is not None for epoch in epochs) else "l1"
    errors = [epoch[measure] for epoch in epochs if epoch["images"] > settled_from]
    return len(errors) > PATIENCE and min(errors[-PATIENCE:]) > (1 - MIN_GAIN) * min(errors[:-PATIENCE])


def _publish(
    job: Job, run: Run, generator: bytes, strangers: list[np.ndarray], corpus: Corpus
) -> memorisation.Memorisation:
    weights, shipped = np.ones(68) if run.weights is None else run.landmark_weights, load_painter()
    pairs: list[tuple[Anonymizer, Anonymizer]]
    if run.preset is Preset.COMPACT:  # it can be used with either method, so both are checked
        painter = Painter(DEFAULT_MODEL, generator)
        pairs = [(Generative(painter, each), Generative(shipped, each)) for each in (None, weights)]
    else:
        pairs = [(DeepPrivacy(generator, np.array(run.weights)), Generative(shipped, weights))]
    outcome = max(
        (memorisation.check(*pair, strangers, corpus.embeddings) for pair in pairs), key=lambda m: m.excess
    )
    if outcome.passed:
        if run.preset is Preset.COMPACT:
            with replacing(job.folder / "model/faces.npz") as scratch:
                shutil.copyfile(DEFAULT_MODEL / "faces.npz", scratch)
        write_atomically(job.folder / "model/generator.onnx", generator)
    return outcome
