"""Fisher scores of landmarks (Ramesh 2021, section 2.2)."""

import numpy as np

from mien.core.base.arrays import Array
from mien.core.base.errors import MienError
from mien.core.base.wording import counted

_NO_VARIANCE = 1e-14


def fisher_scores(features: Array, labels: Array, weights: Array | None = None) -> Array:
    """Equations 2.1 and 2.2 for each column: scatter between the classes over scatter within them.

    `weights` says how often each row counts. A column with no scatter within gets NaN.
    """
    from scipy.sparse import csr_array  # 0.1 s that anonymizing should not pay

    weights = np.ones(len(features)) if weights is None else weights
    classes = labels if labels.dtype.kind == "i" else np.unique(labels, return_inverse=True)[1]
    members = csr_array((weights, (classes, np.arange(len(classes)))))
    centred = features - weights @ features / weights.sum()
    between = ((members @ centred) ** 2).T @ (1 / members.sum(1).clip(1e-12))
    within = weights @ centred**2 - between
    return np.asarray(between / np.where(within > _NO_VARIANCE * weights.sum(), within, np.nan))


def composite_scores(emotion: Array, identity: Array) -> Array:
    """Equation 2.3, from the scores of x and y of each landmark."""
    personal = identity.reshape(-1, 2).sum(1)
    return np.asarray(emotion.reshape(-1, 2).sum(1) / np.where(personal > _NO_VARIANCE, personal, np.nan))


def best_first(scores: Array) -> Array:
    return np.argsort(-scores, axis=-1, kind="stable")


def check_labels(people: Array, emotions: Array) -> None:
    for what, labels in (("emotion", emotions), ("person", people)):
        if not all(labels):
            raise MienError(
                f"Scores need every photo's {what}, and this set has {counted(int(np.sum(labels == '')), 'photo')} with none."
            )
        classes, counts = np.unique(labels, return_counts=True)
        if len(classes) < 2:
            raise MienError(f"Scores compare classes, and this set has only one {what}: {classes[0]}.")
        if counts.max() < 2:
            raise MienError(
                f"Scores need two photos or more of a{'n' * (what == 'emotion')} {what}, and this set has one of each."
            )
