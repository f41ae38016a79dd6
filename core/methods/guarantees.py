"""k-anonymity, l-diversity and t-closeness of the identity residual, for a whole data set."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mien.core.base.arrays import Array
from mien.core.base.errors import MienError
from mien.core.base.keys import Key
from mien.core.base.pools import Progress, parallel_map, quietly
from mien.core.datasets.dataset import Dataset
from mien.core.methods.alter import Alter
from mien.core.methods.attribute_edits import Edit
from mien.core.methods.attribute_models import attribute_labels, read_photo
from mien.core.methods.mmda import MMDA
from mien.core.synthesis.face_model import load_face_model
from mien.core.synthesis.stand_ins import draw_stand_in

NOT_COVERED = (
    "This covers the identity residual only. It does not cover the modes that were kept, which may show the sensitive "
    "attribute, nor pose, light, file names or anything outside the face."
)


@dataclass(frozen=True)
class Guarantee:
    k: int  # people who share a residual, at least
    diversity: int = 1  # l: values of the sensitive attribute in each group, at least
    closeness: float = 1  # t: variational distance of each group's distribution from the whole set's, at most

    def met_by(self, achieved: "Guarantee") -> bool:
        return (
            achieved.k >= self.k
            and achieved.diversity >= self.diversity
            and achieved.closeness <= self.closeness + 1e-9
        )

    def __str__(self) -> str:
        return f"k = {self.k}, l = {self.diversity}, t = {self.closeness:.2f}"


def achieved_by(groups: Array, values: Array) -> Guarantee:
    """`groups` and `values` have an entry for each person."""
    group, value = (np.unique(labels, return_inverse=True)[1] for labels in (groups, values))
    counts = np.zeros((group.max() + 1, value.max() + 1))
    np.add.at(counts, (group, value), 1)
    distances = np.abs(counts / counts.sum(1, keepdims=True) - counts.sum(0) / counts.sum()).sum(1) / 2
    return Guarantee(int(counts.sum(1).min()), int((counts > 0).sum(1).min()), float(distances.max()))


def partition(values: Array, wanted: Guarantee, rng: np.random.Generator) -> Array:
    """As many groups as dealing the people out, value by value, allows."""
    if wanted.k > len(values):
        raise MienError(f"k = {wanted.k} can't be met: the set has {len(values)} people.")
    if wanted.diversity > len(set(values)):
        raise MienError(
            f"l = {wanted.diversity} can't be met: the sensitive attribute has {len(set(values))} value(s) in this set."
        )
    place = np.argsort(np.lexsort((rng.random(len(values)), values)))
    return next(
        groups
        for count in range(len(values) // wanted.k, 0, -1)
        if wanted.met_by(achieved_by(groups := place % count, values))
    )


class SharedResiduals:
    """An anonymizer for each group of a set's people."""

    def __init__(
        self, dataset: Dataset, mmda: MMDA, edit: Edit, wanted: Guarantee, sensitive: str | None, key: Key
    ) -> None:
        if not all(dataset.people):
            raise MienError("k-anonymity counts people, and this set's photos don't all name their person.")
        if not sensitive and (wanted.diversity > 1 or wanted.closeness < 1):
            raise MienError("l-diversity and t-closeness need a sensitive attribute.")
        labels = (
            attribute_labels(dataset, sensitive.casefold())
            if sensitive
            else np.full(len(dataset.photos), "any")
        )
        names, first, self._person = np.unique(dataset.people, return_index=True, return_inverse=True)
        self._dataset, self._wanted, self._values = dataset, wanted, labels[first]
        if (odd := (labels != self._values[self._person]) | (labels == "")).any():
            raise MienError(
                f"The person {str(names[self._person[odd][0]])!r} has no {sensitive}, or more than one."
            )
        self._groups = partition(self._values, wanted, key.rng("groups"))
        model, edit = load_face_model(), Edit(edit.targets, True, edit.intensity)
        self._alters = [
            Alter(mmda, edit, draw_stand_in(model, key.rng("group", g)))
            for g in range(self._groups.max() + 1)
        ]

    def by_group(self) -> Iterator[tuple[Alter, list[int]]]:
        for group, alter in enumerate(self._alters):
            yield alter, np.flatnonzero(self._groups[self._person] == group).tolist()

    def verify(self, progress: Progress = quietly) -> str:
        """Decompose each edited face again, and group the people by the residual that it really has."""

        def residual(row: int) -> Array:
            alter = self._alters[self._groups[self._person[row]]]
            vector = alter.vector(read_photo(self._dataset, row), alter.donor)
            return alter.mmda.with_modes(vector, np.zeros(alter.mmda.modal))

        rows = range(len(self._person))
        residuals = np.array(list(progress(parallel_map(residual, rows), len(rows), "Verifying")))
        order = np.argsort(residuals.sum(1))
        found = np.empty(len(rows), int)
        found[order] = np.r_[0, (np.abs(np.diff(residuals[order], axis=0)).max(1) > 1e-3).cumsum()]
        groups, people = np.unique(np.c_[found, self._person], axis=0).T
        achieved = achieved_by(groups, self._values[people])
        if not self._wanted.met_by(achieved):
            raise MienError(f"The edited faces reach only {achieved}.")
        return f"Verified on the edited faces' coefficients: {len(set(groups))} groups with {achieved}. {NOT_COVERED}"
