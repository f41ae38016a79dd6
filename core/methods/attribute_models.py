"""Attribute models: MMDA over the face model's identity and expression code, shipped or fitted by the user."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from mien.core.base.arrays import Array
from mien.core.base.errors import MienError
from mien.core.base.files import write_atomically
from mien.core.base.models import ASSETS
from mien.core.base.pools import Progress, parallel_map, quietly
from mien.core.base.shelves import ATTRIBUTE_MODELS
from mien.core.datasets.dataset import Dataset
from mien.core.faces.landmarks import face_near
from mien.core.methods.mmda import MMDA
from mien.core.synthesis.face_model import CODE, FaceModel, load_face_model
from mien.core.synthesis.reader import Reading, read_face
from mien.core.synthesis.stand_ins import StandIn

SHIPPED = ASSETS / "attributes.json"
EXPRESSION = "expression"
POSE = 2  # yaw and pitch open the code, and no edit touches them
FAIRFACE_RACES = {
    "East Asian": "East or Southeast Asian",
    "Southeast Asian": "East or Southeast Asian",
    "Indian": "Indian or Latino_Hispanic",
    "Latino_Hispanic": "Indian or Latino_Hispanic",
    "White": "White or Middle Eastern",
    "Middle Eastern": "White or Middle Eastern",
}
_AGE_BANDS = ("under 30", "30-49", "50+")


def vector_of(model: FaceModel, identity: Array, expression: Array) -> Array:
    """The numbers that fix a face's shape and texture, apart from pose and light."""
    return np.r_[identity, StandIn(identity).wearing(model, expression)[0][POSE:]]


def read_photo(dataset: Dataset, index: int) -> Reading:
    image, landmarks = dataset.image(index), dataset.measurements["landmarks"][index]
    return read_face(load_face_model(), image, face_near(image, landmarks))


def attribute_labels(dataset: Dataset, mode: str) -> Array:
    """A set's own labels, with ages in three bands and FairFace's races in four groups. Empty where it has none."""

    def grouped(label: str) -> str:
        if mode == "age" and (years := re.search(r"\d+", label)):
            return _AGE_BANDS[(int(years[0]) >= 30) + (int(years[0]) >= 50)]
        return FAIRFACE_RACES.get(label, label) if dataset.layout == "FairFace" else label.casefold()

    labels = np.array([grouped(entry.attributes.get(mode, "")) for entry in dataset.photos])
    labels[np.isin(labels, ("na", "n/a"))] = ""
    if not any(labels):
        raise MienError(
            f"{dataset.name} has no labels called {mode!r}. It has: {', '.join(attributes_of(dataset)) or 'none'}."
        )
    return labels


def attributes_of(dataset: Dataset) -> list[str]:
    return sorted({name for entry in dataset.photos for name in entry.attributes} - {"view"})


def fit_attributes(
    dataset: Dataset, modes: Sequence[str], rows: Array | None = None, progress: Progress = quietly
) -> MMDA:
    """Expression is always a mode: by the set's emotions, or else model-labelled from the expression code."""
    if not modes:
        raise MienError(
            f"Choose at least one attribute. {dataset.name} has: {', '.join(attributes_of(dataset)) or 'none'}."
        )
    labels = {mode.casefold(): attribute_labels(dataset, mode.casefold()) for mode in modes}
    labelled = np.flatnonzero(np.all([y != "" for y in labels.values()], 0))
    rows = labelled if rows is None else np.intersect1d(rows, labelled)
    model = load_face_model()
    readings = list(
        progress(
            parallel_map(lambda row: read_photo(dataset, int(row))[3:], rows), len(rows), "Reading faces"
        )
    )
    happy, sad, neutral = np.array(
        [
            [state.expression[CODE.index(name)] for name in ("happy", "sad", "neutral")]
            for _, state in readings
        ]
    ).T
    guessed = np.where(happy > 0.2, "happy", np.where(sad > neutral, "sad", "neutral"))
    expressions = {EXPRESSION: dataset.emotions[rows] if all(dataset.emotions) else guessed}
    vectors = np.array([vector_of(model, traits.identity, state.expression) for traits, state in readings])
    return MMDA().fit(vectors, {mode: y[rows] for mode, y in labels.items()} | expressions)


def write_attributes(mmda: MMDA, path: Path) -> None:
    write_atomically(path, json.dumps(vars(mmda), default=lambda array: array.round(7).tolist()).encode())


def save_attributes(name: str, dataset: Dataset, modes: Sequence[str], progress: Progress = quietly) -> MMDA:
    with ATTRIBUTE_MODELS.making(name) as folder:
        mmda = fit_attributes(dataset, modes, None, progress)
        write_attributes(mmda, folder / "model.json")
        ATTRIBUTE_MODELS.write(name, {"datasets": [dataset.name]})
    return mmda


def load_attributes(name: str | None = None) -> MMDA:
    if name is None:
        return _load(SHIPPED, None)
    return _load(ATTRIBUTE_MODELS.folder(name) / "model.json", ATTRIBUTE_MODELS.version(name))


@lru_cache(maxsize=4)
def _load(path: Path, version: object) -> MMDA:
    stored, mmda = json.loads(path.read_bytes()), MMDA()
    mmda.mean_, mmda.analysis_, mmda.synthesis_ = (
        np.array(stored[key]) for key in ("mean_", "analysis_", "synthesis_")
    )
    mmda.codes_ = {
        mode: {name: np.array(code) for name, code in classes.items()}
        for mode, classes in stored["codes_"].items()
    }
    return mmda
