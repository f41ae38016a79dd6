"""How the compact generator learns: pixels and features, then an adversary."""

import copy
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from mien.core.faces.dlib_resnet import INPUT_SIZE
from mien.train.devices import image_tensor, mixed_precision
from mien.train.learning.batches import Batch
from mien.train.learning.loop import average_into
from mien.train.learning.muon import Muon
from mien.train.networks.critics import Discriminator, FaceFeatures, TextureFeatures
from mien.train.networks.export import as_onnx, weights_in
from mien.train.networks.generator import Generator

WIDTHS = (32, 64, 96, 160, 224)
FINE_TUNING_RATE = 0.3  # of the full learning rate
PATCH = 96
WEIGHTS = {
    "pixels": 3.0,
    "features": 1.0,
    "colour": 6.0,
    "adversary": 0.11,
}
ADVERSARY_FROM = 0.1  # share of the run: until then the discriminator would win too easily
AVERAGE_HALF_LIFE = 0.015  # share of the run


def _tints(image: Tensor) -> Tensor:
    small = F.avg_pool2d(image, 4)
    return small - small.mean(1, keepdim=True)


class CompactTrainee:
    def __init__(
        self,
        widths: tuple[int, ...],
        device: torch.device,
        images: int,
        fine_tuning: bool = False,
    ) -> None:
        self._device, self._images, self._fine_tuning = device, images, fine_tuning
        self.settled_from = 0 if fine_tuning else int(ADVERSARY_FROM * images)
        self._generator = Generator(widths).to(device)
        self.average = copy.deepcopy(self._generator).requires_grad_(False)
        self._face, self._texture = (
            network.requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            for network in (FaceFeatures(), TextureFeatures())
        )
        self._discriminator = Discriminator(FaceFeatures.WIDTHS + TextureFeatures.WIDTHS).to(device)

        inner = [p for name, p in self._generator.named_parameters() if p.ndim == 2 and "head" not in name]
        outer = [p for p in self._generator.parameters() if all(p is not q for q in inner)]
        self._rates = {"inner": 1.5e-3, "outer": 5e-4, "critic": 8e-4}
        self.optimizers: dict[str, torch.optim.Optimizer] = {
            "inner": Muon(inner, weight_decay=0.03, momentum=0.85),
            "outer": torch.optim.Adam(outer, betas=(0.8, 0.99)),
            "critic": torch.optim.Adam(self._discriminator.parameters(), betas=(0.0, 0.99)),
        }
        self.networks = nn.ModuleDict(
            {"generator": self._generator, "average": self.average, "discriminator": self._discriminator}
        )

    def start_from(self, model: Path) -> None:
        """Take over the layers of a model's folder that have the same shape here."""
        own = self._generator.state_dict()
        stored = weights_in((model / "generator.onnx").read_bytes())
        for network in (self._generator, self.average):
            network.load_state_dict(own | {k: v for k, v in stored.items() if v.shape == own[k].shape})
        self._discriminator.load_state_dict(load_file(model / "discriminator.safetensors"))
        self.settled_from = 0

    def step(self, batch: Batch, seen: int, rng: np.random.Generator) -> dict[str, float]:
        progress = seen / self._images
        for name, optimizer in self.optimizers.items():
            warm_up = FINE_TUNING_RATE if self._fine_tuning else (seen + 16) / 800
            cool_down = 0.03 + 1.5 * (1 - progress)
            optimizer.param_groups[0]["lr"] = self._rates[name] * min(1, warm_up, cool_down)

        canvas, target = (image_tensor(a, self._device) for a in (batch.canvases, batch.targets))
        masked = image_tensor(batch.masks, self._device) > 0
        with mixed_precision(self._device):
            drawn = self._generator(canvas)
        drawn = torch.where(masked, drawn, target)
        grid, corners = (
            self._chip_grid(batch, rng),
            rng.integers(32, batch.targets.shape[1] - PATCH - 31, (len(drawn), 2)),
        )
        real_chips, fake_chips = (
            F.grid_sample(x, grid, padding_mode="border", align_corners=True) for x in (target, drawn)
        )
        with torch.no_grad():
            real = self._features(target, real_chips, corners)
        fake = self._features(drawn, fake_chips, corners)

        sizes = [x.abs().mean() for x in real]
        errors = [(a - b).abs().mean().float() / size for a, b, size in zip(fake, real, sizes, strict=True)]
        losses = {
            "pixels": F.l1_loss(drawn, target),
            "features": torch.stack(errors).mean(),
            "colour": _tints(drawn - target).abs().mean(),  # the adversary would pay for blotches
        }
        judged = {}
        if seen >= self.settled_from:
            real, fake = ([x / s for x, s in zip(maps, sizes, strict=True)] for maps in (real, fake))
            judged = {"critic": self._teach_discriminator(real, [x.detach() for x in fake])}
            with mixed_precision(self._device):
                scores = self._discriminator.requires_grad_(False)(fake)
            losses["adversary"] = torch.stack([F.softplus(-s).mean() for s in scores]).mean()
        torch.stack([WEIGHTS[name] * loss for name, loss in losses.items()]).sum().backward()
        self._apply("inner", "outer")

        average_into(
            self.average, self._generator, len(drawn) / min(AVERAGE_HALF_LIFE * self._images, seen / 10 + 1)
        )
        return {name: loss.item() for name, loss in (losses | judged).items()}

    @torch.no_grad()
    def draw(self, batch: Batch) -> Tensor:
        canvas, target, mask = (
            image_tensor(a, self._device) for a in (batch.canvases, batch.targets, batch.masks)
        )
        return torch.where(mask > 0, self.average(canvas), target)

    def export(self, size: int) -> bytes:
        return as_onnx(self.average, size)

    def _teach_discriminator(self, real: list[Tensor], fake: list[Tensor]) -> Tensor:
        with mixed_precision(self._device):
            scores = self._discriminator.requires_grad_(True)(
                [torch.cat(pair) for pair in zip(real, fake, strict=True)]
            )
        hinges = [(1 - r).relu().mean() + (1 + f).relu().mean() for r, f in (s.chunk(2) for s in scores)]
        loss = torch.stack(hinges).mean()
        loss.backward()
        self._apply("critic")
        return loss

    def _apply(self, *optimizers: str) -> None:
        for name in optimizers:
            self.optimizers[name].step()
            self.optimizers[name].zero_grad()

    def _features(self, crops: Tensor, chips: Tensor, corners: np.ndarray) -> list[Tensor]:
        grid_rows = torch.arange(PATCH, device=self._device)
        top, left = torch.from_numpy(corners).to(self._device).T[:, :, None] + grid_rows
        faces = torch.arange(len(crops), device=self._device)[:, None, None]
        patches = crops.permute(0, 2, 3, 1)[faces, top[:, :, None], left[:, None]].permute(0, 3, 1, 2)
        with mixed_precision(self._device):
            return [*self._face(chips.contiguous(memory_format=torch.channels_last)), *self._texture(patches)]

    def _chip_grid(self, batch: Batch, rng: np.random.Generator) -> Tensor:
        """Where the recogniser's chips sample the crops. Jitter keeps its strides from printing a pattern."""
        affines = torch.tensor(batch.from_chips, dtype=torch.float32, device=self._device)
        shifts = affines[:, :, 2] + torch.tensor(rng.uniform(-3, 3, (len(affines), 2))).to(affines)
        steps = torch.arange(INPUT_SIZE, device=self._device)[:, None]
        across, down = affines[:, None, :, 0] * steps + shifts[:, None], affines[:, None, :, 1] * steps
        return (across[:, None] + down[:, :, None]) * (2 / (batch.targets.shape[1] - 1)) - 1
