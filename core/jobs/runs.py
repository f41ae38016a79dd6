"""Training runs: asking for one, and using what it made."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from mien.core.analysis.landmark_sets import find_landmark_set
from mien.core.base.arrays import Array
from mien.core.base.choices import Preset
from mien.core.base.errors import MienError
from mien.core.base.models import ASSETS, DEFAULT_MODEL
from mien.core.base.shelves import RUNS
from mien.core.datasets.dataset import Dataset
from mien.core.jobs.status import Job, State

DEFAULT_START, SCRATCH = "default", "scratch"
SHIPPED = {Preset.COMPACT: DEFAULT_MODEL, Preset.THESIS_NARROW: ASSETS / "thesis"}
FINE_TUNING_IMAGES = 3000
PRE_TRAINING_IMAGES = {Preset.COMPACT: 180_000, Preset.THESIS: 10_800_000, Preset.THESIS_NARROW: 250_000}
MAX_IMAGES = 100_000_000
MIN_PEOPLE = 3


@dataclass(frozen=True)
class Run:
    dataset: str
    preset: Preset
    start: str  # DEFAULT_START, SCRATCH or a finished run
    images: int
    landmarks: str | None  # the set's name, for people to read
    weights: list[float] | None
    datasets: list[str]

    @staticmethod
    def load(name: str) -> Run:
        stored = RUNS.read(name)
        stored["preset"] = Preset(stored["preset"])
        return Run(**{key: stored[key] for key in Run.__annotations__})

    @property
    def landmark_weights(self) -> Array | None:
        return None if self.weights is None else np.array(self.weights)

    def summary(self) -> str:
        given = f"landmarks {self.landmarks}" if self.landmarks else "the expression code"
        return f"{self.preset} on {self.dataset}, from {self.start}, {given}, up to {self.images:,} images"


def create_run(
    name: str | None,
    dataset: Dataset,
    preset: Preset = Preset.COMPACT,
    start: str | None = None,
    landmarks: str | None = None,
    weighted: bool = False,
    images: int | None = None,
    reuse: bool = False,
) -> Job:
    """With `reuse`, asking again for a run that exists gives that run."""
    start = start or (DEFAULT_START if preset in SHIPPED else SCRATCH)
    sources = [dataset.name]
    if start == DEFAULT_START and preset not in SHIPPED:
        raise MienError(
            f"Mien has no pre-trained '{preset}'. Start it from scratch or from a run of that preset."
        )
    if start not in (DEFAULT_START, SCRATCH):
        parent = Run.load(start)
        if parent.preset is not preset or Job(RUNS, start).status().state is not State.FINISHED:
            raise MienError(f"To start from {start!r}, it must be a finished run of the preset '{preset}'.")
        sources += parent.datasets
    if len(set(dataset.people)) < MIN_PEOPLE:
        raise MienError(f"Training needs {MIN_PEOPLE} labelled people or more, so that some can be held out.")
    if images is not None and not 0 < images <= MAX_IMAGES:
        raise MienError(f"A run takes from 1 to {MAX_IMAGES:,} images.")
    landmarks = landmarks or (None if preset is Preset.COMPACT else "all")
    if weighted and not landmarks:
        raise MienError("Weighting by composite score needs a landmark set.")
    chosen = find_landmark_set(landmarks) if landmarks else None
    run = Run(
        dataset.name,
        preset,
        start,
        images or (PRE_TRAINING_IMAGES[preset] if start == SCRATCH else FINE_TUNING_IMAGES),
        landmarks and landmarks + ", weighted" * weighted,
        chosen.weights(weighted).tolist() if chosen else None,
        sorted({*sources, *(chosen.datasets if chosen else [])}),
    )
    for known in RUNS.names() if reuse else []:
        if RUNS.folder(name or known) == RUNS.folder(known) and Run.load(known) == run:
            return Job(RUNS, known)
    name = (name or next(n for n in (f"run {i}" for i in range(1, 10**6)) if not RUNS.has(n))).strip()
    if name.casefold() in (DEFAULT_START, SCRATCH):
        raise MienError(f"A run can't be called {name!r}.")
    with RUNS.making(name):
        RUNS.write(name, asdict(run))
    return Job(RUNS, name)


def usable_runs() -> list[str]:
    return [name for name in RUNS.names() if (RUNS.folder(name) / "model/generator.onnx").exists()]


def model_of(name: str) -> Path:
    """A run has a model only once it has finished and passed the check for memorised faces."""
    RUNS.read(name)
    if not (RUNS.folder(name) / "model/generator.onnx").exists():
        raise MienError(f"The run {name!r} has no model to use. {Job(RUNS, name).status().summary()}")
    return RUNS.folder(name) / "model"


def samples_of(name: str) -> list[Path]:
    return sorted(RUNS.folder(name).glob("samples/*.jpg"))
