"""A trained model, ready to draw: the linear face model and the generator that refines its drafts."""

import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from core.arrays import Array, Points, Rgb
from core.errors import MienError
from core.runtime import session
from core.synthesis import canvas
from core.synthesis.face_model import FaceModel

FILES = ("faces.npz", "generator.onnx")


class Painter:
    def __init__(self, folder: Path, generator: bytes | None = None) -> None:
        """With `generator`, that takes the place of the folder's own."""
        try:
            faces, generator = (folder / FILES[0]).read_bytes(), generator or (folder / FILES[1]).read_bytes()
            self.model = FaceModel.load(folder / FILES[0])
            self._generator = session(generator)
        except Exception as error:  # NumPy, zipfile and ONNX Runtime share no narrower class
            raise MienError(f"{folder} is not a model: it needs an intact {' and '.join(FILES)}.") from error
        self.fingerprint = hashlib.sha256(faces + generator).hexdigest()

    def paint(
        self, style: Array, shape: Points, mask: Array, surround: Rgb | None, pinned: Array | None
    ) -> Rgb:
        """A crop with the face that `style` and `shape` describe. Use only what lies under `mask`."""
        surround = np.zeros((*mask.shape, 3), np.uint8) if surround is None else surround
        pinned = np.zeros(68) if pinned is None else pinned
        shown = canvas.compose(self.model.mesh, self.model.texture(style), shape, pinned, surround, mask)
        return np.ascontiguousarray(self._generator.run(None, {"canvas": shown, "style": style})[0])


def load_painter(folder: Path) -> Painter:
    return _cached(folder, tuple(path.stat().st_mtime_ns for path in sorted(folder.glob("*.*"))))


@lru_cache(maxsize=4)
def _cached(folder: Path, modified: tuple[int, ...]) -> Painter:
    return Painter(folder)
