"""k-anonymity, l-diversity and t-closeness of the identity residual, for a whole data set."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from mien.core.base.arrays import Array, Rgb
from mien.core.base.errors import MienError
from mien.core.base.keys import Key
from mien.core.base.models import ASSETS
from mien.core.base.pools import Progress, parallel_map, quietly
from mien.core.datasets.dataset import Dataset
from mien.core.faces import recognizer
from mien.core.faces.landmarks import Face, find_faces
from mien.core.faces.mesh import landmarks_of
from mien.core.media.read import read_rgb
from mien.core.methods.alter import Alter
from mien.core.methods.attribute_edits import Edit
from mien.core.methods.attribute_models import attribute_labels, read_photo, vector_of
from mien.core.methods.mmda import MMDA
from mien.core.synthesis.code import CODE
from mien.core.synthesis.face_model import IDENTITY_SIZE, load_face_model
from mien.core.synthesis.reader import Reading, read_face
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

    def met_by(self, achieved: Guarantee) -> bool:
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
        self._mmda, self._edit, self._key = mmda, Edit(edit.targets, True, edit.intensity), key
        self._deal(wanted.k)

    def by_group(self) -> Iterator[tuple[Alter, list[int]]]:
        for group, alter in enumerate(self._alters):
            yield alter, np.flatnonzero(self._groups[self._person] == group).tolist()

    def verify(self, progress: Progress = quietly) -> str:
        """While anyone's drawn face is nearer to another group's, people are dealt again into larger groups."""
        k, most = self._wanted.k, len(self._values) // 2
        while (strays := int((self._groups_shown(progress) != self._groups).sum())) and k < most:
            self._deal(k := min(most, k + 1 + k // 2))
        if strays:
            raise MienError(
                f"The guarantee can't be met: even in two groups, the faces of {strays} of {len(self._values)} people "
                "came out nearer to the other group's. Give a k above half the people, for one group."
            )
        if len(self._alters) == 1:
            return f"One group, so there are none to tell apart: k = {len(self._values)}. {NOT_COVERED}"
        achieved = achieved_by(self._groups, self._values)
        return f"Verified on the drawn faces: {len(self._alters)} groups with {achieved}. {NOT_COVERED}"

    def _deal(self, k: int) -> None:
        self._groups = partition(self._values, replace(self._wanted, k=k), self._key.rng("groups"))
        self._alters = [
            Alter(self._mmda, self._edit, draw_stand_in(load_face_model(), self._key.rng("group", group)))
            for group in range(self._groups.max() + 1)
        ]

    def _groups_shown(self, progress: Progress) -> Array:
        """Each face is drawn and read again. A person is in the group whose face their residual is nearest to."""
        model, mmda = load_face_model(), self._mmda

        def residual(identity: Array) -> Array:
            rest = vector_of(identity, np.zeros(len(CODE)))
            return mmda.with_modes(rest, np.zeros(mmda.modal))[:IDENTITY_SIZE]

        def shown(alter: Alter, real: Reading) -> Array:
            drawn = alter.choose_stand_in(real, True, np.random.default_rng(0))[1]
            return residual(model.identity(recognizer.embed(drawn.over(real.crop), landmarks_of(drawn.mesh))))

        def of_photo(row: int) -> Array:
            return shown(self._alters[self._groups[self._person[row]]], read_photo(self._dataset, row))

        rows = range(len(self._person))
        seen = pd.DataFrame(progress(parallel_map(of_photo, rows), len(rows), "Verifying"))
        # Each group's face as it comes out on somebody who is in no group.
        nobody = read_face(model, *_invented_face())
        shared = np.array(list(parallel_map(lambda alter: shown(alter, nobody), self._alters)))
        people = seen.groupby(self._person).mean().to_numpy()
        return np.asarray(cdist(people - people.mean(0), shared - shared.mean(0), "cosine").argmin(1))


def _invented_face() -> tuple[Rgb, Face]:
    image = read_rgb(ASSETS / "demo/invented-01/neutral/1.jpg")
    return image, find_faces(image)[0]
