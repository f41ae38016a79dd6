"""Running networks on ONNX Runtime."""

import functools
import sys
import threading
from collections.abc import Callable

import numpy as np
import onnxruntime

from mien.core.base.errors import in_one_line

_CUDA = "CUDAExecutionProvider"
_PROBE = """<ir_version: 8, opset_import: ["": 17]>
probe (float[1, 1, 3, 3] x) => (float[1, 1, 1, 1] y) { z = Conv(x, x) y = Tanh(z) }"""


def session(model: bytes) -> onnxruntime.InferenceSession:
    return _session(model, on_gpu())


def _session(model: bytes, gpu: bool, fallback: bool = True) -> onnxruntime.InferenceSession:
    """Of one thread: whole faces and files in parallel scale better than layers do."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        model, options, providers=[_CUDA] * gpu + ["CPUExecutionProvider"], enable_fallback=fallback
    )


def once[R](load: Callable[[], R]) -> Callable[[], R]:
    """Cache a loader so that threads which ask at the same moment share one load."""
    cached, lock = functools.cache(load), threading.Lock()

    @functools.wraps(load)
    def loaded() -> R:
        with lock:
            return cached()

    return loaded


@once
def on_gpu() -> bool:
    """Whether CUDA really runs a network. The list of providers says only what was compiled in."""
    if _CUDA not in onnxruntime.get_available_providers():
        return False
    from onnx.parser import parse_model

    onnxruntime.preload_dlls()  # finds the CUDA and cuDNN that came with torch
    try:
        probe = _session(parse_model(_PROBE).SerializeToString(), gpu=True, fallback=False)
        probe.run(None, {"x": np.ones((1, 1, 3, 3), np.float32)})
        fault = "" if _CUDA in probe.get_providers() else "its CUDA libraries did not load"
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        fault = in_one_line(error)[:300]
    if fault:
        print(f"The CPU is used, since onnxruntime-gpu can't run here ({fault}).", file=sys.stderr)
    return not fault
