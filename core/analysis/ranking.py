"""A data set's landmarks in order of worth, and how sure that order is."""

from dataclasses import dataclass

import numpy as np

from mien.core.analysis.fisher import best_first, check_labels, composite_scores, fisher_scores
from mien.core.analysis.names import NAMES, REGIONS
from mien.core.base.arrays import Array
from mien.core.base.errors import MienError

RESAMPLES = 500
THESIS_TOP = 12


@dataclass(frozen=True)
class Ranking:
    emotion: Array  # (68, 2): the Fisher scores of x and y
    identity: Array

    @property
    def composite(self) -> Array:
        return composite_scores(self.emotion, self.identity)

    def top(self, k: int) -> list[int]:
        return list(best_first(self.composite)[:k].tolist())

    def above_mean(self) -> list[int]:
        return self.top(int((self.composite > self.composite.mean()).sum()))

    def rows(self) -> list[dict[str, object]]:
        places, composite = np.argsort(self.top(68)) + 1, self.composite
        return [
            {
                "index": i,
                "name": NAMES[i],
                "region": REGIONS[i],
                "rank": int(places[i]),
                "composite": float(composite[i]),
            }
            | {
                kind + part: float(value)
                for kind, xy in (("emotion", self.emotion[i]), ("identity", self.identity[i]))
                for part, value in (("", xy.sum()), ("_x", xy[0]), ("_y", xy[1]))
            }
            for i in range(68)
        ]


@dataclass(frozen=True)
class Stability:
    interval: Array  # (68, 2): 95% of the resampled composite scores lie between these
    chosen: (
        Array  # (68, 68): the share of resamples in which a landmark (column) is among the top k (row k - 1)
    )


def rank(points: Array, people: Array, emotions: Array) -> Ranking:
    check_labels(people, emotions)
    features = points.reshape(len(points), -1)
    ranking = Ranking(*(fisher_scores(features, labels).reshape(68, 2) for labels in (emotions, people)))
    if np.isnan(ranking.composite).any():
        index = int(np.isnan(ranking.composite).argmax())
        raise MienError(
            f"Landmark {index} ({NAMES[index]}) has no variance within a class or between people, so it has no "
            "score. Are the photos copies of each other?"
        )
    return ranking


def stability(points: Array, people: Array, emotions: Array) -> Stability:
    """A bootstrap over people: photos of one person are not independent."""
    features, rng = points.reshape(len(points), -1), np.random.default_rng(0)
    person, emotion = (np.unique(labels, return_inverse=True)[1] for labels in (people, emotions))
    count = person.max() + 1
    resamples = np.array(
        [
            composite_scores(
                *(fisher_scores(features, labels, drawn[person]) for labels in (emotion, person))
            )
            for drawn in rng.multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(float)
        ]
    )
    resamples = resamples[~np.isnan(resamples).any(1)]  # such as one person drawn every time
    places = np.argsort(best_first(resamples), axis=1)
    return Stability(
        np.percentile(resamples, [2.5, 97.5], axis=0).T, (places < np.arange(1, 69)[:, None, None]).mean(1)
    )


def agreement(first: Ranking, second: Ranking, k: int) -> tuple[list[int], float]:
    """The landmarks in both top k, and Spearman's correlation of the two orders."""
    places = [np.argsort(ranking.top(68)) for ranking in (first, second)]
    return sorted(set(first.top(k)) & set(second.top(k))), float(np.asarray(np.corrcoef(places))[0, 1])
