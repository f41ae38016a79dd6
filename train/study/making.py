"""The anonymizer of a cell for one fold. It has not seen the people whom that fold tests."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mien.core.base.arrays import Array
from mien.core.base.choices import Method, Preset
from mien.core.base.models import DEFAULT_MODEL
from mien.core.datasets.dataset import Dataset
from mien.core.evaluation.study.cell_methods import untrained_anonymizer
from mien.core.evaluation.study.cells import ADVERSARIAL, THESIS_GAN, Cell
from mien.core.evaluation.study.own_runs import OwnRun
from mien.core.evaluation.study.subjects import Subjects, landmark_weights, ranking_for
from mien.core.jobs.runs import DEFAULT_START, SHIPPED
from mien.core.methods.base import Anonymizer
from mien.core.methods.by_name import anonymizer_in
from mien.core.methods.deep_privacy import DeepPrivacy
from mien.core.methods.generative import Generative
from mien.core.synthesis.face_model import load_face_model
from mien.core.synthesis.painter import Painter
from mien.train.learning import loop
from mien.train.learning.corpus import corpus_of
from mien.train.learning.presets import BATCH_SIZE, batches_for, new_trainee
from mien.train.networks.export import with_weights
from mien.train.study.adversarial import AdversarialTransform

GAN_TUNING_IMAGES = 240
GAN_TUNING_FACES = 120


class Made(NamedTuple):
    anonymizer: Anonymizer | None
    landmark_weights: Array | None = None


class Maker:
    """`check` raises where the study is to stop."""

    def __init__(
        self,
        datasets: dict[str, Dataset],
        subjects: dict[str, Subjects],
        quick: bool,
        check: Callable[[], None],
    ) -> None:
        self._datasets, self._subjects, self._quick, self._check = datasets, subjects, quick, check

    def of_cell(self, cell: Cell, fold: int) -> Made:
        name = cell.source or cell.dataset
        source, rows = self._subjects[name], self._training_rows(cell, fold)
        if cell.method == ADVERSARIAL:
            heads = [source.heads[i] for i in rows]
            return Made(AdversarialTransform(heads, source.emotions[rows], source.people[rows]))
        if cell.method not in (Method.LANDMARKS, THESIS_GAN):
            return Made(untrained_anonymizer(cell, None))
        weights = landmark_weights(
            cell.selection, lambda: ranking_for(cell.protocol, self._datasets[name], source.rows[rows]), fold
        )
        if cell.method == Method.LANDMARKS or self._quick:
            return Made(untrained_anonymizer(cell, weights), weights)
        rows = np.random.default_rng(0).permutation(rows)[:GAN_TUNING_FACES]
        return self._trained(Preset.THESIS_NARROW, DEFAULT_START, GAN_TUNING_IMAGES, source, rows, weights)

    def of_run(self, cell: Cell, fold: int, own: OwnRun) -> Made:
        subjects, rows, run = self._subjects[cell.dataset], self._training_rows(cell, fold), own.run
        weights = own.weights(self._datasets[cell.dataset], subjects.rows[rows])
        if own.repeated:
            return self._trained(run.preset, run.start, run.images, subjects, rows, weights)
        return Made(anonymizer_in(own.folder, run.preset, weights), weights)

    def _training_rows(self, cell: Cell, fold: int) -> Array:
        """Of the subjects of the cell's source."""
        tested = self._subjects[cell.dataset]
        train, test = tested.unseen_people[fold]
        if cell.source in ("", cell.dataset):
            return train
        # The same person may be in both sets.
        unseen = np.setdiff1d(tested.people[test], tested.people[train])
        return np.flatnonzero(~np.isin(self._subjects[cell.source].people, unseen))

    def _trained(
        self, preset: Preset, start: str, images: int, subjects: Subjects, rows: Array, weights: Array | None
    ) -> Made:
        corpus = corpus_of(
            (subjects.heads[i] for i in rows), subjects.landmarks[rows], load_face_model().crop_size
        )
        trainee = new_trainee(preset, images, SHIPPED[preset] if start == DEFAULT_START else None)
        for _ in loop.train(trainee, batches_for(preset, corpus, weights), None, images, BATCH_SIZE):
            self._check()
        tuned = with_weights((SHIPPED[preset] / "generator.onnx").read_bytes(), trainee.networks["average"])
        if preset is Preset.COMPACT or weights is None:
            return Made(Generative(Painter(DEFAULT_MODEL, tuned), weights), weights)
        return Made(DeepPrivacy(tuned, weights), weights)
