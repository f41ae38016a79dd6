"""One cell of a study: anonymize, then judge."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.errors import MienError
from mien.core.base.keys import Key
from mien.core.base.pools import parallel_map
from mien.core.datasets.dataset import Dataset
from mien.core.evaluation.audit.recognizers import from_onnx
from mien.core.evaluation.study import compared, judge_views
from mien.core.evaluation.study.cell_methods import cover_of
from mien.core.evaluation.study.cells import ADVERSARIAL, Cell, Protocol
from mien.core.evaluation.study.own_runs import OwnRun
from mien.core.evaluation.study.subjects import Subjects, subjects_of
from mien.core.media.previews import jpeg
from mien.core.media.read import read_rgb
from mien.core.pipeline.settings import Settings
from mien.train.quality import image_quality
from mien.train.study.attacking import Attackers
from mien.train.study.making import Made, Maker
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
    recognizer: bytes | None  # an ONNX file
    own: OwnRun | None = None
    outputs: dict[int, Path] | None = None  # of a compared tool, by the row of their photo
    stop: threading.Event | None = None


_benches: dict[object, Bench] = {}  # the last one; its judges take minutes to train
_one_at_a_time = threading.Lock()  # torch's seed is the process's


def measure_cell(task: CellTask) -> tuple[dict[str, Any], bytes]:
    """The cell's figures, and a JPEG of its faces. This runs on a thread or on a cluster's worker."""

    def check() -> None:
        if task.stop and task.stop.is_set():
            raise MienError("The study was stopped.")

    photos = tuple(
        (e.digest, e.person, e.emotion) for dataset in task.datasets.values() for e in dataset.photos
    )
    key = (task.cell.dataset, task.cell.protocol, task.quick, task.recognizer, *task.datasets, photos)
    with _one_at_a_time:
        check()
        started = time.monotonic()
        if key not in _benches:
            _benches.clear()
            _benches[key] = Bench(task)
        figures, strip = _benches[key].measure(task, check)
        return asdict(task.cell) | figures | {"seconds": round(time.monotonic() - started, 1)}, jpeg(strip)


class Bench:
    """All that the cells of one data set and protocol share."""

    def __init__(self, task: CellTask) -> None:
        cell, self._datasets, self._quick = task.cell, task.datasets, task.quick
        # Another set only ranks and trains, so it needs no near-copies.
        others = {
            name: subjects_of(dataset, Protocol.STRICT)
            for name, dataset in task.datasets.items()
            if name != cell.dataset
        }
        self._subjects = subjects_of(task.datasets[cell.dataset], cell.protocol)
        self._all_subjects = others | {cell.dataset: self._subjects}
        self._panel = Panel(self._subjects, others if cell.protocol is Protocol.STRICT else {}, task.quick)
        recognizer = from_onnx(task.recognizer, "The recogniser") if task.recognizer else None
        self._attackers = Attackers(self._subjects, recognizer, task.quick)

    def measure(self, task: CellTask, check: Callable[[], None]) -> tuple[dict[str, Any], Rgb]:
        """The cell's figures and a strip of faces. `check` raises where the study is to stop."""
        subjects, cell, folds = self._subjects, task.cell, self._subjects.unseen_people
        tested, made, examples = np.concatenate([test for _, test in folds]), [], None
        if task.outputs is None:
            maker = Maker(self._datasets, self._all_subjects, self._quick, check)
            made = [
                maker.of_run(cell, fold, task.own) if task.own else maker.of_cell(cell, fold)
                for fold in range(len(folds))
            ]
            owner = {row: made[fold] for fold, (_, test) in enumerate(folds) for row in test}
            read = probes = self._drawn(cell, tested, "probe", lambda _, row: owner[row])
            # Were the gallery drawn by each person's own fold too, an attacker could tell people by their fold.
            gallery = self._drawn(
                cell, _gallery_rows(subjects), "gallery", lambda key, row: made[(key + row) % len(made)]
            )
            if cell.method == ADVERSARIAL:  # its paper reads the emotion with a head trained on its outputs
                examples = [
                    self._drawn(cell, train, "example", partial(lambda own, *_: own, own))
                    for own, (train, _) in zip(made, folds, strict=True)
                ]
        else:
            read, probes, gallery = self._given(cell, task.outputs, tested)
        check()
        pairs = np.random.default_rng(0).permutation(len(probes.rows))[:QUALITY_PAIRS]
        drawn = np.array([read.heads[i][judge_views.FACE] for i in pairs])
        photos = np.array([subjects.heads[row][judge_views.FACE] for row in read.rows[pairs]])
        quality = image_quality(drawn, photos)
        counts = [(weights > 0).sum() for _, weights in made if weights is not None]
        figures = {"k": float(np.mean(counts or 0)), "psnr": quality["psnr"], "lpips": quality["lpips"]}
        figures |= {"people": len(set(subjects.people)), "photos": len(set(subjects.rows))}
        strip = np.vstack([np.hstack(list(row[:SAMPLES])) for row in (photos, drawn)])
        return figures | self._panel.emotion(read, examples) | self._attackers.identity(
            probes, gallery
        ), strip

    def _drawn(self, cell: Cell, rows: Array, purpose: str, made_for: Callable[[int, int], Made]) -> Shown:
        """`made_for` takes the number of the key and the row."""

        def draw(drawing: tuple[int, int]) -> Rgb:
            key, row = drawing
            anonymizer, secret = made_for(key, row).anonymizer, Key(f"{purpose} {key}".encode())
            settings = Settings(anonymizer, cover_of(cell), secret) if anonymizer else None
            return self._subjects.anonymized(row, settings)

        keys = 1 if self._quick else min(5, math.ceil(FACES / len(rows)))
        drawings = [(key, row) for key in range(keys) for row in rows]
        return Shown(np.array([row for _, row in drawings]), list(parallel_map(draw, drawings)))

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


def _gallery_rows(subjects: Subjects) -> Array:
    """A few photos of each person from each fold's training side."""
    rng, chosen = np.random.default_rng(0), set()
    for train, _ in subjects.unseen_photos:
        for person in np.unique(subjects.people[train]):
            theirs: Array = train[subjects.people[train] == person]
            chosen |= set(rng.permutation(theirs)[:GALLERY_EACH].tolist())
    return np.array(sorted(chosen))
