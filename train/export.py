"""Writing a generator as ONNX, the form that anonymizing runs."""

import copy
import logging
import warnings

import torch
from torch import Tensor, nn

from core.synthesis.canvas import CHANNELS
from core.synthesis.face_model import STYLE_SIZE
from core.synthesis.mesh import CROP


class _OnBytes(nn.Module):
    """Takes and gives uint8 images, and stores its weights in half precision."""

    def __init__(self, generator: nn.Module) -> None:
        super().__init__()
        self.generator = copy.deepcopy(generator).cpu().half()

    def forward(self, canvas: Tensor, style: Tensor) -> Tensor:
        weights = {name: value.float() for name, value in self.generator.named_parameters()}
        inputs = (canvas.permute(2, 0, 1)[None].float() / 127.5 - 1, style[None])
        drawn = torch.func.functional_call(self.generator, weights, inputs)
        return (drawn[0] * 127.5 + 128).clamp(0, 255).byte().permute(1, 2, 0)


def as_onnx(generator: nn.Module) -> bytes:
    example = (torch.zeros(CROP, CROP, CHANNELS, dtype=torch.uint8), torch.zeros(STYLE_SIZE))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _OnBytes(generator).eval(),
            example,
            input_names=["canvas", "style"],
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of the machine that exported
    return bytes(model.SerializeToString())
