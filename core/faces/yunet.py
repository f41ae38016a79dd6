"""One pass of the YuNet detector over one image."""

import cv2
import numpy as np
from onnxruntime import InferenceSession

from core.arrays import Array, Rgb
from core.faces.converted import converted
from core.models import DETECTOR
from core.runtime import once, session

STRIDES = (8, 16, 32)


def scan(image: Rgb, min_score: float) -> tuple[Array, Array]:
    """Overlapping candidates: points (n, 7, 2), two box corners then five keypoints, and scores."""
    height, width = image.shape[:2]
    padded = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
    blob = padded.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")
    names = [f"{head}_{stride}" for head in ("cls", "obj", "bbox", "kps") for stride in STRIDES]
    outputs = _network().run(names, {"input": blob})
    points, scores = [], []
    for level, stride in enumerate(STRIDES):
        is_face, is_object, boxes, keypoints = (output[0] for output in outputs[level::3])
        squared = (is_face * is_object)[:, 0]
        hits = np.flatnonzero(squared >= min_score**2)
        cell = np.stack(np.divmod(hits, padded.shape[1] // stride)[::-1], axis=1)[:, None]
        centre, half = boxes[hits, None, :2], np.exp(boxes[hits, None, 2:]) / 2
        offsets = np.hstack([centre - half, centre + half, keypoints[hits].reshape(-1, 5, 2)])
        points.append((cell + offsets) * stride)
        scores.append(np.sqrt(squared[hits]))
    return np.concatenate(points), np.concatenate(scores)


@once
def _network() -> InferenceSession:
    return session(converted(DETECTOR, _with_any_input_size))


def _with_any_input_size(content: bytes) -> bytes:
    """The published graph is fixed at 640 px, though none of its layers depends on that."""
    import onnx

    model = onnx.load_from_string(content)
    _, _, height, width = model.graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    for output in model.graph.output:
        output.type.tensor_type.shape.dim[1].dim_param = f"{output.name}_cells"
    del model.graph.value_info[:]
    return bytes(model.SerializeToString())
