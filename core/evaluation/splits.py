"""Who and what is held out."""

import numpy as np

from mien.core.base.arrays import Array

FOLDS = 3
Split = tuple[Array, Array]  # rows to train on, rows to test


def by_people(people: Array) -> list[Split]:
    """Every person is tested once, in a fold that trains on none of their photos."""
    names, person = np.unique(people, return_inverse=True)
    return _splits(np.random.default_rng(0).permutation(len(names))[person] % FOLDS)


def by_photos(people: Array, emotions: Array) -> list[Split]:
    """For identity: everyone is on both sides, with different photos. A lone photo is never tested.

    Takes of one emotion are near-copies, so they stay together wherever a person shows several emotions.
    """
    groups = np.zeros(len(people), int)
    for name in np.unique(people):
        theirs = people == name
        kinds = np.unique(emotions[theirs], return_inverse=True)[1]
        groups[theirs] = kinds if kinds.any() else np.arange(theirs.sum())
    _, person, photos = np.unique(people, return_inverse=True, return_counts=True)
    return _splits(np.where(photos[person] > 1, (groups + person) % min(FOLDS, groups.max() + 1), -1))


def four_to_one(count: int) -> list[Split]:
    """The thesis's split, for augmented photos in random order."""
    return [(np.arange(count // 5, count), np.arange(count // 5))]


def _splits(fold: Array) -> list[Split]:
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.unique(fold[fold >= 0])]
