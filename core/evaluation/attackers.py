"""How each attacker names people from embeddings. An audit and a study both attack with these."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_curve
from sklearn.preprocessing import normalize

from mien.core.base.arrays import Array
from mien.core.evaluation.scores import unweighted_accuracy

Similarity = Callable[[Array, Array], Array]  # of every row with every row
# Which pictures are sought, and among which. The first two are controls.
PICTURES = {
    "clear photos": ("clear", "clear"),
    "grey mask, informed": ("grey mask", "grey mask"),
    "ignorant": ("anonymized", "clear"),
    "informed": ("anonymized", "anonymized"),
    "retrained": ("anonymized", "anonymized"),
    "reversal": ("restored", "clear"),
    "context": ("context", "context"),
}


class Trial(NamedTuple):
    """One fold: embeddings, and the person of each."""

    probes: Array
    truth: Array
    gallery: Array
    known: Array


@dataclass(frozen=True)
class Attack:
    rank_1: list[float]  # percent, then the ends of its 95% interval over people
    equal_error_rate: float  # percent; 50 is guessing
    linkability: float  # from 0 to 1
    people: Array  # of each probe
    hits: Array
    guesses: Array


def attempt(name: str, trials: Iterable[Trial], similarity: Similarity = np.inner) -> Attack:
    truth, guesses, hits, mated, others = [], [], [], [], []
    for trial in trials:
        names = np.unique(trial.known)
        scores = _scores(name, trial, trial.known[:, None] == names, similarity)
        right, best = trial.truth[:, None] == names, scores >= scores.max(1, keepdims=True) - 1e-6
        truth.append(trial.truth)
        guesses.append(names[scores.argmax(1)])
        hits.append((best & right).sum(1) / best.sum(1))  # a tie is a guess
        mated.append(scores[right])
        others.append(scores[~right])
    person, hit = np.concatenate(truth), np.concatenate(hits)
    return Attack(
        unweighted_accuracy(hit, person, person),
        *_separation(np.concatenate(mated), np.concatenate(others)),
        person,
        hit,
        np.concatenate(guesses),
    )


def _scores(name: str, trial: Trial, members: Array, similarity: Similarity) -> Array:
    """Of each probe for each person."""
    probes, _, gallery, _ = trial
    if name == "retrained":
        return np.asarray(Ridge(gallery.var(0).sum() + 1e-9).fit(gallery, members).predict(probes))
    if PICTURES[name][1] == "clear":  # a face search as it comes
        likeness = similarity(probes, gallery)
        return np.stack([likeness[:, theirs].max(1) for theirs in members.T], 1)
    # Who has the method can take out what all its outputs share, and average over its stand-ins.
    centre = gallery.mean(0, dtype=float)
    templates = (members / members.sum(0)).T @ (gallery - centre)
    return np.asarray(normalize((probes - centre).round(5)) @ normalize(templates.round(5)).T)


def _separation(mated: Array, others: Array) -> tuple[float, float]:
    """The equal error rate, and the linkability of Gomez-Barrero et al. 2018 with a logistic likelihood ratio."""
    scores, same = np.r_[mated, others], np.arange(len(mated) + len(others)) < len(mated)
    false_accepts, true_accepts, _ = roc_curve(same, scores)
    equal_error = np.interp(1, false_accepts + true_accepts, false_accepts)
    standard = ((scores - scores.mean()) / (scores.std() + 1e-6))[:, None]
    belief = (
        LogisticRegression(class_weight="balanced").fit(standard, same).predict_proba(standard[same])[:, 1]
    )
    return round(100 * float(equal_error), 1), round(float((2 * belief - 1).clip(0).mean()), 2)
