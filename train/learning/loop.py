"""The training loop. Durations are counted in images, and running it again resumes it."""

import math
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from mien.core.base.errors import MienError
from mien.core.base.files import replacing
from mien.core.base.pools import parallel_map

CHECKPOINT_SECONDS = 60


class Batches(Protocol):
    def draw(self, size: int, rng: np.random.Generator) -> object: ...


class Trainee(Protocol):
    """It takes the batches of its own preset."""

    networks: nn.ModuleDict
    optimizers: dict[str, torch.optim.Optimizer]
    settled_from: int  # images after which the losses keep their meaning, so that convergence can be judged

    def step(self, batch: Any, seen: int, rng: np.random.Generator) -> dict[str, float]: ...

    def draw(self, batch: Any) -> Tensor:
        """The batch's crops with their faces redrawn by the averaged generator, in [-1, 1]."""

    def export(self, size: int) -> bytes: ...


def average_into(average: nn.Module, current: nn.Module, half_lives: float) -> None:
    for averaged, weight in zip(average.parameters(), current.parameters(), strict=True):
        averaged.lerp_(weight.detach(), 1 - 0.5**half_lives)


def train(
    trainee: Trainee, batches: Batches, checkpoint: Path | None, images: int, batch_size: int
) -> Iterator[tuple[int, dict[str, float]]]:
    """Yield the number of images seen, and the losses, after each step."""
    seen = restore(trainee, checkpoint) if checkpoint and checkpoint.exists() else 0
    saved_at = time.monotonic()
    # Seeded by the count, so that a resumed run draws what an unbroken one would.
    rngs = map(np.random.default_rng, range(seen, images, batch_size))
    for batch in parallel_map(partial(batches.draw, batch_size), rngs):
        losses = trainee.step(batch, seen, np.random.default_rng([seen, 1]))
        if not all(map(math.isfinite, losses.values())):
            raise MienError(f"Training diverged after {seen:,} images. The last checkpoint is kept.")
        seen += batch_size
        if checkpoint and (seen >= images or time.monotonic() - saved_at > CHECKPOINT_SECONDS):
            save(trainee, seen, checkpoint)
            saved_at = time.monotonic()
        yield seen, losses


def train_aloud(trainee: Trainee, batches: Batches, checkpoint: Path, images: int, batch_size: int) -> None:
    """To the end, with a progress bar."""
    with tqdm(total=images, unit=" images", mininterval=5) as bar:
        for seen, losses in train(trainee, batches, checkpoint, images, batch_size):
            bar.set_postfix(losses, refresh=False)
            bar.update(seen - bar.n)


def save(trainee: Trainee, seen: int, checkpoint: Path) -> None:
    tensors = {"seen": torch.tensor(seen), **trainee.networks.state_dict()}
    for name, optimizer in trainee.optimizers.items():
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{name}/{index}/{key}": value for key, value in state.items()}
    with replacing(checkpoint) as scratch:
        save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, scratch)


def restore(trainee: Trainee, checkpoint: Path) -> int:
    # The optimizers keep these tensors, and Windows would not replace a file that is still mapped.
    tensors = load_file(checkpoint, backend="pread")
    trainee.networks.load_state_dict({name: tensors[name] for name in trainee.networks.state_dict()})
    for name, optimizer in trainee.optimizers.items():
        state: dict[int, dict[str, Any]] = {}
        for path, value in tensors.items():
            if path.startswith(f"{name}/"):
                _, index, key = path.split("/")
                state.setdefault(int(index), {})[key] = value
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return int(tensors["seen"])
