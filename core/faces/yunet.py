"""One pass of the YuNet detector over one image."""

import threading
from functools import lru_cache
from itertools import pairwise, product

import cv2
import numpy as np
from onnxruntime import InferenceSession

from mien.core.base.arrays import Array, Rgb
from mien.core.base.converted import converted
from mien.core.base.models import DETECTOR
from mien.core.base.pools import CORES
from mien.core.base.runtime import once, session

STRIDES = (8, 16, 32)
# The first layers run on blocks that fit the processor's cache. With this overlap the result is the same.
_BLOCK, _OVERLAP = 60, 3  # cells of 8 px
_FEATURES = "206"  # the tensor that they end in, at an eighth of the size
# Files and their tiles both run in parallel, and a tile takes much memory.
_cores = threading.Semaphore(CORES)


def scan(image: Rgb, min_score: float) -> tuple[Array, Array]:
    """Overlapping candidates: points (n, 7, 2), two box corners then five keypoints, and scores."""
    height, width = image.shape[:2]
    padded = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
    with _cores:
        outputs = _networks()[1].run(None, {_FEATURES: _features(padded)})
    scores, boxes, keypoints = (output[0] for output in outputs)
    hits = np.flatnonzero(scores >= min_score)
    if not len(hits):
        return np.zeros((0, 7, 2)), np.zeros(0)
    cells = _cells(*padded.shape[:2])[hits, None]
    centre, half = boxes[hits, None, :2], np.exp(boxes[hits, None, 2:]) / 2
    offsets = np.hstack([centre - half, centre + half, keypoints[hits].reshape(-1, 5, 2)])
    return (cells[..., :2] + offsets) * cells[..., 2:], scores[hits, 0]


def _features(image: Rgb) -> Array:
    features = np.empty((1, 64, len(image) // 8, image.shape[1] // 8), np.float32)
    for (top, bottom), (left, right) in product(*map(_blocks, features.shape[2:])):
        y, x = max(0, top - _OVERLAP), max(0, left - _OVERLAP)
        block = image[8 * y : 8 * (bottom + _OVERLAP), 8 * x : 8 * (right + _OVERLAP)]
        [found] = _networks()[0].run(None, {"rgb": np.ascontiguousarray(block)})
        features[..., top:bottom, left:right] = found[..., top - y : bottom - y, left - x : right - x]
    return features


def _blocks(length: int) -> list[tuple[int, int]]:
    count = -(-length // _BLOCK)
    return list(pairwise(length * i // count for i in range(count + 1)))


@lru_cache(maxsize=32)
def _cells(height: int, width: int) -> Array:
    """The column, row and stride of each of the network's outputs."""
    levels = (
        np.mgrid[stride : stride + 1, : height // stride, : width // stride].reshape(3, -1)
        for stride in STRIDES
    )
    return np.hstack(list(levels))[::-1].T.astype(np.int16)


@once
def _networks() -> list[InferenceSession]:
    return [session(converted(DETECTOR, part)) for part in (_first_layers, _last_layers)]


def _first_layers(content: bytes) -> bytes:
    return _part(content, first=True)


def _last_layers(content: bytes) -> bytes:
    return _part(content, first=False)


def _part(content: bytes, first: bool) -> bytes:
    import onnx

    whole = onnx.load_from_string(_for_any_image(content))
    between = onnx.helper.make_tensor_value_info(_FEATURES, onnx.TensorProto.FLOAT, [1, 64, None, None])
    whole.graph.value_info.append(between)
    ends = (["rgb"], [_FEATURES]) if first else ([_FEATURES], [output.name for output in whole.graph.output])
    return bytes(onnx.utils.Extractor(whole).extract_model(*ends).SerializeToString())


def _for_any_image(content: bytes) -> bytes:
    """The published graph is fixed at 640 px, though none of its layers depends on that."""
    import onnx

    from mien.core.base.onnx_graph import Graph

    published, graph = onnx.load_from_string(content), Graph(opset=11)
    bgr = graph.node("Gather", graph.planes, np.array([2, 1, 0]), axis=1)
    graph.include(published.graph, bgr)
    is_face, is_object, boxes, keypoints = (
        graph.node("Concat", *(f"{head}_{stride}" for stride in STRIDES), axis=1)
        for head in ("cls", "obj", "bbox", "kps")
    )
    return graph.serialized(None, graph.node("Sqrt", graph.node("Mul", is_face, is_object)), boxes, keypoints)
