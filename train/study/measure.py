"""One cell of a study: anonymize, then judge."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import Method
from mien.core.base.errors import MienError
from mien.core.base.keys import Key
from mien.core.base.models import DEFAULT_MODEL
from mien.core.base.pools import parallel_map
from mien.core.datasets.dataset import Dataset
from mien.core.evaluation.study import compared, judge_views
from mien.core.evaluation.study.cell_methods import cover_of, untrained_anonymizer
from mien.core.evaluation.study.cells import ADVERSARIAL, Cell
from mien.core.evaluation.study.own_runs import OwnRun
from mien.core.evaluation.study.subjects import Subjects, landmark_weights, ranking_for, subjects_of
from mien.core.jobs.runs import DEFAULT_START, Run
from mien.core.media.previews import jpeg
from mien.core.media.read import read_rgb
from mien.core.methods.base import Anonymizer
from mien.core.methods.by_name import anonymizer_in
from mien.core.methods.generative import Generative
from mien.core.pipeline.settings import Settings
from mien.core.synthesis.painter import Painter, load_painter
from mien.train.learning import loop
from mien.train.learning.batches import Batches
from mien.train.learning.corpus import corpus_of
from mien.train.learning.presets import BATCH_SIZE, new_trainee
from mien.train.networks.export import with_weights
from mien.train.quality import image_quality
from mien.train.study.adversarial import AdversarialTransform
from mien.train.study.panel import Panel, Shown

FACES = 270  # small sets are anonymized with several keys, until about this many faces are judged
GALLERY_EACH = 8  # photos of each person that an attacker anonymizes, at most
QUALITY_PAIRS = 32
SAMPLES = 6


@dataclass(frozen=True)
class CellTask:
    cell: Cell
    datasets: dict[str, Dataset]
    quick: bool
    own: OwnRun | None = None
    outputs: dict[int, Path] | None = None  # of a compared tool, by the row of their photo
    stop: threading.Event | None = None


_benches: dict[object, "Bench"] = {}  # the last one; its judges take minutes to train
_one_at_a_time = threading.Lock()  # torch's seed is the process's


def measure_cell(task: CellTask) -> tuple[dict[str, Any], bytes]:
    """The cell's figures, and a JPEG of its faces. This runs on a thread or on a cluster's worker."""

    def check() -> None:
        if task.stop and task.stop.is_set():
            raise MienError("The study was stopped.")

    photos = tuple(
        (e.digest, e.person, e.emotion) for dataset in task.datasets.values() for e in dataset.photos
    )
    key = (task.cell.dataset, task.cell.protocol, task.quick, *task.datasets, photos)
    with _one_at_a_time:
        check()
        started = time.monotonic()
        if key not in _benches:
            _benches.clear()
            _benches[key] = Bench(task.cell, task.datasets, task.quick)
        figures, strip = _benches[key].measure(task, check)
        return asdict(task.cell) | figures | {"seconds": round(time.monotonic() - started, 1)}, jpeg(strip)


class Bench:
    """All that the cells of one data set and protocol share."""

    def __init__(self, cell: Cell, datasets: dict[str, Dataset], quick: bool) -> None:
        self._datasets = datasets
        self._subjects = subjects_of(datasets[cell.dataset], cell.protocol)
        self._panel = Panel(self._subjects, quick)

    def measure(self, task: CellTask, check: Callable[[], None]) -> tuple[dict[str, Any], Rgb]:
        """The cell's figures and a strip of faces. `check` raises where the study is to stop."""
        subjects = self._subjects
        tested = np.concatenate([test for _, test in subjects.unseen_people])
        if task.outputs is None:
            probes, gallery, count = self._drawn(task, tested, check)
            read = probes
        else:
            (read, probes, gallery), count = self._given(task.cell, task.outputs, tested), 0
        check()
        pairs = np.random.default_rng(0).permutation(len(probes.rows))[:QUALITY_PAIRS]
        drawn = np.array([read.heads[i][judge_views.FACE] for i in pairs])
        photos = np.array([subjects.heads[row][judge_views.FACE] for row in read.rows[pairs]])
        quality = image_quality(drawn, photos)
        figures = {"k": count, "psnr": quality["psnr"], "lpips": quality["lpips"]}
        figures |= {"people": len(set(subjects.people)), "photos": len(set(subjects.rows))}
        strip = np.vstack([np.hstack(list(row[:SAMPLES])) for row in (photos, drawn)])
        return figures | self._panel.emotion(read) | self._panel.identity(probes, gallery), strip

    def _drawn(self, task: CellTask, tested: Array, check: Callable[[], None]) -> tuple[Shown, Shown, float]:
        """The probes, the attacker's gallery, and the mean number of landmarks."""
        subjects, folds = self._subjects, self._subjects.unseen_people
        owner = np.zeros(len(subjects.heads), int)  # the fold whose anonymizer has not seen this row
        for fold, (_, test) in enumerate(folds):
            owner[test] = fold
        made = [self._anonymizer(task, train, fold, check) for fold, (train, _) in enumerate(folds)]

        def shown(rows: Array, purpose: str, fold_of: Callable[[int, int], int]) -> Shown:
            def draw(drawing: tuple[int, int]) -> Rgb:
                key, row = drawing
                anonymizer, secret = made[fold_of(key, row)][0], Key(f"{purpose} {key}".encode())
                return subjects.anonymized(
                    row, anonymizer and Settings(anonymizer, cover_of(task.cell), secret)
                )

            keys = range(min(5, math.ceil(FACES / len(rows))))
            drawings = [(key, row) for key in keys for row in rows]
            return Shown(np.array([row for _, row in drawings]), list(parallel_map(draw, drawings)))

        # Were the gallery drawn by each person's own fold too, an attacker could tell people by their fold.
        gallery = shown(_gallery_rows(subjects), "gallery", lambda key, row: (key + row) % len(folds))
        counts = [0 if weights is None else int((weights > 0).sum()) for _, weights in made]
        return shown(tested, "probe", lambda _, row: owner[row]), gallery, float(np.mean(counts))

    def _given(self, cell: Cell, outputs: dict[int, Path], tested: Array) -> tuple[Shown, Shown, Shown]:
        """For the emotion judge, for the attackers, and their gallery. A missing file shows no emotion, and leaks."""
        subjects, measurements = self._subjects, self._datasets[cell.dataset].measurements

        def head(row: int) -> Rgb | None:
            if row not in outputs:
                return None
            original = measurements[row]
            return compared.as_head(
                read_rgb(outputs[row]), original["size_wh"], original["landmarks"].astype(float)
            )

        heads = list(parallel_map(head, subjects.rows.tolist()))

        def shown(rows: Array, missing: Callable[[int], Rgb]) -> Shown:
            return Shown(rows, [missing(row) if (given := heads[row]) is None else given for row in rows])

        clear = subjects.heads.__getitem__
        return (
            shown(tested, lambda _: judge_views.empty_head()),
            shown(tested, clear),
            shown(_gallery_rows(subjects), clear),
        )

    def _weights(self, cell: Cell, train: Array, fold: int) -> Array | None:
        if cell.method != Method.LANDMARKS:
            return None
        source = self._datasets[cell.source or cell.dataset]
        rows = self._subjects.rows[train]
        if source.name != cell.dataset:  # the same person may be in both sets
            tested = set(self._subjects.people) - set(self._subjects.people[train])
            rows = np.flatnonzero(~np.isin(source.people, list(tested)))
        return landmark_weights(cell.selection, lambda: ranking_for(cell.protocol, source, rows), fold)

    def _anonymizer(
        self, task: CellTask, train: Array, fold: int, check: Callable[[], None]
    ) -> tuple[Anonymizer | None, Array | None]:
        """With its landmark weights. It has seen only the rows `train`."""
        subjects, cell, own = self._subjects, task.cell, task.own
        if own:
            weights = own.weights(self._datasets[cell.dataset], subjects.rows[train])
            if own.repeated:
                return self._trained(own.run, train, weights, check), weights
            return anonymizer_in(own.folder, own.run.preset, weights), weights
        if cell.method == ADVERSARIAL:
            heads = [subjects.heads[i] for i in train]
            return AdversarialTransform(heads, subjects.emotions[train], subjects.people[train]), None
        weights = self._weights(cell, train, fold)
        return untrained_anonymizer(cell, weights), weights

    def _trained(
        self, run: Run, train: Array, weights: Array | None, check: Callable[[], None]
    ) -> Anonymizer:
        """By the run's own start and length."""
        subjects, model = self._subjects, load_painter(DEFAULT_MODEL).model
        corpus = corpus_of((subjects.heads[i] for i in train), subjects.landmarks[train], model.crop_size)
        trainee = new_trainee(
            run.preset, run.images, weights, DEFAULT_MODEL if run.start == DEFAULT_START else None
        )
        for _ in loop.train(trainee, Batches(corpus, model, weights), None, run.images, BATCH_SIZE):
            check()
        tuned = with_weights((DEFAULT_MODEL / "generator.onnx").read_bytes(), trainee.networks["average"])
        return Generative(Painter(DEFAULT_MODEL, tuned), weights)


def _gallery_rows(subjects: Subjects) -> Array:
    """A few photos of each person from each fold's training side."""
    rng, chosen = np.random.default_rng(0), set()
    for train, _ in subjects.unseen_photos:
        for person in np.unique(subjects.people[train]):
            chosen |= set(rng.permutation(train[subjects.people[train] == person])[:GALLERY_EACH])
    return np.array(sorted(chosen))
