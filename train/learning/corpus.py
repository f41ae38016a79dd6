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
from mien.core.faces import geometry, recognizer
from mien.core.faces.landmarks import face_near, find_faces
from mien.core.faces.measures import gaze_of
from mien.core.media.read import read_rgb
from mien.core.synthesis.cues import CueReader, Cues

MIN_CONFIDENCE = 0.7
Found = tuple[Path, Points]  # a photo, and the landmarks of its face


@dataclass(frozen=True)
class Corpus:
    crops: Array  # (n, size, size, 3)
    shapes: Array  # (n, 68, 2)
    gazes: Array  # (n, 2)
    embeddings: Array  # (n, 128)

    def __len__(self) -> int:
        return len(self.crops)

    @property
    def size(self) -> int:
        return int(self.crops.shape[1])

    def select(self, chosen: Array) -> "Corpus":
        return Corpus(**{name: values[chosen] for name, values in vars(self).items()})

    def face(self, index: int) -> tuple[Array, Points]:
        """A crop and its shape. Indices from `len` on are the mirror images."""
        mirrored, i = divmod(index, len(self))
        if mirrored:
            return cv2.flip(self.crops[i], 1), geometry.mirror(self.shapes[i], self.size)
        return self.crops[i], self.shapes[i]

    def cues(self, reader: CueReader, index: int) -> Cues:
        mirrored, i = divmod(index, len(self))
        return reader.read(*self.face(index), self.gazes[i] * [1 - 2 * mirrored, 1])

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            save_file(vars(self), scratch)

    @staticmethod
    def load(path: Path) -> "Corpus":
        return Corpus(**load_file(path))


def find_training_faces(photos: Iterable[Path]) -> list[Found]:
    """The largest face of each photo, where its landmarks can be trusted."""

    def look(path: Path) -> Found | None:
        image = read_rgb(path)
        faces = find_faces(image)
        if not faces or faces[0].confidence < MIN_CONFIDENCE:
            return None
        return path, faces[0].landmarks

    found = [face for face in parallel_map(look, photos) if face]
    if not found:
        raise MienError("None of the photos shows a face clear enough to train on.")
    return found


def mean_shape(found: list[Found], size: int) -> Points:
    """The template that crops are aligned to: symmetric, and at 192 px 132 wide, the chin 23 from the edge."""
    mean = np.mean([geometry.transform(recognizer.to_chip(points), points) for _, points in found], 0)
    mean = (mean - mean[8]) * size * 132 / 192 / (mean[16, 0] - mean[0, 0]) + [
        (size - 1) / 2,
        size * 169 / 192,
    ]
    return np.asarray((mean + geometry.mirror(mean, size)) / 2)


def align(found: list[Found], template: Points, size: int) -> Corpus:
    images = (read_rgb(path) for path, _ in found)
    return corpus_of(images, np.array([landmarks for _, landmarks in found]), template, size)


def corpus_of(images: Iterable[Rgb], landmarks: Array, template: Points, size: int) -> Corpus:
    """From photos whose landmarks are roughly known."""
    count = len(landmarks)
    corpus = Corpus(
        np.empty((count, size, size, 3), np.uint8),
        np.empty((count, 68, 2)),
        np.empty((count, 2)),
        np.empty((count, 128), np.float32),
    )

    def add(numbered: tuple[int, Rgb]) -> None:
        i, image = numbered
        face = face_near(image, landmarks[i])
        _, corpus.crops[i], corpus.shapes[i] = geometry.aligned(image, face.landmarks, template, size)
        corpus.gazes[i], corpus.embeddings[i] = gaze_of(face.mesh), recognizer.embed(image, face.landmarks)

    list(parallel_map(add, enumerate(images)))
    return corpus
