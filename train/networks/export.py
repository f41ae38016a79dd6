"""Generators as ONNX, the form that anonymizing runs. They take and give uint8 images."""

import copy
import logging
import warnings
from collections.abc import Callable
from functools import partial

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional as F

from mien.core.synthesis.canvas import CHANNELS
from mien.train.networks.deep_privacy import LATENT

_PREFIX = "generator."


class _OnBytes(nn.Module):
    """Stores its weights in half precision."""

    def __init__(self, generator: nn.Module, call: Callable[..., Tensor]) -> None:
        super().__init__()
        self.generator, self._call = copy.deepcopy(generator).cpu().half(), call

    def forward(self, image: Tensor, *others: Tensor) -> Tensor:
        weights = {name: value.float() for name, value in self.generator.named_parameters()}
        run = partial(torch.func.functional_call, self.generator, weights)
        drawn = self._call(run, image.permute(2, 0, 1)[None].float() / 127.5 - 1, *(x[None] for x in others))
        return (drawn[0] * 127.5 + 128).clamp(0, 255).byte().permute(1, 2, 0)


def as_onnx(generator: nn.Module, size: int) -> bytes:
    example = {"canvas": torch.zeros(size, size, CHANNELS, dtype=torch.uint8)}
    return exported(_OnBytes(generator, lambda run, *inputs: run(inputs)), example)


def deep_privacy_as_onnx(generator: nn.Module, level: int, size: int) -> bytes:
    def call(run: Callable[..., Tensor], masked: Tensor, pose: Tensor, latent: Tensor) -> Tensor:
        return F.interpolate(run((shrunk(masked, level), pose, latent, level)), size, mode="bilinear")

    example = {
        "masked": torch.zeros(size, size, 3, dtype=torch.uint8),
        "pose": torch.zeros(68, 3),
        "latent": torch.zeros(LATENT),
    }
    return exported(_OnBytes(generator, call), example)


def shrunk(crops: Tensor, level: int) -> Tensor:
    """Crops at the size of one level of the thesis's GAN."""
    return F.avg_pool2d(F.interpolate(crops, 128, mode="bilinear"), 32 >> level)


def weights_in(model: bytes) -> dict[str, Tensor]:
    """The generator's state, to go on training from."""
    stored = onnx.load_from_string(model).graph.initializer
    return {
        x.name.removeprefix(_PREFIX): torch.tensor(numpy_helper.to_array(x)).float()
        for x in stored
        if x.name.startswith(_PREFIX)
    }


def with_weights(graph: bytes, generator: nn.Module) -> bytes:
    """The same graph with other weights, which takes a hundredth of the time of an export."""
    model = onnx.load_from_string(graph)
    state = {_PREFIX + name: value for name, value in generator.state_dict().items()}
    for stored in model.graph.initializer:
        if stored.name in state:
            stored.CopyFrom(numpy_helper.from_array(state[stored.name].cpu().half().numpy(), stored.name))
    return bytes(model.SerializeToString())


def exported(network: nn.Module, example: dict[str, Tensor]) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(), tuple(example.values()), input_names=list(example), optimize=False, verbose=False
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of the machine that exported
    return bytes(model.SerializeToString())
