"""One pass of the YuNet detector over one image."""

import threading
from functools import lru_cache

import cv2
import numpy as np
from onnxruntime import InferenceSession

from core.arrays import Array, Rgb
from core.faces.converted import converted
from core.models import DETECTOR
from core.pools import CORES
from core.runtime import once, session

STRIDES = (8, 16, 32)
_cores = threading.Semaphore(CORES)  # files and their tiles both run in parallel, and a tile takes 200 MB


def scan(image: Rgb, min_score: float) -> tuple[Array, Array]:
    """Overlapping candidates: points (n, 7, 2), two box corners then five keypoints, and scores."""
    height, width = image.shape[:2]
    padded = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
    with _cores:
        scores, boxes, keypoints = (output[0] for output in _network().run(None, {"rgb": padded}))
    hits = np.flatnonzero(scores >= min_score)
    if not len(hits):
        return np.zeros((0, 7, 2)), np.zeros(0)
    cells = _cells(*padded.shape[:2])[hits, None]
    centre, half = boxes[hits, None, :2], np.exp(boxes[hits, None, 2:]) / 2
    offsets = np.hstack([centre - half, centre + half, keypoints[hits].reshape(-1, 5, 2)])
    return (cells[..., :2] + offsets) * cells[..., 2:], scores[hits, 0]


@lru_cache(maxsize=32)
def _cells(height: int, width: int) -> Array:
    """The column, row and stride of each of the network's outputs."""
    levels = (
        np.mgrid[stride : stride + 1, : height // stride, : width // stride].reshape(3, -1)
        for stride in STRIDES
    )
    return np.hstack(list(levels))[::-1].T.astype(np.int16)


@once
def _network() -> InferenceSession:
    return session(converted(DETECTOR, _for_any_image))


def _for_any_image(content: bytes) -> bytes:
    """The published graph is fixed at 640 px, though none of its layers depends on that."""
    import onnx

    from core.faces.onnx_graph import Graph

    published, graph = onnx.load_from_string(content), Graph(opset=11)
    bgr = graph.node("Gather", graph.planes, np.array([2, 1, 0]), axis=1)
    graph.include(published.graph, bgr)
    is_face, is_object, boxes, keypoints = (
        graph.node("Concat", *(f"{head}_{stride}" for stride in STRIDES), axis=1)
        for head in ("cls", "obj", "bbox", "kps")
    )
    return graph.serialized(None, graph.node("Sqrt", graph.node("Mul", is_face, is_object)), boxes, keypoints)
