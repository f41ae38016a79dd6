"""ResNet9 classifiers, trained with the thesis's recipe (3.4): one cycle, weight decay and clipping."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mien.core.base.arrays import Array
from mien.train.devices import best_device, image_tensor, mixed_precision

BATCH_SIZE = 32


@dataclass(frozen=True)
class Recipe:
    width: int  # of the first layer; the usual ResNet9 has 64
    images: int
    members: int = 1  # networks that vote


class _Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def resnet9(width: int, channels: int, classes: int) -> nn.Sequential:
    """The usual one: widths of 1, 2, 4 and 8 times `width`, and two residual blocks."""

    def unit(inputs: int, outputs: int, pool: bool = False) -> nn.Module:
        pooling = nn.MaxPool2d(2) if pool else nn.Identity()
        return nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
            pooling,
            nn.BatchNorm2d(outputs),
            nn.ReLU(True),
        )

    w = width
    return nn.Sequential(
        unit(channels, w),
        unit(w, 2 * w, pool=True),
        _Residual(unit(2 * w, 2 * w), unit(2 * w, 2 * w)),
        unit(2 * w, 4 * w, pool=True),
        unit(4 * w, 8 * w, pool=True),
        _Residual(unit(8 * w, 8 * w), unit(8 * w, 8 * w)),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(8 * w, classes),
    )


class Judge:
    """With `mixed`, it trains on blends of two people, which leaves only what a class has in common."""

    def __init__(
        self, views: Array, labels: Array, recipe: Recipe, mixed: bool = False, start: Judge | None = None
    ) -> None:
        """It learns on from `start`, a judge of the same shape, where there is one."""
        self._device, self._start = best_device(), start
        self._classes, targets = np.unique(labels, return_inverse=True)
        self._members = [self._train(views, targets, recipe, mixed, seed) for seed in range(recipe.members)]

    def votes(self, views: Array) -> pd.DataFrame:
        """A column for each class."""
        votes = sum(self._run(member, views).softmax(1) for member in self._members)
        return pd.DataFrame(np.asarray(votes), columns=self._classes)

    def predict(self, views: Array) -> Array:
        return np.asarray(self._classes[self.votes(views).to_numpy().argmax(1)])

    def embed(self, views: Array) -> Array:
        return torch.cat([self._run(member[:-1], views) for member in self._members], 1).numpy()

    @torch.no_grad()
    def _run(self, network: nn.Module, views: Array) -> Tensor:
        batches = map(standardised, image_tensor(views, self._device).split(128))
        with mixed_precision(self._device):
            return torch.cat([(network(x) + network(x.flip(3))) / 2 for x in batches]).float().cpu()

    def _train(self, views: Array, targets: Array, recipe: Recipe, mixed: bool, seed: int) -> nn.Sequential:
        torch.manual_seed(seed)
        rng, steps = np.random.default_rng(seed), recipe.images // BATCH_SIZE
        network = resnet9(recipe.width, views.shape[3], len(self._classes))
        if self._start:
            network[:-1].load_state_dict(self._start._members[seed][:-1].state_dict())
        network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, steps, pct_start=0.3)
        members = [np.flatnonzero(targets == c) for c in range(len(self._classes))]
        for _ in range(steps):
            classes = rng.integers(
                len(members), size=BATCH_SIZE
            )  # all equally often, as accuracy is unweighted
            pairs = np.array([rng.choice(members[c], 2) for c in classes]).T
            x, other = (standardised(image_tensor(views[rows], self._device)) for rows in pairs)
            if mixed:
                x = x.lerp(other, torch.rand(BATCH_SIZE, 1, 1, 1).to(x) * 0.5)
            with mixed_precision(self._device):
                loss = F.cross_entropy(
                    network(augmented(x)), torch.from_numpy(classes).to(self._device), label_smoothing=0.1
                )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_value_(network.parameters(), 0.1)
            optimizer.step()
            schedule.step()
        return network.eval()


def standardised(x: Tensor) -> Tensor:
    return (x - x.mean((1, 2, 3), keepdim=True)) / (x.std((1, 2, 3), keepdim=True) + 0.05)


def augmented(x: Tensor) -> Tensor:
    affine = torch.eye(2, 3) + 0.04 * torch.randn(len(x), 2, 3)
    affine[::2, :, 0] *= -1
    grid = F.affine_grid(affine.to(x), list(x.shape), align_corners=False)
    x = standardised(F.grid_sample(x, grid, padding_mode="border", align_corners=False))
    return (x + 0.15 * torch.rand(len(x), 1, 1, 1).to(x) * torch.randn_like(x)).contiguous(
        memory_format=torch.channels_last
    )
