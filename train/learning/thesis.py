"""How the thesis's GAN learns: WGAN-GP, progressive growing and weight averaging."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mien.core.base.arrays import Array
from mien.core.methods.deep_privacy import face_box, pose_of
from mien.train.devices import image_tensor, mixed_precision
from mien.train.learning.batches import Batch
from mien.train.learning.loop import average_into
from mien.train.networks import export
from mien.train.networks.deep_privacy import LATENT, Critic, UNet

PENALTY, DRIFT, RATE = 10, 0.001, 0.00175
AVERAGE_HALF_LIFE = 10_000  # images


class ThesisTrainee:
    """From scratch it grows from 8 px over the run, in fades and stable phases of equal length."""

    def __init__(
        self, widths: tuple[int, ...], device: torch.device, images: int, landmark_weights: Array, grown: bool
    ) -> None:
        self._device, self._weights, self._top = device, landmark_weights, len(widths) - 1
        self._phase = 0 if grown else images / (2 * self._top - 1)
        self.settled_from = int(self._phase * (2 * self._top - 2))
        self._stage = self.stage(0)
        # All 68 have a channel, so that one pre-trained run serves any landmark set.
        self._generator, self._critic = UNet(68, widths).to(device), Critic(68, widths).to(device)
        self.average = copy.deepcopy(self._generator).requires_grad_(False)
        self.networks = nn.ModuleDict(
            {"generator": self._generator, "average": self.average, "critic": self._critic}
        )
        self.optimizers: dict[str, torch.optim.Optimizer] = {
            name: torch.optim.Adam(self.networks[name].parameters(), RATE, betas=(0.0, 0.99))
            for name in ("generator", "critic")
        }

    def stage(self, seen: int) -> tuple[int, float]:
        """The level, and how far it has faded in."""
        if seen >= self.settled_from:
            return self._top, 1
        phase, done = divmod(seen / self._phase, 1)
        return 1 + int(phase + 1) // 2, done if phase % 2 else 1

    def step(self, batch: Batch, seen: int, rng: np.random.Generator) -> dict[str, float]:
        self._stage = self.stage(seen)
        real, masked, pose, _ = self._inputs(batch)
        latent, blend = (
            torch.tensor(a).to(real)
            for a in (rng.normal(size=(len(real), *LATENT)), rng.random((len(real), 1, 1, 1)))
        )

        def score(image: Tensor) -> Tensor:
            with mixed_precision(self._device):
                scores: Tensor = self._critic(image, masked, pose, *self._stage)
            return scores

        with mixed_precision(self._device):
            fake = self._generator(masked, pose, latent, *self._stage).float()
        self._critic.requires_grad_(True)
        between = real.lerp(fake.detach(), blend).requires_grad_()
        [slope] = torch.autograd.grad(score(between).sum(), between, create_graph=True)
        penalty = (slope.flatten(1).norm(dim=1) - 1).square().mean()
        of_real = score(real)
        distance = of_real.mean() - score(fake.detach()).mean()
        self._descend("critic", PENALTY * penalty - distance + DRIFT * of_real.square().mean())
        self._critic.requires_grad_(False)
        self._descend("generator", -score(fake).mean())
        average_into(self.average, self._generator, len(real) / min(AVERAGE_HALF_LIFE, seen / 20 + 1))
        return {"Wasserstein distance": distance.item(), "gradient penalty": penalty.item()}

    @torch.no_grad()
    def draw(self, batch: Batch) -> Tensor:
        _, masked, pose, boxes = self._inputs(batch)
        latent = torch.randn(len(pose), *LATENT, generator=torch.Generator().manual_seed(0)).to(pose)
        drawn = F.interpolate(
            self.average(masked, pose, latent, *self._stage), batch.targets.shape[1], mode="bilinear"
        )
        return torch.where(boxes, drawn, image_tensor(batch.targets, self._device))

    def export(self, size: int) -> bytes:
        return export.deep_privacy_as_onnx(self.average, self._top, size)

    def _inputs(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        level, fade = self._stage
        full = image_tensor(batch.targets, self._device)
        size = batch.targets.shape[1]
        boxes = (
            image_tensor(np.array([face_box(shape, size) for shape in batch.shapes])[..., None], self._device)
            > 0
        )
        real, masked = (export.shrunk(x, level) for x in (full, full * ~boxes))
        real = F.interpolate(F.avg_pool2d(real, 2), scale_factor=2.0).lerp(real, fade)
        return real, masked, torch.from_numpy(pose_of(batch.shapes, self._weights, size)).to(real), boxes

    def _descend(self, name: str, loss: Tensor) -> None:
        self.optimizers[name].zero_grad()
        loss.backward()
        self.optimizers[name].step()
