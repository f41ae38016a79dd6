"""Accuracies with intervals that are bootstrapped over people."""

import numpy as np
from scipy.special import ndtr, stdtrit

from mien.core.base.arrays import Array

RESAMPLES = 2000


def unweighted_accuracy(hits: Array, classes: Array, people: Array) -> list[float]:
    """The mean of the classes' recalls in percent, then the ends of its 95% interval."""
    label, person = (np.unique(values, return_inverse=True)[1] for values in (classes, people))
    count = int(person.max()) + 1
    sums, totals = np.zeros((2, count, label.max() + 1))
    np.add.at(sums, (person, label), hits)
    np.add.at(totals, (person, label), 1)
    drawn = np.vstack(
        [np.ones(count), np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)]
    )
    # A class weighs as often as its people are drawn. That matters where the classes are the people.
    weights = drawn @ (totals > 0) / (totals > 0).sum(0)
    accuracy = 100 * (weights * (drawn @ sums) / (drawn @ totals).clip(1)).sum(1) / weights.sum(1)
    # Plain percentiles are too narrow for few people, so they are widened by Student's t.
    tail = 100 * ndtr(stdtrit(max(1, count - 1), 0.025) * np.sqrt(count / max(1, count - 1)))
    return [round(float(x), 2) for x in (accuracy[0], *np.percentile(accuracy[1:], [tail, 100 - tail]))]


def confusion(truth: Array, predicted: Array, labels: Array) -> dict[str, list[object]]:
    """Rows are the truth. `labels` is sorted."""
    counts = np.zeros((len(labels), len(labels)), int)
    np.add.at(counts, (np.searchsorted(labels, truth), np.searchsorted(labels, predicted)), 1)
    return {"labels": labels.tolist(), "counts": counts.tolist()}
