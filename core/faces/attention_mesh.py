"""MediaPipe's Attention Mesh (Grishchenko et al. 2020), converted from TFLite to ONNX.

A trunk places 468 vertices. Three heads then look closer at the lips and at each eye.
"""

from typing import Any

import numpy as np
import tflite
from flatbuffers import flexbuffers

from mien.core.base.arrays import Array
from mien.core.base.onnx_graph import Graph

SIDE, FEATURE_SIDE, REGION_SIDE = 192, 48, 16
_MESH, _PRESENCE = 186, 710  # tensors of the one file that the checksum admits
# The tensors of each region: its input, its refined vertices and, for an eye, its iris.
_REGIONS = ((199, 684, None), (200, 687, 690), (201, 693, 696))
_FEATURES = 35


def mesh_as_onnx(content: bytes) -> bytes:
    """From a chip to the vertices (470, 2), the last two the pupils, and the logit of a face."""
    source, graph = _Source(content), Graph()
    node, made = graph.node, {0: graph.node("Div", graph.planes, np.array(255.0))}

    def converted(tensor: int) -> str:
        if tensor not in made:
            made[tensor] = layer(*source.producers[tensor])
        return made[tensor]

    def layer(kind: str, operator: Any) -> str:
        first, *others = operator.InputsAsNumpy().tolist()
        x = converted(first)
        if kind == "ADD":
            return node("Add", x, converted(others[0]))
        if kind == "MAX_POOL_2D":
            return node("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
        values = [source.constant(tensor) for tensor in others]
        # As convolutions, these two stay in ONNX Runtime's blocked layout, which halves the time.
        if kind == "PAD":
            channels = source.channels(first)
            return node("Conv", x, np.eye(channels + values[0][3, 1], channels)[..., None, None])
        if kind == "PRELU":
            slopes = values[0].reshape(-1, 1, 1, 1).astype(float)
            raised = node("Conv", node("Relu", x), 1 - slopes, group=len(slopes))
            return node("Add", raised, node("Conv", x, slopes, group=len(slopes)))
        full = kind == "CONV_2D"
        options = tflite.Conv2DOptions() if full else tflite.DepthwiseConv2DOptions()
        options.Init(operator.BuiltinOptions().Bytes, operator.BuiltinOptions().Pos)
        kernel = values[0].transpose((0, 3, 1, 2) if full else (3, 0, 1, 2))
        padding = "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "VALID"
        strides, groups = [options.StrideH()] * 2, 1 if full else len(kernel)
        return node("Conv", x, kernel, values[1], strides=strides, auto_pad=padding, group=groups)

    def points(tensor: int, width: int = 2) -> str:
        return node("Gather", node("Reshape", converted(tensor), np.array([-1, width])), np.arange(2), axis=1)

    vertices = coarse = points(_MESH, 3)
    cells = np.dstack(np.meshgrid(*[np.arange(REGION_SIDE, dtype=float)] * 2))[None]
    pupils = []
    for (patch, refined, iris), options in zip(_REGIONS, source.regions, strict=True):
        region = _Region(graph, coarse, options)
        grid = node("Mul", region.in_chip(cells), np.array(2 / (FEATURE_SIDE - 1) * FEATURE_SIDE / SIDE))
        made[patch] = node(
            "GridSample", converted(_FEATURES), node("Sub", grid, np.array(1.0)), align_corners=1
        )
        in_cells = np.array(FEATURE_SIDE / SIDE)
        found = region.in_chip(node("Mul", points(refined), in_cells))
        vertices = node("ScatterND", vertices, np.array(options["subset_idxs"])[:, None], found)
        if iris:
            pupils.append(region.in_chip(node("Mul", node("Gather", points(iris), np.array([0])), in_cells)))
    return graph.serialized(SIDE, node("Concat", vertices, *pupils, axis=0), converted(_PRESENCE))


class _Region:
    """The box around some vertices, turned to lie along two of them."""

    def __init__(self, graph: Graph, vertices: str, options: dict[str, Any]) -> None:
        self._node = node = graph.node
        start, end = (
            node("Gather", vertices, np.array([options[f"{side}_rotation_idx"]]))
            for side in ("left", "right")
        )
        along = node("LpNormalization", node("Sub", end, start))
        self._axes = node("Concat", along, node("MatMul", along, np.array([[0.0, 1], [-1, 0]])), axis=0)
        local = node("Gemm", node("Gather", vertices, np.array(options["subset_idxs"])), self._axes, transB=1)
        low, high = (node(kind, local, axes=[0]) for kind in ("ReduceMin", "ReduceMax"))
        self._centre = node("Mean", low, high)
        self._cell = node("Mul", node("Sub", high, low), np.array(options["scale_x"] / REGION_SIDE))

    def in_chip(self, cells: str | Array) -> str:
        node = self._node
        offsets = node("Mul", node("Sub", cells, np.array(REGION_SIDE / 2)), self._cell)
        return node("MatMul", node("Add", offsets, self._centre), self._axes)


class _Source:
    def __init__(self, content: bytes) -> None:
        self._model = tflite.Model.GetRootAsModel(content)
        self._graph = self._model.Subgraphs(0)
        self.producers: dict[int, tuple[str, Any]] = {}
        self.regions: list[dict[str, Any]] = []
        for operator in map(self._graph.Operators, range(self._graph.OperatorsLength())):
            code = self._model.OperatorCodes(operator.OpcodeIndex())
            self.producers[operator.Outputs(0)] = tflite.opcode2name(code.BuiltinCode()), operator
            if code.CustomCode() == b"Landmarks2TransformMatrix":
                self.regions.append(flexbuffers.Loads(operator.CustomOptionsAsNumpy().tobytes()))

    def channels(self, index: int) -> int:
        return int(self._graph.Tensors(index).Shape(3))

    def constant(self, index: int) -> Array:
        """Weights are halves behind a DEQUANTIZE; paddings are plain integers."""
        is_weight = index in self.producers
        tensor = self._graph.Tensors(self.producers[index][1].Inputs(0) if is_weight else index)
        data = self._model.Buffers(tensor.Buffer()).DataAsNumpy()
        return np.asarray(data.view("<f2" if is_weight else "<i4").reshape(tensor.ShapeAsNumpy()))
