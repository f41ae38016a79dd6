"""Re-identification across the photos of a labelled set, by each attacker."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_curve

from mien.core.base.arrays import Array
from mien.core.evaluation.audit.recognizers import Recognizer
from mien.core.evaluation.scores import unweighted_accuracy
from mien.core.evaluation.splits import by_photos

# The embeddings of the probes and of the gallery. The first two are controls.
ATTACKS = {
    "clear photos": ("clear", "clear"),
    "grey mask, informed": ("grey mask", "grey mask"),
    "ignorant": ("anonymized", "clear"),
    "informed": ("anonymized", "anonymized"),
    "retrained": ("anonymized", "anonymized"),
    "context": ("context", "context"),
}


@dataclass(frozen=True)
class Attack:
    rank_1: list[float]  # percent, then the ends of its 95% interval over people
    equal_error_rate: float  # percent; 50 is guessing
    linkability: float  # from 0 to 1
    people: Array  # of each probe
    hits: Array


def attack(
    name: str, embeddings: dict[str, Array], people: Array, emotions: Array, recognizer: Recognizer
) -> Attack:
    """Each photo is sought among everyone's other photos, never among its own near-copies."""
    probes, gallery = (embeddings[kind] for kind in ATTACKS[name])
    truth, hits, mated, others = [], [], [], []
    for train, test in by_photos(people, emotions):
        names = np.unique(people[train])
        members = people[train][:, None] == names
        if name == "retrained":  # ridge regression from anonymized faces to their people
            strength = gallery[train].var(0).sum() + 1e-9
            scores = Ridge(strength).fit(gallery[train], members).predict(probes[test])
        else:
            similarity = recognizer.similarity(probes[test], gallery[train])
            scores = np.stack([similarity[:, theirs].max(1) for theirs in members.T], 1)
        right = people[test][:, None] == names
        best = scores >= scores.max(1, keepdims=True) - 1e-6
        truth.append(people[test])
        hits.append((best & right).sum(1) / best.sum(1))  # a tie is a guess
        mated.append(scores[right])
        others.append(scores[~right])
    person, hit = np.concatenate(truth), np.concatenate(hits)
    return Attack(
        unweighted_accuracy(hit, person, person),
        *_separation(np.concatenate(mated), np.concatenate(others)),
        person,
        hit,
    )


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
