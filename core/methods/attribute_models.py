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
from mien.core.datasets.store import load_dataset
from mien.core.faces.landmarks import face_near
from mien.core.methods.mmda import MMDA
from mien.core.synthesis.code import CODE, POSE, entries
from mien.core.synthesis.face_model import IDENTITY_SIZE, load_face_model
from mien.core.synthesis.reader import Reading, read_face

SHIPPED = ASSETS / "attributes.json"
EXPRESSION = "expression"
FAIRFACE_RACES = {
    "East Asian": "East or Southeast Asian",
    "Southeast Asian": "East or Southeast Asian",
    "Indian": "Indian or Latino_Hispanic",
    "Latino_Hispanic": "Indian or Latino_Hispanic",
    "White": "White or Middle Eastern",
    "Middle Eastern": "White or Middle Eastern",
}
_AGE_BANDS = ("under 30", "30-49", "50+")


def vector_of(identity: Array, code: Array) -> Array:
    """The numbers that fix a face's shape and texture, apart from pose and light."""
    return np.r_[identity, code[POSE:]]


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

    def described(row: int) -> tuple[Array, Array]:
        real = read_photo(dataset, row)
        return real.traits.identity, real.state.code

    faces = list(progress(parallel_map(described, rows.tolist()), len(rows), "Reading faces"))
    guessed = np.array([_expression_in(code) for _, code in faces])
    expressions = {EXPRESSION: dataset.emotions[rows] if all(dataset.emotions) else guessed}
    vectors = np.array([vector_of(*face) for face in faces])
    return MMDA().fit(vectors, {mode: y[rows] for mode, y in labels.items()} | expressions)


def _expression_in(code: Array) -> str:
    smile, frown = (
        code[entries(*parts)].mean() for parts in (["mouthSmile"], ["mouthFrown", "mouthShrugLower"])
    )
    return "happy" if smile > 0.2 else "sad" if frown > 0.3 else "neutral"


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
    path = ATTRIBUTE_MODELS.folder(name) / "model.json"
    mmda = _load(path, ATTRIBUTE_MODELS.version(name))
    return mmda if len(mmda.mean_) == IDENTITY_SIZE + len(CODE) - POSE else _refitted(name, path, mmda)


def _refitted(name: str, path: Path, old: MMDA) -> MMDA:
    """A model of Mien 0.1.0 is over another code. Its set and its modes make it again, and its file is kept."""
    about = ATTRIBUTE_MODELS.read(name)
    mmda = fit_attributes(
        load_dataset(about["datasets"][0]), [mode for mode in old.codes_ if mode != EXPRESSION]
    )
    write_atomically(path.with_name("model-0.1.0.json"), path.read_bytes())
    write_attributes(mmda, path)
    ATTRIBUTE_MODELS.write(name, about)
    return mmda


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
