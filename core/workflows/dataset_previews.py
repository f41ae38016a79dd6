"""Pictures and tables that show what a data set holds."""

import cv2
import numpy as np
import pandas as pd

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.keys import Key
from mien.core.datasets.augment import augment
from mien.core.datasets.dataset import Dataset
from mien.core.faces import geometry
from mien.core.faces.average import average_face
from mien.core.faces.landmarks import find_faces
from mien.core.methods.base import Anonymizer
from mien.core.pipeline.photo import anonymize_image
from mien.core.pipeline.settings import Settings

THUMBNAIL = 288


def grid(dataset: Dataset) -> pd.DataFrame:
    """How many photos each person has of each emotion."""
    emotions = np.where(dataset.emotions == "", "no label", dataset.emotions)
    return pd.crosstab(dataset.people, emotions, rownames=["Person"], colnames=[None])


def dropped(dataset: Dataset) -> pd.DataFrame:
    rows = [(e.file, e.person, e.emotion, e.dropped) for e in dataset.entries if e.dropped]
    return pd.DataFrame(rows, columns=["file", "person", "emotion", "reason"])


def close_up(dataset: Dataset, index: int) -> tuple[Rgb, Points]:
    landmarks = dataset.measurements["landmarks"][index].astype(float)
    to_view = geometry.similarity(landmarks, (average_face() * 0.72 + [0.14, 0.2]) * THUMBNAIL)
    return geometry.crop(dataset.image(index), to_view, THUMBNAIL), geometry.transform(to_view, landmarks)


def dotted(image: Rgb, points: Points) -> Rgb:
    image = image.copy()
    for point in np.rint(points * 16).astype(int).tolist():
        cv2.circle(image, point, 46, (0, 0, 0), -1, cv2.LINE_AA, 4)
        cv2.circle(image, point, 30, (240, 228, 66), -1, cv2.LINE_AA, 4)
    return image


def samples(dataset: Dataset, count: int, seed: int, augmented: bool) -> list[tuple[int, Rgb]]:
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(len(dataset.photos))[:count].tolist()
    faces = (close_up(dataset, index) for index in chosen)
    return [
        (i, dotted(*(augment(*face, rng) if augmented else face)))
        for i, face in zip(chosen, faces, strict=True)
    ]


def preview(dataset: Dataset, index: int, anonymizer: Anonymizer, weights: Array) -> tuple[Rgb, Rgb]:
    """A face with the chosen landmarks marked, and anonymized. The stand-in stays as the choice changes."""
    if ("preview", index) not in dataset.derived:
        image, landmarks = close_up(dataset, index)
        dataset.derived["preview", index] = image, landmarks, find_faces(image)
    image, landmarks, faces = dataset.derived["preview", index]
    return dotted(image, landmarks[weights > 0]), anonymize_image(
        image, faces, Settings(anonymizer, key=Key(b"preview"))
    ).picture
