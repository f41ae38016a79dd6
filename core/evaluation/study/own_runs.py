"""The user's finished runs, as further cells of a study."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mien.core.analysis.frames import coordinates
from mien.core.analysis.landmark_sets import LandmarkSet
from mien.core.analysis.ranking import Ranking, rank
from mien.core.base.arrays import Array
from mien.core.base.choices import ReferenceFrame
from mien.core.datasets.dataset import Dataset
from mien.core.evaluation.study.cells import RUN, Cell, Protocol
from mien.core.jobs.runs import DEFAULT_START, SCRATCH, SHIPPED, Run, model_of, usable_runs

REPEATED_IMAGES = 10_000


@dataclass(frozen=True)
class OwnRun:
    run: Run
    folder: Path
    # It has seen the people under test, so its recipe is repeated in each fold, without them.
    repeated: bool

    def weights(self, dataset: Dataset, train: Array) -> Array | None:
        """Where the run's landmarks are the top of this set's ranking, those of the fold's own."""
        weights = self.run.landmark_weights
        if weights is None or not self.repeated:
            return weights
        chosen = np.flatnonzero(weights)
        for frame in ReferenceFrame:
            if set(_ranking(dataset, np.arange(len(dataset.photos)), frame).top(len(chosen))) == set(chosen):
                ranking = _ranking(dataset, np.unique(train), frame)
                return LandmarkSet.ranked(ranking.top(len(chosen)), ranking, "").weights(
                    weights[chosen].min() < 1
                )
        return weights


def own_runs(datasets: list[str]) -> dict[Cell, OwnRun]:
    """A run that takes too long to repeat is judged only on sets that it has not seen."""
    found = {}
    for name in usable_runs():
        run = Run.load(name)
        for dataset in datasets:
            repeated = dataset in run.datasets
            if _can_be_repeated(run) or not repeated:
                cell = Cell(
                    dataset, Protocol.STRICT, RUN, f"run {name}" + ", repeated in each fold" * repeated
                )
                found[cell] = OwnRun(run, model_of(name).absolute(), repeated)
    return found


def _can_be_repeated(run: Run) -> bool:
    return run.preset in SHIPPED and run.start in (DEFAULT_START, SCRATCH) and run.images <= REPEATED_IMAGES


def _ranking(dataset: Dataset, rows: Array, frame: ReferenceFrame) -> Ranking:
    return rank(coordinates(dataset.measurements[rows], frame), dataset.people[rows], dataset.emotions[rows])
