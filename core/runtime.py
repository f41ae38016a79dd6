"""Running networks on ONNX Runtime, and work on all cores."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import onnxruntime

T = TypeVar("T")
R = TypeVar("R")

onnxruntime.disable_telemetry_events()


def session(model: bytes) -> onnxruntime.InferenceSession:
    """A session of one thread: whole faces and files in parallel scale better than layers do."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    installed = onnxruntime.get_available_providers()
    wanted = [name for name in ("CUDAExecutionProvider", "CPUExecutionProvider") if name in installed]
    return onnxruntime.InferenceSession(model, options, providers=wanted)


def once(load: Callable[[], R]) -> Callable[[], R]:
    """Cache a loader so that threads which ask at the same moment share one load."""
    cached, lock = functools.cache(load), threading.Lock()

    def loaded() -> R:
        with lock:
            return cached()

    return loaded


def parallel_map(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on all cores, in order. Few items are in flight, so memory stays flat."""
    workers = os.cpu_count() or 1
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
