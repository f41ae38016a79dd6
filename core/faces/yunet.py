"""One pass of the YuNet detector over one image."""

import threading
from functools import lru_cache

import cv2
import numpy as np
from onnxruntime import InferenceSession

from mien.core.base.arrays import Array, Rgb
from mien.core.base.converted import converted
from mien.core.base.models import DETECTOR
from mien.core.base.pools import CORES
from mien.core.base.runtime import once, session

STRIDES = (8, 16, 32)
# The first layers run on strips that fit the processor's cache. With this overlap the result is the same.
_STRIP_PIXELS, _OVERLAP = 360_000, 24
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
    rows, strips = _STRIP_PIXELS // image.shape[1] // 8 * 8, []
    for top in range(0, len(image), rows):
        above = min(top, _OVERLAP)
        [features] = _networks()[0].run(None, {"rgb": image[top - above : top + rows + _OVERLAP]})
        strips.append(features[:, :, above // 8 : (above + rows) // 8])
    return np.concatenate(strips, 2)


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
