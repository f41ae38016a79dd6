"""One cell of a study: fine-tune, anonymize, judge."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import Method, Preset
from mien.core.base.errors import MienError
from mien.core.base.keys import Key
from mien.core.base.models import DEFAULT_MODEL
from mien.core.base.pools import parallel_map
from mien.core.datasets.dataset import Dataset
from mien.core.evaluation.study import judge_views
from mien.core.evaluation.study.cell_methods import cover_of, untrained_anonymizer
from mien.core.evaluation.study.cells import ADVERSARIAL, Cell
from mien.core.evaluation.study.own_runs import OwnRun
from mien.core.evaluation.study.subjects import Subjects, landmark_weights, ranking_for, subjects_of
from mien.core.media.previews import jpeg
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

FINE_TUNING_IMAGES = 480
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
        figures, strip = _benches[key].measure(task.cell, task.own, check)
        return asdict(task.cell) | figures | {"seconds": round(time.monotonic() - started, 1)}, jpeg(strip)


class Bench:
    """All that the cells of one data set and protocol share."""

    def __init__(self, cell: Cell, datasets: dict[str, Dataset], quick: bool) -> None:
        self._datasets, self._quick = datasets, quick
        self._subjects = subjects_of(datasets[cell.dataset], cell.protocol)
        self._panel = Panel(self._subjects, quick)

    def measure(
        self, cell: Cell, own: OwnRun | None, check: Callable[[], None]
    ) -> tuple[dict[str, Any], Rgb]:
        """The cell's figures and a strip of faces. `check` raises where the study is to stop."""
        subjects, rng = self._subjects, np.random.default_rng(0)
        owner = np.zeros(len(subjects.heads), int)  # the fold whose anonymizer has not seen this row
        anonymizers: list[Anonymizer | None] = []
        counts = []
        for fold, (train, test) in enumerate(subjects.unseen_people):
            owner[test] = fold
            if own:
                weights = own.weights(self._datasets[cell.dataset], subjects.rows[train])
                anonymizers.append(
                    self._fine_tuned(train, weights, check)
                    if own.repeated
                    else anonymizer_in(own.folder, own.run.preset, weights)
                )
            else:
                weights = self._weights(cell, train, fold)
                anonymizers.append(self._anonymizer(cell, train, weights, check))
            counts.append(0 if weights is None else int((weights > 0).sum()))

        def shown(rows: Array, purpose: str) -> Shown:
            def draw(task: tuple[int, int]) -> Rgb:
                key, row = task
                anonymizer, cover = anonymizers[owner[row]], cover_of(cell)
                return subjects.anonymized(
                    row, anonymizer and Settings(anonymizer, cover, Key(f"{purpose} {key}".encode()))
                )

            tasks = [(key, row) for key in range(min(5, math.ceil(FACES / len(rows)))) for row in rows]
            return Shown(np.array([row for _, row in tasks]), list(parallel_map(draw, tasks)))

        probes = shown(np.concatenate([test for _, test in subjects.unseen_people]), "probe")
        gallery = shown(_gallery_rows(subjects), "gallery")
        check()
        pairs = rng.permutation(len(probes.rows))[:QUALITY_PAIRS]
        drawn = np.array([probes.heads[i][judge_views.FACE] for i in pairs])
        photos = np.array([subjects.heads[row][judge_views.FACE] for row in probes.rows[pairs]])
        quality = image_quality(drawn, photos)
        figures = {"k": float(np.mean(counts)), "psnr": quality["psnr"], "lpips": quality["lpips"]}
        figures |= {"people": len(set(subjects.people)), "photos": len(set(subjects.rows))}
        strip = np.vstack([np.hstack(list(row[:SAMPLES])) for row in (photos, drawn)])
        return figures | self._panel.emotion(probes) | self._panel.identity(probes, gallery), strip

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
        self, cell: Cell, train: Array, weights: Array | None, check: Callable[[], None]
    ) -> Anonymizer | None:
        if cell.method == ADVERSARIAL:
            subjects = self._subjects
            return AdversarialTransform(
                [subjects.heads[i] for i in train], subjects.emotions[train], subjects.people[train]
            )
        if weights is None or self._quick:
            return untrained_anonymizer(cell, weights)
        return self._fine_tuned(train, weights, check)

    def _fine_tuned(self, train: Array, weights: Array | None, check: Callable[[], None]) -> Anonymizer:
        model, train = (
            load_painter(DEFAULT_MODEL).model,
            np.random.default_rng(0).permutation(train)[: FINE_TUNING_IMAGES // 2],
        )
        corpus = corpus_of(
            (self._subjects.heads[i] for i in train),
            self._subjects.landmarks[train],
            model.crop_size,
        )
        trainee = new_trainee(Preset.COMPACT, FINE_TUNING_IMAGES, weights, DEFAULT_MODEL)
        for _ in loop.train(trainee, Batches(corpus, model, weights), None, FINE_TUNING_IMAGES, BATCH_SIZE):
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
