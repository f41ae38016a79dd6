"""The attackers of one data set under one protocol: what they see, and with which networks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from mien.core.base.arrays import Array, Rgb
from mien.core.base.pools import parallel_map
from mien.core.evaluation.attackers import PICTURES, Attack, Trial, attempt
from mien.core.evaluation.audit.recognizers import Recognizer
from mien.core.evaluation.scores import confusion
from mien.core.evaluation.study import judge_views
from mien.core.evaluation.study.cells import ATTACKERS
from mien.core.evaluation.study.subjects import Subjects
from mien.train.study.judges import Judge, Recipe
from mien.train.study.panel import Shown
from mien.train.study.reversal import restored

Embedded = list[tuple[Array, Array]]  # for each fold: embeddings, and the person of each
KNOWN, SOUGHT = 0, 1  # the sides of a split
LEARNING = ("retrained", "reversal")  # a quick study leaves them out
RETRAINING_SHARE = 3  # a network that knows the clear photos needs a third of the images to learn the outputs


class Eyes:
    """A ResNet9 for each fold, which learned the people from that fold's `examples`."""

    def __init__(
        self,
        subjects: Subjects,
        examples: Shown,
        look: Callable[[Rgb], Array],
        recipe: Recipe,
        start: Eyes | None = None,
    ) -> None:
        self._subjects, self._look = subjects, look
        folds = _by_fold(subjects, examples, examples.view(look), KNOWN)
        self.judges: list[Judge] = [
            Judge(*fold, recipe, start=start.judges[i] if start else None) for i, fold in enumerate(folds)
        ]
        features = [judge.embed(views) for judge, (views, _) in zip(self.judges, folds, strict=True)]
        self._centres = [x.mean(0) for x in features]
        self.known = [(normalize(x - x.mean(0)), who) for x, (_, who) in zip(features, folds, strict=True)]

    def embed(self, shown: Shown, side: int) -> Embedded:
        folds = _by_fold(self._subjects, shown, shown.view(self._look), side)
        return [
            (normalize(judge.embed(views) - centre), who)
            for judge, centre, (views, who) in zip(self.judges, self._centres, folds, strict=True)
        ]


class Attackers:
    """Each tries with networks trained on this set, and with `recognizer` if there is one. The better try counts."""

    def __init__(self, subjects: Subjects, recognizer: Recognizer | None, quick: bool) -> None:
        self._subjects, self._recognizer, self._quick = subjects, recognizer, quick
        self._recipe = Recipe(8 if quick else 16, max(2400, 60 * len(set(subjects.people))))
        clear = Shown.clear(subjects)
        self._face = Eyes(subjects, clear, judge_views.face_view, self._recipe)
        self._context = Eyes(subjects, clear, judge_views.context_view, self._recipe)
        self._recognised = self._pretrained(recognizer, clear, KNOWN) if recognizer else []

    def identity(self, probes: Shown, gallery: Shown) -> dict[str, Any]:
        """`gallery` is the attacker's own, anonymized with other keys."""
        shown = {"anonymized": probes}
        if not self._quick:
            shown["restored"] = self._restored(probes, gallery)
        tries = self._attempts(
            {kind: self._face.embed(heads, SOUGHT) for kind, heads in shown.items()},
            {"clear": self._face.known, "anonymized": self._face.embed(gallery, KNOWN)},
        )
        tries.append(_attempt("context", self._context.embed(probes, SOUGHT), self._context.known))
        if not self._quick:
            recipe = replace(self._recipe, images=self._recipe.images // RETRAINING_SHARE)
            eyes = Eyes(self._subjects, gallery, judge_views.face_view, recipe, start=self._face)
            tries.append(_attempt("retrained", eyes.embed(probes, SOUGHT), eyes.known))
        if recognizer := self._recognizer:
            tries += self._attempts(
                {kind: self._pretrained(recognizer, heads, SOUGHT) for kind, heads in shown.items()},
                {"clear": self._recognised, "anonymized": self._pretrained(recognizer, gallery, KNOWN)},
            )
        best = dict(sorted(tries, key=lambda named: named[1].rank_1[0]))
        names, people = [name for name in ATTACKERS if name in best], np.unique(self._subjects.people)
        return {
            "identity": {name: best[name].rank_1 for name in names},
            "identity_confusion": {
                name: confusion(best[name].people, best[name].guesses, people) for name in names
            },
        }

    def _attempts(self, sought: dict[str, Embedded], known: dict[str, Embedded]) -> list[tuple[str, Attack]]:
        return [
            _attempt(name, sought[probes], known[gallery])
            for name in ATTACKERS
            for probes, gallery in [PICTURES[name]]
            if probes in sought and not (self._quick and name in LEARNING)
        ]

    def _pretrained(self, recognizer: Recognizer, shown: Shown, side: int) -> Embedded:
        def embed(head: Rgb) -> Array:
            return recognizer.embed(judge_views.face_alone(head), judge_views.keypoints())

        return _by_fold(self._subjects, shown, np.array(list(parallel_map(embed, shown.heads))), side)

    def _restored(self, probes: Shown, gallery: Shown) -> Shown:
        """Each by a network that learned from the gallery of other people."""
        subjects, look = self._subjects, judge_views.face_view
        faces, anonymized = probes.view(look), gallery.view(look)
        clear = np.array([look(subjects.heads[row]) for row in gallery.rows])
        for train, test in subjects.unseen_people:
            pairs, tested = np.isin(gallery.rows, train), np.isin(probes.rows, test)
            faces[tested] = restored(faces[tested], anonymized[pairs], clear[pairs])
        return Shown(probes.rows, [judge_views.head_with(face) for face in faces])


def _by_fold(subjects: Subjects, shown: Shown, values: Array, side: int) -> Embedded:
    """`values` has a row for each of the heads."""
    chosen = (np.isin(shown.rows, split[side]) for split in subjects.unseen_photos)
    return [(values[rows], subjects.people[shown.rows[rows]]) for rows in chosen]


def _attempt(name: str, sought: Embedded, known: Embedded) -> tuple[str, Attack]:
    return name, attempt(name, (Trial(*a, *b) for a, b in zip(sought, known, strict=True)))
