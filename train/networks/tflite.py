"""MediaPipe's TFLite networks as torch modules, so that a loss can look through them."""

import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor, nn
from torch.nn import functional as F

from mien.core.base.models import Model

_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_TYPES = {getattr(schema.TensorType, name.upper()): name for name in ("float32", "float16", "int32")}


class Lite(nn.Module):
    """It takes a batch where the file takes one input, and gives the file's first output."""

    def __init__(self, model: Model, member: str) -> None:
        super().__init__()
        file = schema.ModelT.InitFromPackedBuf(zipfile.Path(model.path(), member).read_bytes(), 0)
        graph = file.subgraphs[0]
        self._input, self._output = int(graph.inputs[0]), int(graph.outputs[0])
        self._integers: dict[int, Any] = {}
        for index, tensor in enumerate(graph.tensors):
            if (data := file.buffers[tensor.buffer].data) is not None and len(data):
                values = np.frombuffer(data, _TYPES[tensor.type]).reshape(
                    () if tensor.shape is None else tensor.shape
                )
                if values.dtype == np.int32:
                    self._integers[index] = values.tolist()
                else:
                    self.register_buffer(str(index), torch.tensor(values).float())
        codes = [max(code.builtinCode, code.deprecatedBuiltinCode) for code in file.operatorCodes]
        self._steps = [
            (_OPERATORS[_NAMES[codes[op.opcodeIndex]]], op.builtinOptions, op.inputs.tolist(), op.outputs[0])
            for op in graph.operators
        ]

    def forward(self, x: Tensor) -> Tensor:
        values = self._integers | {int(name): stored for name, stored in self.named_buffers()}
        values[self._input] = x
        for operator, options, inputs, output in self._steps:
            y = operator(options, *(values[index] for index in inputs))
            values[output] = y.relu() if getattr(options, "fusedActivationFunction", 0) else y
        return torch.as_tensor(values[self._output])


def _on_planes(operator: Callable[..., Tensor], x: Tensor, *arguments: Any) -> Tensor:
    return operator(x.permute(0, 3, 1, 2), *arguments).permute(0, 2, 3, 1)


def _convolve(options: Any, x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    margin = (kernel.shape[2] - options.strideH) * (options.padding == schema.Padding.SAME)
    if margin % 2:  # TensorFlow puts the odd pixel at the end
        x = F.pad(x, (0, 0, 0, 1, 0, 1))
    return _on_planes(
        F.conv2d, x, kernel, bias, options.strideH, margin // 2, 1, x.shape[3] // kernel.shape[1]
    )


def _slice(options: Any, x: Tensor, starts: list[int], ends: list[int], steps: list[int]) -> Tensor:
    """The batch stays whole."""
    parts = [
        slice(
            None if options.beginMask >> axis & 1 else start,
            None if options.endMask >> axis & 1 else end,
            step,
        )
        for axis, (start, end, step) in enumerate(zip(starts, ends, steps, strict=True))
    ]
    return x[(slice(None), *parts[1:])]


def _concatenate(options: Any, *parts: Tensor) -> Tensor:
    batch = max(map(len, parts))
    return torch.cat([part.expand(batch, *part.shape[1:]) for part in parts], options.axis)


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "ADD": lambda _, a, b: a + b,
    "CONCATENATION": _concatenate,
    "CONV_2D": lambda options, x, kernel, bias: _convolve(options, x, kernel.permute(0, 3, 1, 2), bias),
    "DEPTHWISE_CONV_2D": lambda options, x, kernel, bias: _convolve(
        options, x, kernel.permute(3, 0, 1, 2), bias
    ),
    "DEQUANTIZE": lambda _, x: x,
    "DIV": lambda _, a, b: a / b,
    "LOGISTIC": lambda _, x: x.sigmoid(),
    "MAX_POOL_2D": lambda options, x: _on_planes(F.max_pool2d, x, options.filterHeight, options.strideH),
    "MEAN": lambda options, x, axes: x.mean(axes, options.keepDims),
    "MUL": lambda _, a, b: a * b,
    "NEG": lambda _, x: -x,
    "PAD": lambda _, x, margins: F.pad(x, [margin for pair in margins[::-1] for margin in pair]),
    "PRELU": lambda _, x, slopes: _on_planes(F.prelu, x, slopes.flatten()),
    "RESHAPE": lambda _, x, shape: x.reshape(len(x), *shape[1:]),
    "RSQRT": lambda _, x: x.rsqrt(),
    "SQRT": lambda _, x: x.sqrt(),
    "SQUARED_DIFFERENCE": lambda _, a, b: (a - b).square(),
    "STRIDED_SLICE": _slice,
    "SUB": lambda _, a, b: a - b,
    "SUM": lambda options, x, axes: x.sum(axes, options.keepDims),
    "TRANSPOSE": lambda _, x, axes: x.permute(axes),
}
