"""Train the detector: `python -m mien.train.detection CROPS BUSTS GROUNDS -o DIR`.

CROPS and BUSTS are folders of portraits. GROUNDS holds other JPEGs. Running it again resumes it.
"""

import io
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch import Tensor, nn

from mien.core.base.arrays import Rgb
from mien.core.base.files import replacing, write_atomically
from mien.core.base.pools import parallel_map
from mien.core.base.quantize import quantized
from mien.core.base.runtime import session
from mien.core.faces.any_way import toned
from mien.core.media.previews import resized
from mien.train.detection import networks
from mien.train.detection.collages import Collages, ground_in, head_in
from mien.train.devices import best_device, image_tensor, mixed_precision
from mien.train.learning.muon import Muon

_SAVE_EVERY = 200  # steps


@dataclass(frozen=True)
class Recipe:
    build: Callable[[], nn.Module]
    stride: int
    side: int
    face_sizes: tuple[float, float]
    batch_size: int
    pictures: int
    rate: float


RECIPES = {
    "proposer": Recipe(networks.proposer, 8, 96, (11, 40), 32, 240_000, 6e-3),
    "verifier": Recipe(networks.verifier, 16, 128, (30, 62), 32, 160_000, 1.5e-3),
}


def main(crops: Path, busts: Path, grounds: Path, out: Annotated[Path, typer.Option("-o")]) -> None:
    collages = Collages(
        _usable(head_in, crops.iterdir()),
        _usable(head_in, busts.iterdir()),
        _usable(ground_in, grounds.rglob("*.jpg")),
    )
    for name, recipe in RECIPES.items():
        network = exported(trained(recipe, collages, out / f"{name}.pt"), recipe, collages)
        write_atomically(out / f"{name}.onnx", network)
        collages = replace(
            collages, likeness=likeness_by(network)
        )  # the verifier gets what fools the proposer


def likeness_by(proposer: bytes) -> Callable[[Rgb], float]:
    network = session(proposer)
    return lambda image: float(network.run(None, {"rgb": toned(resized(image, 0.5))})[0][0].max())


def trained(recipe: Recipe, collages: Collages, checkpoint: Path) -> nn.Module:
    torch.manual_seed(0)
    device, steps = best_device(), recipe.pictures // recipe.batch_size
    network = recipe.build().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    hidden = [weight for weight in network.parameters() if weight.ndim == 4][1:-1]
    others = [weight for weight in network.parameters() if all(weight is not other for other in hidden)]
    optimizers = Muon(hidden, weight_decay=0.05, momentum=0.9), torch.optim.AdamW(others, fused=True)
    done, recent = 0, []
    if checkpoint.exists():
        done, weights = torch.load(checkpoint)
        network.load_state_dict(weights)
    for step in range(done + 1, steps + 1):
        rng = np.random.default_rng(step)
        pictures, labels = zip(
            *(collages.draw(recipe.side, recipe.face_sizes, rng) for _ in range(recipe.batch_size)),
            strict=True,
        )
        targets = np.array([networks.targets_of(faces, recipe.side, recipe.stride) for faces in labels])
        with mixed_precision(device):
            outputs = network(image_tensor(np.array(list(map(toned, pictures))), device))
        finding, placing = networks.loss_of(outputs, torch.from_numpy(targets).to(device))
        network.zero_grad()
        (finding + placing).backward()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = recipe.rate * min(step / 50, 1, 1.4 * (1.01 - step / steps))
            optimizer.step()
        recent.append((finding.item(), placing.item()))
        if step % _SAVE_EVERY == 0 or step == steps:
            print(f"{step} of {steps}: losses {np.mean(recent[-_SAVE_EVERY:], 0).round(3)}", flush=True)
            with replacing(checkpoint) as scratch:
                torch.save((step, network.state_dict()), scratch)
    return network.cpu().eval()


class _OnBytes(nn.Sequential):
    def forward(self, image: Tensor) -> Tensor:
        return super().forward(image.permute(2, 0, 1)[None].float() / 127.5 - 1)[0]


def exported(network: nn.Module, recipe: Recipe, collages: Collages) -> bytes:
    """ONNX in 8-bit integers, for a toned image of any size."""
    rng = np.random.default_rng(0)
    examples = [{"rgb": toned(collages.draw(recipe.side, recipe.face_sizes, rng)[0])} for _ in range(64)]
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _OnBytes(network).eval(),
            (torch.from_numpy(examples[0]["rgb"]),),
            content := io.BytesIO(),  # type: ignore[arg-type]
            input_names=["rgb"],
            dynamic_axes={"rgb": {0: "height", 1: "width"}},
            dynamo=False,
        )
    return quantized(content.getvalue(), examples)


def _usable[T](read: Callable[[Path], T | None], paths: Iterable[Path]) -> list[T]:
    return [item for item in parallel_map(read, sorted(paths)) if item is not None]


if __name__ == "__main__":
    typer.run(main)
