"""How well k landmarks alone tell the emotion and the person, for every k."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from mien.core.analysis.fisher import best_first, composite_scores, fisher_scores
from mien.core.base.arrays import Array
from mien.core.base.errors import MienError

FOLDS = 5
RANDOM_ORDERS = 10
MAX_PEOPLE = 200
MAX_PHOTOS_EACH = 24
SHRINKAGE = 0.3
FEW_PEOPLE = 20
ORDERS = ("top", "random", "bottom")


@dataclass(frozen=True)
class Curves:
    """Accuracies in percent: a row for each of ORDERS, a column for each k from 1 to 68."""

    emotion: Array
    identity: Array
    emotion_error: Array  # standard error over people
    identity_error: Array
    chance: Array  # of emotion and of identity

    def recommendation(self) -> tuple[int, str]:
        emotion, identity = self.emotion[0], self.identity[0]
        best = int(emotion.argmax())
        good_enough = emotion >= emotion[best] - self.emotion_error[0, best]
        index = int(np.where(good_enough, identity, np.inf).argmin())
        return index + 1, (
            f"Of all k whose emotion accuracy is within one standard error of the best ({emotion[best]:.0f}% at "
            f"k = {best + 1}), it gives away the least: emotion {emotion[index]:.0f}%, identity {identity[index]:.0f}%, "
            f"against {emotion[-1]:.0f}% and {identity[-1]:.0f}% with all 68."
        )

    def caution(self) -> str:
        """Why the recommendation may not hold for other faces."""
        emotions, people = np.rint(100 / self.chance).astype(int)
        reasons = [f"only {people} people"] * bool(people < FEW_PEOPLE)
        reasons += ["only two emotions, which one landmark can tell apart"] * bool(emotions < 3)
        return f"It rests on {' and '.join(reasons)}, so it may not hold for other faces." * bool(reasons)


def accuracy_curves(points: Array, people: Array, emotions: Array) -> Curves:
    """Cross-validated over people. The ranking and both classifiers' scatter come from the other folds.

    A photo's person is sought among everyone, each known by their photos of other emotions.
    """
    rng = np.random.default_rng(0)
    rows = _sample(people, rng)
    features = points[rows].reshape(len(rows), -1)
    person, emotion = (np.unique(labels[rows], return_inverse=True)[1] for labels in (people, emotions))
    probes = np.array([np.any((person == p) & (emotion != e)) for p, e in zip(person, emotion, strict=True)])
    if len(set(person[probes])) < 4:
        raise MienError("Accuracy curves need four people or more, each with photos of two emotions or more.")

    # Dealt out in turn, so that every fold trains on people with several emotions.
    dealt = sorted(rng.permutation(person.max() + 1), key=lambda p: not probes[person == p].any())
    fold = (np.argsort(dealt) % FOLDS)[person]
    hits = np.zeros((2, 2 + RANDOM_ORDERS, len(rows), 68))
    for held_out in (fold == f for f in np.unique(fold)):
        seen = ~held_out
        top = best_first(
            composite_scores(*(fisher_scores(features[seen], y[seen]) for y in (emotion, person)))
        )
        for o, order in enumerate([top, top[::-1], *(rng.permutation(68) for _ in range(RANDOM_ORDERS))]):
            ordered = features.reshape(-1, 68, 2)[:, order].reshape(len(rows), -1)
            hits[0, o, held_out] = _nearest_mean(_whitened(ordered, emotion, seen), emotion, seen, held_out)
            personal = _whitened(ordered, person, seen)
            for e in np.unique(emotion[held_out]):
                asked = held_out & (emotion == e)
                hits[1, o, asked] = _nearest_mean(personal, person, emotion != e, asked)

    hits = np.stack([hits[:, 0], hits[:, 2:].mean(1), hits[:, 1]], axis=1)
    balanced = 1 / np.bincount(emotion)[emotion]
    (emotion_mean, emotion_error), (identity_mean, identity_error) = (
        _mean_and_error(h, weights, person) for h, weights in zip(hits, (balanced, probes * 1.0), strict=True)
    )
    chance = 100 / np.array([emotion.max() + 1, person.max() + 1])
    return Curves(emotion_mean, identity_mean, emotion_error, identity_error, chance)


def _sample(people: Array, rng: np.random.Generator) -> Array:
    chosen = rng.permutation(np.unique(people))[:MAX_PEOPLE]
    return np.sort(
        np.concatenate([rng.permutation(np.flatnonzero(people == p))[:MAX_PHOTOS_EACH] for p in chosen])
    )


def _whitened(features: Array, labels: Array, seen: Array) -> Array:
    """Linear discriminant analysis. A Cholesky factor is triangular, so its first 2k columns serve k landmarks."""
    _, classes = np.unique(labels[seen], return_inverse=True)
    residual = features[seen] - _means(features[seen], classes)[classes]
    scatter = residual.T @ residual
    scatter = (1 - SHRINKAGE) * scatter + np.diag(SHRINKAGE * np.diag(scatter) + 1e-12)
    return np.asarray(solve_triangular(np.linalg.cholesky(scatter), features.T, lower=True).T, np.float32)


def _nearest_mean(features: Array, labels: Array, known: Array, asked: Array) -> Array:
    """(asked, 68): whether the nearest class mean is the right one, with each number of landmarks."""
    names, classes = np.unique(labels[known], return_inverse=True)
    squares = (features[asked, None] - _means(features[known], classes)) ** 2
    return np.asarray(
        names[(squares[..., ::2] + squares[..., 1::2]).cumsum(2).argmin(1)] == labels[asked, None]
    )


def _means(features: Array, classes: Array) -> Array:
    members = (classes == np.arange(classes.max() + 1)[:, None]).astype(features.dtype)
    return np.asarray(members @ features / members.sum(1, keepdims=True))


def _mean_and_error(hits: Array, weights: Array, person: Array) -> tuple[Array, Array]:
    weights, count = weights / weights.sum(), person.max() + 1
    mean = weights @ hits
    by_person = ((person == np.arange(count)[:, None]) * weights) @ (hits - mean[:, None])
    return 100 * mean, 100 * np.sqrt((by_person**2).sum(1) * count / (count - 1))
