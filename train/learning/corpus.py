"""Training faces: found, aligned and kept as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file, save_file

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.errors import MienError
from mien.core.base.files import replacing
from mien.core.base.pools import parallel_map
from mien.core.faces import geometry, mesh, recognizer
from mien.core.faces.average import average_face
from mien.core.faces.landmarks import Face, find_faces
from mien.core.faces.mesh import VERTICES, Mesh
from mien.core.media.read import read_rgb

MIN_CONFIDENCE, MIN_SIZE = 0.7, 90
Found = tuple[Path, Points]  # a photo, and the landmarks of its face


@dataclass(frozen=True)
class Corpus:
    crops: Array  # (n, size, size, 3)
    meshes: Array  # (n, 2, VERTICES, 3): of the crop, and of its mirror image
    embeddings: Array  # (n, 128)

    def __len__(self) -> int:
        return len(self.crops)

    def select(self, chosen: Array) -> Corpus:
        return Corpus(**{name: values[chosen] for name, values in vars(self).items()})

    def face(self, index: int) -> tuple[Rgb, Mesh]:
        """A crop and its mesh. Indices from `len` on are the mirror images."""
        mirrored, i = divmod(index, len(self))
        return cv2.flip(self.crops[i], 1) if mirrored else self.crops[i], self.meshes[i, mirrored].astype(
            float
        )

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            save_file(vars(self), scratch)

    @staticmethod
    def load(path: Path) -> Corpus:
        return Corpus(**load_file(path))


def find_training_faces(photos: Iterable[Path]) -> list[Found]:
    """The largest face of each photo, where its mesh can be trusted."""

    def look(path: Path) -> tuple[Path, list[Face]]:
        return path, find_faces(read_rgb(path), thorough=False)[:1]

    found = [
        (path, face.landmarks)
        for path, faces in parallel_map(look, photos)
        for face in faces
        if face.confidence >= MIN_CONFIDENCE and face.detection.size >= MIN_SIZE
    ]
    if not found:
        raise MienError("None of the photos shows a face clear enough to train on.")
    return found


def align(found: list[Found], size: int) -> Corpus:
    return corpus_of((read_rgb(path) for path, _ in found), np.array([points for _, points in found]), size)


def corpus_of(images: Iterable[Rgb], landmarks: Array, size: int) -> Corpus:
    """From photos whose landmarks are roughly known."""
    count = len(landmarks)
    corpus = Corpus(
        np.empty((count, size, size, 3), np.uint8),
        np.empty((count, 2, VERTICES, 3), np.float32),
        np.empty((count, 128), np.float32),
    )

    def add(numbered: tuple[int, Rgb]) -> None:
        i, image = numbered
        _, crop, shape = geometry.aligned(image, landmarks[i], average_face() * size, size)
        corpus.crops[i], corpus.embeddings[i] = crop, recognizer.embed(crop, shape)
        corpus.meshes[i, 0] = mesh.fit_near(crop, shape)[0]
        corpus.meshes[i, 1] = mesh.fit_near(cv2.flip(crop, 1), geometry.mirror(shape, size))[0]

    list(parallel_map(add, enumerate(images)))
    return corpus
