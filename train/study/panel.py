"""The emotion judges of one data set under one protocol."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mien.core.base.arrays import Array, Rgb
from mien.core.evaluation.scores import confusion, unweighted_accuracy
from mien.core.evaluation.study.judge_views import emotion_view
from mien.core.evaluation.study.subjects import Subjects
from mien.train.study.judges import Judge, Recipe


@dataclass(frozen=True)
class Shown:
    """Heads, each with the row of the subjects that it was made from."""

    rows: Array
    heads: list[Rgb]

    @staticmethod
    def clear(subjects: Subjects) -> Shown:
        return Shown(np.arange(len(subjects.heads)), subjects.heads)

    def view(self, look: Callable[[Rgb], Array]) -> Array:
        return np.array([look(head) for head in self.heads])


class Panel:
    """Its judges see clear photos only. `others` are the study's other sets, which each train judges too."""

    def __init__(self, subjects: Subjects, others: dict[str, Subjects], quick: bool) -> None:
        self._subjects, self._recipe = subjects, Recipe(8 if quick else 16, 4800, 1 if quick else 2)
        clear = Shown.clear(subjects).view(emotion_view)
        self._own = [
            self._judge(clear[train], subjects.emotions[train]) for train, _ in subjects.unseen_people
        ]
        self._foreign = {
            name: (common, judges)
            for name, other in others.items()
            if len(common := np.intersect1d(subjects.emotions, other.emotions)) > 1
            and (judges := self._judges_from(other, common))
        }

    def emotion(self, probes: Shown, examples: list[Shown] | None = None) -> dict[str, Any]:
        """With `examples`, each fold's judge is trained on those in place of clear photos."""
        subjects, views = self._subjects, probes.view(emotion_view)
        truth, people = subjects.emotions[probes.rows], subjects.people[probes.rows]
        own = [
            self._judge(x.view(emotion_view), subjects.emotions[x.rows]) for x in examples or ()
        ] or self._own

        def votes_of(judges: list[Judge]) -> pd.DataFrame:
            folds = (np.flatnonzero(np.isin(probes.rows, test)) for _, test in subjects.unseen_people)
            votes = [
                judge.votes(views[rows]).set_axis(rows) for judge, rows in zip(judges, folds, strict=True)
            ]
            return pd.concat(votes).sort_index()

        def verdicts(votes: pd.DataFrame, among: Array) -> Array:
            return np.asarray(among[votes.reindex(columns=among).fillna(0).to_numpy().argmax(1)])

        def accuracy(votes: pd.DataFrame, among: Array) -> list[float]:
            shown = np.isin(truth, among)
            return unweighted_accuracy((verdicts(votes, among) == truth)[shown], truth[shown], people[shown])

        emotions, votes = np.unique(subjects.emotions), votes_of(own)
        return {
            "emotion": accuracy(votes, emotions),
            "emotion_confusion": confusion(truth, verdicts(votes, emotions), emotions),
            "emotion_across": {
                name: {
                    "emotions": common.tolist(),
                    "own": accuracy(votes, common),
                    "foreign": accuracy(votes_of(judges), common),
                }
                for name, (common, judges) in self._foreign.items()
            },
        }

    def _judges_from(self, other: Subjects, emotions: Array) -> list[Judge]:
        """One for each fold, since the same person may be in both sets. None where nobody else is left."""
        views, subjects = Shown.clear(other).view(emotion_view), self._subjects
        usable = [
            tuple(
                np.flatnonzero(
                    np.isin(other.emotions, emotions) & ~np.isin(other.people, subjects.people[test])
                )
            )
            for _, test in subjects.unseen_people
        ]
        if not all(usable):
            return []
        judges = {rows: self._judge(views[list(rows)], other.emotions[list(rows)]) for rows in set(usable)}
        return [judges[rows] for rows in usable]

    def _judge(self, views: Array, emotions: Array) -> Judge:
        return Judge(views, emotions, self._recipe, mixed=True)
