"""Building an ONNX graph node by node."""

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from mien.core.base.arrays import Array


class Graph:
    """Its one input is `rgb`, an image as NumPy holds it. `planes` is that as a batch of floats, channels first."""

    def __init__(self, opset: int = 17) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._opset = opset
        planes = self.node("Cast", self.node("Transpose", "rgb", perm=[2, 0, 1]), to=TensorProto.FLOAT)
        self.planes = (
            self.node("Unsqueeze", planes, axes=[0])
            if opset < 13
            else self.node("Unsqueeze", planes, np.array([0]))
        )

    def node(self, kind: str, *inputs: str | Array, **attributes: object) -> str:
        """The name of the new node's output. Inputs are such names, or constants."""
        name = f"{kind}:{len(self._nodes)}"
        names = [x if isinstance(x, str) else f"{name}_{i}" for i, x in enumerate(inputs)]
        for value, label in zip(inputs, names, strict=True):
            if not isinstance(value, str):
                single = value.astype(np.float32) if value.dtype.kind == "f" else value
                self._constants.append(numpy_helper.from_array(single, label))
        self._nodes.append(helper.make_node(kind, names, [name], **attributes))  # type: ignore[arg-type]
        return name

    def include(self, other: GraphProto, given: str) -> None:
        """Add all of a graph of one input. Its outputs keep their names."""
        self._nodes += [helper.make_node("Identity", [given], [other.input[0].name]), *other.node]
        self._constants += other.initializer

    def serialized(self, side: int | None, *outputs: str) -> bytes:
        """For a square image of `side`, or for any."""
        rgb = helper.make_tensor_value_info("rgb", TensorProto.UINT8, [side, side, 3])
        ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "converted", [rgb], ends, self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self._opset)], ir_version=8)
        return bytes(model.SerializeToString())
