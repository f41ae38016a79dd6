"""How the compact generator learns: pixels and features, then an adversary."""

import copy
from pathlib import Path
from types import MappingProxyType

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
from mien.train.networks.readers import chips_of

WIDTHS = (32, 64, 96, 160, 224)
FINE_TUNING_RATE = 0.3  # of the full learning rate
AVERAGE_HALF_LIFE = 0.015  # share of the run


def tints(image: Tensor) -> Tensor:
    small = F.avg_pool2d(image, 4)
    return small - small.mean(1, keepdim=True)


def mask_of(canvas: Tensor) -> Tensor:
    return canvas[:, 3:4] > 0


def _in_place(canvas: Tensor, drawn: Tensor) -> Tensor:
    """Outside its mask, a canvas is the photo."""
    return torch.where(mask_of(canvas), drawn, canvas[:, :3])


class CompactTrainee:
    patch = 96  # px, of which the texture is judged
    weights = MappingProxyType({"pixels": 3.0, "features": 1.0, "colour": 6.0, "adversary": 0.11})
    adversary_from = 0.1  # share of the run: until then the discriminator would win too easily

    def __init__(
        self,
        widths: tuple[int, ...],
        device: torch.device,
        images: int,
        fine_tuning: bool = False,
    ) -> None:
        self._device, self._images, self._fine_tuning = device, images, fine_tuning
        self.settled_from = 0 if fine_tuning else int(self.adversary_from * images)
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

        losses = self._losses(batch, seen, rng)
        total = torch.stack([self.weights[name] * loss for name, loss in losses.items() if name != "critic"])
        total.sum().backward(inputs=list(self._generator.parameters()))
        self._apply("inner", "outer")
        half_life = min(AVERAGE_HALF_LIFE * self._images, seen / 10 + 1)
        average_into(self.average, self._generator, len(batch.targets) / half_life)
        return {name: loss.item() for name, loss in losses.items()}

    @torch.no_grad()
    def draw(self, batch: Batch) -> Tensor:
        return _in_place(canvas := image_tensor(batch.canvases, self._device), self.average(canvas))

    def export(self, size: int) -> bytes:
        return as_onnx(self.average, size)

    def _losses(self, batch: Batch, seen: int, rng: np.random.Generator) -> dict[str, Tensor]:
        losses, real, fake = self._redrawing(batch, rng)
        return losses | self._contest(real, fake) if seen >= self.settled_from else losses

    def _drawn(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The canvases, and the faces drawn from them in their photos."""
        canvas = image_tensor(batch.canvases, self._device)
        with mixed_precision(self._device):
            drawn = self._generator(canvas)
        return canvas, _in_place(canvas, drawn)

    def _redrawing(
        self, batch: Batch, rng: np.random.Generator
    ) -> tuple[dict[str, Tensor], list[Tensor], list[Tensor]]:
        """How far the drawn faces are from their photos, and the feature maps of both."""
        target, (_, drawn) = image_tensor(batch.targets, self._device), self._drawn(batch)
        views = self._views(batch, rng)
        real, fake = self._maps(target, *views), self._maps(drawn, *views)
        errors = [(a - b).abs().mean().float() / b.abs().mean() for a, b in zip(fake, real, strict=True)]
        losses = {
            "pixels": F.l1_loss(drawn, target),
            "features": torch.stack(errors).mean(),
            "colour": tints(drawn - target).abs().mean(),  # the adversary would pay for blotches
        }
        return losses, real, fake

    def _contest(self, real: list[Tensor], fake: list[Tensor]) -> dict[str, Tensor]:
        """Teaches the discriminator, and then asks it."""
        sizes, count = [x.abs().mean() for x in real], len(real[0])
        real, fake = ([x / size for x, size in zip(maps, sizes, strict=True)] for maps in (real, fake))
        with mixed_precision(self._device):
            scores = self._scores([torch.cat([a, b.detach()]) for a, b in zip(real, fake, strict=True)])
        hinge = torch.stack([(1 - s[:count]).relu().mean() + (1 + s[count:]).relu().mean() for s in scores])
        hinge.mean().backward()
        self._apply("critic")
        with mixed_precision(self._device):
            scores = self._scores(fake)
        return {
            "adversary": torch.stack([F.softplus(-s).mean() for s in scores]).mean(),
            "critic": hinge.mean(),
        }

    def _scores(self, maps: list[Tensor]) -> list[Tensor]:
        return list(self._discriminator(maps))

    def _apply(self, *optimizers: str) -> None:
        for name in optimizers:
            self.optimizers[name].step()
            self.optimizers[name].zero_grad()

    def _views(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Where the recogniser's chips and the patches lie. Jitter keeps strides from printing a pattern."""
        count, side = batch.targets.shape[:2]
        from_chips = np.asarray(batch.from_chips) + rng.uniform(-3, 3, (count, 2, 1)) * [0, 0, 1]
        corners = rng.integers(24, side - self.patch - 23, (count, 2))
        return torch.tensor(from_chips).float().to(self._device), torch.tensor(corners).to(self._device)

    def _maps(self, crops: Tensor, from_chips: Tensor, corners: Tensor) -> list[Tensor]:
        chips = chips_of(crops, from_chips, INPUT_SIZE).contiguous(memory_format=torch.channels_last)
        with mixed_precision(self._device):
            return [*self._face(chips), *self._texture(self._patches(crops, corners))]

    def _patches(self, crops: Tensor, corners: Tensor) -> Tensor:
        top, left = corners.T[:, :, None] + torch.arange(self.patch, device=self._device)
        faces = torch.arange(len(crops), device=self._device)[:, None, None]
        return crops.permute(0, 2, 3, 1)[faces, top[:, :, None], left[:, None]].permute(0, 3, 1, 2)
