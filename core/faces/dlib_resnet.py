"""dlib's face recogniser as an ONNX graph, which runs many times faster than dlib does."""

import re

import numpy as np

from mien.core.base.arrays import Array

INPUT_SIZE = 150
MEAN_RGB = np.array([122.782, 117.001, 104.298], np.float32)
HALVING_BLOCKS = (3, 7, 10, 13)  # of the 14 residual blocks


def read_weights(content: bytes) -> tuple[list[tuple[Array, Array]], Array]:
    """Each convolution's kernel and bias, with its affine layer folded in, and the projection."""
    convolutions: list[tuple[Array, Array]] = []
    channels = 3
    for layer in re.finditer(rb"\x01\x05(con_\d)|\x01\x07(affine_)|\x01\x04(fc_2)", content):
        if layer[1]:
            values, end = _tensor(content, layer.end())
            (filters, rows, columns), _ = _integers(content, end, 3)
            kernel = values[:-filters].reshape(filters, channels, rows, columns)
            convolutions.append((kernel, values[-filters:]))
            channels = filters
        elif layer[2]:
            gain, shift = _tensor(content, layer.end())[0].reshape(2, -1)
            kernel, bias = convolutions[-1]
            convolutions[-1] = (kernel * gain[:, None, None, None], bias * gain + shift)
        else:
            (outputs, inputs), end = _integers(content, layer.end(), 2)
            projection = _tensor(content, end)[0].reshape(inputs, outputs)
    return convolutions, projection


def as_onnx(content: bytes) -> bytes:
    """A graph from a chip of 150 px to 128 numbers."""
    from mien.core.base.onnx_graph import Graph

    convolutions, projection = read_weights(content)
    graph = Graph()
    node = graph.node

    def convolve(x: str, index: int, stride: int = 1) -> str:
        return node("Conv", x, *convolutions[index], strides=[stride] * 2, pads=[2 - stride] * 4)

    def pad(x: str, channels: int, pixels: int) -> str:
        return node("Pad", x, np.array([0, 0, 0, 0, 0, channels, pixels, pixels], np.int64))

    chip = node("Div", node("Sub", graph.planes, MEAN_RGB[:, None, None]), np.array(256.0))
    x = node("MaxPool", node("Relu", convolve(chip, 0, 2)), kernel_shape=[3, 3], strides=[2, 2])
    side = 35
    for block in range(14):
        halves = block in HALVING_BLOCKS
        y = convolve(node("Relu", convolve(x, 1 + 2 * block, 1 + halves)), 2 + 2 * block)
        if halves:  # dlib adds tensors of unequal shape by padding them with zeros
            wider, narrower = convolutions[1 + 2 * block][0].shape[:2]
            x = pad(node("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2]), wider - narrower, 0)
            y, side = pad(y, 0, 1 - side % 2), side // 2
        x = node("Relu", node("Add", x, y))
    embedding = node("MatMul", node("Flatten", node("GlobalAveragePool", x)), projection)
    return graph.serialized(INPUT_SIZE, embedding)


def _integers(content: bytes, at: int, count: int) -> tuple[list[int], int]:
    """dlib stores an integer as its length in bytes, then those bytes, little-endian."""
    values = []
    for _ in range(count):
        end = at + 1 + (content[at] & 0x0F)
        values.append(int.from_bytes(content[at + 1 : end], "little"))
        at = end
    return values, at


def _tensor(content: bytes, at: int) -> tuple[Array, int]:
    (_version, *shape), at = _integers(content, at, 5)
    count = int(np.prod(shape))
    return np.frombuffer(content, "<f4", count, at), at + 4 * count
