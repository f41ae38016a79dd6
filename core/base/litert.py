"""Running TFLite files on LiteRT."""

import os
import threading
import zipfile
from queue import Empty, SimpleQueue

from ai_edge_litert.interpreter import Interpreter

from mien.core.base.arrays import Array
from mien.core.base.models import Model

_loading = threading.Lock()


class Network:
    """An interpreter serves one thread at a time, so idle ones are kept and lent out."""

    def __init__(self, model: Model, member: str = "") -> None:
        """`member` names the TFLite file where the model is a zip of several."""
        self._model, self._member, self._idle = model, member, SimpleQueue[Interpreter]()

    def run(self, values: Array) -> list[Array]:
        try:
            interpreter = self._idle.get_nowait()
        except Empty:
            interpreter = _loaded(self._model, self._member)
        try:
            interpreter.set_tensor(interpreter.get_input_details()[0]["index"], values[None])
            interpreter.invoke()
            outputs = [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]
            return [output[0] if len(output) == 1 else output for output in outputs]
        finally:
            self._idle.put(interpreter)


def _loaded(model: Model, member: str) -> Interpreter:
    """LiteRT announces its CPU backend on stderr, and has no setting that stops it."""
    content = (zipfile.Path(model.path(), member) if member else model.path()).read_bytes()
    with _loading, open(os.dup(2), "wb") as stderr, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            interpreter = Interpreter(model_content=content, num_threads=1)
            interpreter.allocate_tensors()
        finally:
            os.dup2(stderr.fileno(), 2)
    return interpreter
