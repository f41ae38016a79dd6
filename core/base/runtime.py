"""Running networks on ONNX Runtime."""

import functools
import threading
from collections.abc import Callable
from typing import TypeVar

import onnxruntime

R = TypeVar("R")
_CUDA = "CUDAExecutionProvider"


def session(model: bytes) -> onnxruntime.InferenceSession:
    """A session of one thread: whole faces and files in parallel scale better than layers do."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        model, options, providers=[_CUDA] * on_gpu() + ["CPUExecutionProvider"]
    )


def on_gpu() -> bool:
    return _CUDA in onnxruntime.get_available_providers()


def once(load: Callable[[], R]) -> Callable[[], R]:
    """Cache a loader so that threads which ask at the same moment share one load."""
    cached, lock = functools.cache(load), threading.Lock()

    def loaded() -> R:
        with lock:
            return cached()

    return loaded
