"""The analysis of a set by its name: recorded for Yale and London, computed for the user's own."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from mien import __version__
from mien.core.analysis.curves import Curves, accuracy_curves
from mien.core.analysis.frames import coordinates
from mien.core.analysis.ranking import Ranking, Stability, rank, stability
from mien.core.base.choices import ReferenceFrame
from mien.core.base.files import write_atomically
from mien.core.base.models import ASSETS
from mien.core.datasets.dataset import Dataset
from mien.core.datasets.store import dataset_names, load_dataset

RECORDED = {"Yale (recorded)": "yale", "London (recorded)": "london"}


class Analysis(Protocol):
    @property
    def description(self) -> str: ...
    @property
    def ranking(self) -> Ranking: ...
    @property
    def stability(self) -> Stability: ...
    @property
    def curves(self) -> Curves: ...


class Computed:
    """Each part is computed when it is first asked for."""

    def __init__(self, dataset: Dataset, frame: ReferenceFrame) -> None:
        self.description = dataset.summary()
        self._data = (coordinates(dataset.measurements, frame), dataset.people, dataset.emotions)
        self.ranking = rank(*self._data)

    @cached_property
    def stability(self) -> Stability:
        return stability(*self._data)

    @cached_property
    def curves(self) -> Curves:
        return accuracy_curves(*self._data)


@dataclass(frozen=True)
class Recorded:
    description: str
    ranking: Ranking
    stability: Stability
    curves: Curves


def analysis_names() -> list[str]:
    return [*RECORDED, *dataset_names()]


def analysis_of(name: str, frame: ReferenceFrame) -> Analysis:
    if name in RECORDED:
        return _recorded(RECORDED[name], frame)
    dataset = load_dataset(name)
    if frame not in dataset.derived:
        dataset.derived[frame] = Computed(dataset, frame)
    analysis: Analysis = dataset.derived[frame]
    return analysis


def record(dataset: Dataset, path: Path) -> None:
    """Write a set's aggregate scores in all frames. Nothing about any one person is among them."""
    content: dict[str, Any] = {"format": 1, "mien": __version__, "description": dataset.summary()}
    for frame in ReferenceFrame:
        analysis = Computed(dataset, frame)
        content[frame] = {
            part: {key: np.round(values, 5).tolist() for key, values in vars(getattr(analysis, part)).items()}
            for part in ("ranking", "stability", "curves")
        }
    write_atomically(path, json.dumps(content, separators=(",", ":")).encode())


@cache
def _recorded(file: str, frame: ReferenceFrame) -> Recorded:
    content = json.loads((ASSETS / f"recorded/{file}-scores.json").read_bytes())
    ranking, spread, curves = (
        {key: np.array(v) for key, v in part.items()} for part in content[frame].values()
    )
    description = f"Recorded with Mien from {content['description']}"
    return Recorded(description, Ranking(**ranking), Stability(**spread), Curves(**curves))
