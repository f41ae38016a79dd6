"""How the thesis's GAN learns: WGAN-GP, progressive growing and weight averaging."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from mien.train.devices import image_tensor, mixed_precision
from mien.train.learning.holes import Holes
from mien.train.learning.loop import average_into
from mien.train.learning.muon import Muon
from mien.train.networks import export
from mien.train.networks.deep_privacy import LATENT, WIDTHS, Critic, UNet

PENALTY, DRIFT = 10, 0.001
AVERAGE_HALF_LIFE = 10_000  # images
RATE = 0.00175
_adam = partial(torch.optim.Adam, betas=(0.0, 0.99))


@dataclass(frozen=True)
class Design:
    widths: tuple[int, ...]
    generator_optimizer: Callable[[list[nn.Parameter]], torch.optim.Optimizer] = _adam
    rate: float = RATE  # the generator's, until it falls to RATE over the last phase
    critic_rate: float = RATE
    pixel_pull: float = 0.0  # how many times as hard as the critic the photo's pixels pull
    last_phase: float = 1.0  # its length, at full size, beside each other's
    critic_share: float = 1.0  # of a run from scratch, at its end. The critic takes most of a step's time.


PUBLISHED = Design(WIDTHS)
NARROW = Design(
    (32, 32, 32, 32, 16),
    partial(Muon, weight_decay=0, momentum=0.85),
    rate=0.04,
    critic_rate=0.005,
    pixel_pull=6.0,
    last_phase=4.0,
    critic_share=0.02,
)


def _pixel_error(difference: Tensor, masked: Tensor) -> Tensor:
    """Mostly within the box, and mostly of detail: light and skin tone would drown a lip's line."""
    detail = difference - F.avg_pool2d(difference, 5, 1, 2, count_include_pad=False)
    weights = (masked == 0).all(1, keepdim=True) + 0.1
    return ((0.4 * difference.abs() + detail.abs()) * weights).mean()


class ThesisTrainee:
    """From scratch it grows from 8 px over the run, in fades and stable phases."""

    def __init__(self, design: Design, device: torch.device, images: int, grown: bool) -> None:
        self._design, self._device, self._top = design, device, len(design.widths) - 1
        self._images, self._phase = images, 0 if grown else images / (2 * self._top - 2 + design.last_phase)
        self._grown_from = int(self._phase * (2 * self._top - 2))
        self._critic_from = 0 if grown else int((1 - design.critic_share) * images)
        self.settled_from = max(self._grown_from, self._critic_from)
        self._stage = self.stage(0)
        # All 68 have a channel, so that one pre-trained run serves any landmark set.
        self._generator, self._critic = (
            network(68, design.widths).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            for network in (UNet, Critic)
        )
        self.average = copy.deepcopy(self._generator).requires_grad_(False)
        self.networks = nn.ModuleDict(
            {"generator": self._generator, "average": self.average, "critic": self._critic}
        )
        self.optimizers: dict[str, torch.optim.Optimizer] = {
            "generator": design.generator_optimizer(list(self._generator.parameters())),
            "critic": _adam(self._critic.parameters(), design.critic_rate),
        }

    def start_from(self, model: Path) -> None:
        for network in (self._generator, self.average):  # an export holds only the layers of the last level
            network.load_state_dict(export.weights_in((model / "generator.onnx").read_bytes()), strict=False)
        self._critic.load_state_dict(load_file(model / "critic.safetensors"))

    def stage(self, seen: int) -> tuple[int, float]:
        """The level, and how far it has faded in."""
        if seen >= self._grown_from:
            return self._top, 1
        phase, done = divmod(seen / self._phase, 1)
        return 1 + int(phase + 1) // 2, done if phase % 2 else 1

    def step(self, batch: Holes, seen: int, rng: np.random.Generator) -> dict[str, float]:
        self._stage, pull = self.stage(seen), self._design.pixel_pull
        left = min(1, (self._images - seen) / (self._images - self._grown_from))
        self.optimizers["generator"].param_groups[0]["lr"] = RATE + (self._design.rate - RATE) * left

        real, masked, pose = self._inputs(batch)
        latent = torch.tensor(rng.normal(size=(len(real), *LATENT))).to(real)
        with mixed_precision(self._device):
            fake = self._generator(masked, pose, latent, *self._stage).float()
        error = _pixel_error(fake - real, masked)
        # The penalty holds the critic's gradient to a length of 1, and the root gives the pixels' that too.
        loss, losses = pull * real[0].numel() ** 0.5 * error, {"pixels": error.item()}
        if seen >= self._critic_from:
            losses |= self._teach_critic(real, fake.detach(), masked, pose, rng)
            loss = loss - self._score(fake, masked, pose).mean()
        self._descend("generator", loss)
        average_into(self.average, self._generator, len(real) / min(AVERAGE_HALF_LIFE, seen / 100 + 1))
        return losses

    @torch.no_grad()
    def draw(self, batch: Holes) -> Tensor:
        _, masked, pose = self._inputs(batch)
        latent = torch.randn(len(pose), *LATENT, generator=torch.Generator().manual_seed(0)).to(pose)
        drawn = F.interpolate(
            self.average(masked, pose, latent, *self._stage), batch.targets.shape[1], mode="bilinear"
        )
        boxes, targets = (image_tensor(a, self._device) for a in (batch.boxes, batch.targets))
        return torch.where(boxes > 0, drawn, targets)

    def export(self, size: int) -> bytes:
        return export.deep_privacy_as_onnx(self.average, self._top, size)

    def _teach_critic(
        self, real: Tensor, fake: Tensor, masked: Tensor, pose: Tensor, rng: np.random.Generator
    ) -> dict[str, float]:
        self._critic.requires_grad_(True)
        between = real.lerp(fake, torch.tensor(rng.random((len(real), 1, 1, 1))).to(real)).requires_grad_()
        [slope] = torch.autograd.grad(self._score(between, masked, pose).sum(), between, create_graph=True)
        penalty = (slope.flatten(1).norm(dim=1) - 1).square().mean()
        of_real = self._score(real, masked, pose)
        distance = of_real.mean() - self._score(fake, masked, pose).mean()
        self._descend("critic", PENALTY * penalty - distance + DRIFT * of_real.square().mean())
        self._critic.requires_grad_(False)
        return {"Wasserstein distance": distance.item(), "gradient penalty": penalty.item()}

    def _score(self, image: Tensor, masked: Tensor, pose: Tensor) -> Tensor:
        with mixed_precision(self._device):
            scores: Tensor = self._critic(image, masked, pose, *self._stage)
        return scores

    def _inputs(self, batch: Holes) -> tuple[Tensor, Tensor, Tensor]:
        level, fade = self._stage
        full, boxes = (image_tensor(a, self._device) for a in (batch.targets, batch.boxes))
        real, masked = (export.shrunk(x, level) for x in (full, full * (boxes < 0)))
        real = F.interpolate(F.avg_pool2d(real, 2), scale_factor=2.0).lerp(real, fade)
        return real, masked, torch.as_tensor(batch.poses).to(real)

    def _descend(self, name: str, loss: Tensor) -> None:
        self.optimizers[name].zero_grad()
        loss.backward()
        self.optimizers[name].step()
