"""The judges and attackers of one data set under one protocol."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.evaluation.scores import confusion, nearest_mean, unweighted_accuracy
from mien.core.evaluation.splits import Split
from mien.core.evaluation.study import judge_views
from mien.core.evaluation.study.subjects import Subjects
from mien.train.study.judges import Judge, Recipe


@dataclass(frozen=True)
class Shown:
    """Anonymized heads, each with the row of the subjects that it was made from."""

    rows: Array
    heads: list[Rgb]

    def view(self, look: Callable[[Rgb], Array], among: Array) -> tuple[Array, Array]:
        chosen = np.flatnonzero(np.isin(self.rows, among))
        return np.array([look(self.heads[i]) for i in chosen]), self.rows[chosen]


class Panel:
    """Its judges see clear photos only."""

    def __init__(self, subjects: Subjects, quick: bool) -> None:
        self._subjects, self._quick = subjects, quick
        width = 8 if quick else 16
        self._identity_recipe = Recipe(width, max(2400, 60 * len(set(subjects.people))))
        clear = Shown(np.arange(len(subjects.heads)), subjects.heads)
        self._emotion = self._judges(
            clear,
            judge_views.emotion_view,
            subjects.emotions,
            subjects.unseen_people,
            Recipe(width, 4800, 1 if quick else 2),
            True,
        )
        self._face, self._context = (
            self._identity_judges(clear, look) for look in (judge_views.face_view, judge_views.context_view)
        )

    def emotion(self, probes: Shown) -> dict[str, Any]:
        subjects = self._subjects
        predicted, rows = _verdicts(self._emotion, probes, judge_views.emotion_view, subjects.unseen_people)
        truth = subjects.emotions[rows]
        return {
            "emotion": unweighted_accuracy(predicted == truth, truth, subjects.people[rows]),
            "emotion_confusion": confusion(truth, predicted, np.unique(subjects.emotions)),
        }

    def identity(self, probes: Shown, gallery: Shown) -> dict[str, Any]:
        """`gallery` is the attacker's own, anonymized with other keys."""
        people, folds, face = self._subjects.people, self._subjects.unseen_photos, judge_views.face_view
        ignorant, rows = _verdicts(self._face, probes, face, folds)
        informed = []
        for judge, (train, test) in zip(self._face, folds, strict=True):
            known, known_rows = gallery.view(face, train)
            informed.append(
                nearest_mean(judge.embed(probes.view(face, test)[0]), judge.embed(known), people[known_rows])
            )
        guesses = {"ignorant": ignorant, "informed": np.concatenate(informed)}
        if not self._quick:
            guesses["retrained"] = _verdicts(self._identity_judges(gallery, face), probes, face, folds)[0]
        guesses["context"] = _verdicts(self._context, probes, judge_views.context_view, folds)[0]
        truth = people[rows]
        return {
            "identity": {
                name: unweighted_accuracy(guess == truth, truth, truth) for name, guess in guesses.items()
            },
            "identity_confusion": {
                name: confusion(truth, guess, np.unique(people)) for name, guess in guesses.items()
            },
        }

    def _identity_judges(self, shown: Shown, look: Callable[[Rgb], Array]) -> list[Judge]:
        return self._judges(
            shown, look, self._subjects.people, self._subjects.unseen_photos, self._identity_recipe
        )

    @staticmethod
    def _judges(
        shown: Shown,
        look: Callable[[Rgb], Array],
        labels: Array,
        folds: list[Split],
        recipe: Recipe,
        mixed: bool = False,
    ) -> list[Judge]:
        return [
            Judge(seen, labels[rows], recipe, mixed)
            for seen, rows in (shown.view(look, train) for train, _ in folds)
        ]


def _verdicts(
    judges: list[Judge], probes: Shown, look: Callable[[Rgb], Array], folds: list[Split]
) -> tuple[Array, Array]:
    seen, rows = zip(*(probes.view(look, test) for _, test in folds), strict=True)
    return np.concatenate([judge.predict(x) for judge, x in zip(judges, seen, strict=True)]), np.concatenate(
        rows
    )
