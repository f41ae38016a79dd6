"""A trained model, ready to draw: the linear face model and the generator that refines its drafts."""

import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.errors import MienError
from mien.core.base.models import DEFAULT_MODEL
from mien.core.base.runtime import on_gpu, session
from mien.core.synthesis.face_model import FaceModel

FILES = ("faces.npz", "generator.onnx")
QUANTIZED = "generator.int8.onnx"  # optional, and used where there is no GPU


class Painter:
    def __init__(self, folder: Path, generator: bytes | None = None) -> None:
        """With `generator`, that takes the place of the folder's own."""
        name = QUANTIZED if (folder / QUANTIZED).exists() and not on_gpu() else FILES[1]
        try:
            faces, generator = (folder / FILES[0]).read_bytes(), generator or (folder / name).read_bytes()
            self.model = FaceModel.load(folder / FILES[0])
            self._generator = session(generator)
        except MienError:
            raise
        except Exception as error:  # NumPy, zipfile and ONNX Runtime share no narrower class
            raise MienError(f"{folder} is not a model: it needs an intact {' and '.join(FILES)}.") from error
        self.fingerprint = hashlib.sha256(faces + generator).hexdigest()
        self._folder = folder

    def __reduce__(self) -> tuple[object, ...]:
        """A cluster's worker loads the model from its folder, or from its own Mien, once."""
        return load_painter, () if self._folder == DEFAULT_MODEL else (self._folder,)

    def paint(self, shown: Array) -> Rgb:
        """The photograph of a canvas. Use only what lies under its mask."""
        return np.ascontiguousarray(self._generator.run(None, {"canvas": shown})[0])


def load_painter(folder: Path = DEFAULT_MODEL) -> Painter:
    return _cached(folder, tuple(path.stat().st_mtime_ns for path in sorted(folder.glob("*.*"))))


@lru_cache(maxsize=4)
def _cached(folder: Path, modified: tuple[int, ...]) -> Painter:
    return Painter(folder)
