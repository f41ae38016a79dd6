"""A data set as a study sees it under one protocol: aligned heads, and how they are split."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mien.core.analysis.frames import coordinates
from mien.core.analysis.landmark_sets import LandmarkSet, find_landmark_set
from mien.core.analysis.ranking import Ranking, rank
from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import ReferenceFrame
from mien.core.base.pools import parallel_map
from mien.core.datasets.augment import augment
from mien.core.datasets.dataset import Dataset
from mien.core.evaluation import splits
from mien.core.evaluation.study import cells, judge_views
from mien.core.evaluation.study.cells import Protocol
from mien.core.faces import geometry
from mien.core.faces.landmarks import Face, find_faces
from mien.core.faces.quality import why_unreadable
from mien.core.methods.base import rest_of
from mien.core.pipeline.photo import anonymize_image
from mien.core.pipeline.settings import Settings
from mien.core.synthesis.face_model import load_face_model
from mien.core.synthesis.reader import observe

MAX_PHOTOS, MAX_PEOPLE = 1500, 150
AUGMENTED = 1200


@dataclass(frozen=True)
class Subjects:
    rows: Array  # of the data set's photos
    people: Array
    emotions: Array
    heads: list[Rgb]
    landmarks: Array
    faces: list[list[Face]]  # as an anonymizer finds them
    rests: dict[str, Array]  # by person, as a shared set has them
    unseen_people: list[splits.Split]  # for the ranking, the generator and the emotion judge
    unseen_photos: list[splits.Split]  # for the identity judges

    def anonymized(self, index: int, settings: Settings | None) -> Rgb:
        """A face that the detector misses stays as it is, and so counts as a leak."""
        if settings is None or not self.faces[index]:
            return self.heads[index]
        settings = replace(settings, rest=self.rests.get(self.people[index]))
        result = anonymize_image(self.heads[index], self.faces[index], settings)
        portrait = next(iter(result.portraits), None)
        return judge_views.portrait_as_head(portrait) if result.image is None else result.image


def subjects_of(dataset: Dataset, protocol: Protocol) -> Subjects:
    rng, strict = np.random.default_rng(0), protocol is Protocol.STRICT
    distinct = np.unique(dataset.measurements["pixels"], return_index=True)[
        1
    ]  # even where the import kept copies
    rows = distinct if strict else np.arange(len(dataset.photos))
    rows = rows[np.isin(dataset.people[rows], rng.permutation(np.unique(dataset.people))[:MAX_PEOPLE])]
    rows = np.sort(rng.permutation(rows)[:MAX_PHOTOS])
    if not strict:
        rows = rng.permutation(np.resize(rows, max(AUGMENTED, len(rows))))

    def aligned(image: Rgb, landmarks: Array) -> tuple[Rgb, Array]:
        to_head = judge_views.to_head(landmarks)
        return geometry.crop(image, to_head, judge_views.HEAD), geometry.transform(to_head, landmarks)

    marks, photos = dataset.measurements["landmarks"].astype(float), np.unique(rows).tolist()
    clear = dict(
        zip(photos, parallel_map(lambda row: aligned(dataset.image(row), marks[row]), photos), strict=True)
    )

    def prepare(index: int) -> tuple[Rgb, Array, list[Face]]:
        head, points = clear[int(rows[index])]
        if not strict:
            head, points = aligned(*augment(head, points, np.random.default_rng(index)))
        return head, points, find_faces(head)[:1]

    heads, landmarks, faces = zip(*parallel_map(prepare, range(len(rows))), strict=True)
    people, emotions = dataset.people[rows], dataset.emotions[rows]
    folds = (
        (splits.by_people(people), splits.by_photos(people, emotions))
        if strict
        else (splits.four_to_one(len(rows)),) * 2
    )
    return Subjects(
        rows,
        people,
        emotions,
        list(heads),
        np.array(landmarks),
        list(faces),
        _rests(people, heads, faces),
        *folds,
    )


def _rests(people: Array, heads: Sequence[Rgb], faces: Sequence[list[Face]]) -> dict[str, Array]:
    observed = defaultdict[str, list[Array]](list)
    for person, head, found in zip(people, heads, faces, strict=True):
        observed[person] += [
            observe(load_face_model(), head, face) for face in found if not why_unreadable(face)
        ]
    return {person: rest_of(theirs) for person, theirs in observed.items() if theirs}


def ranking_for(protocol: Protocol, dataset: Dataset, rows: Array) -> Ranking:
    """From `rows` alone. The thesis measured positions within the whole photo."""
    frame, seen = (
        ReferenceFrame.ALIGNED if protocol is Protocol.STRICT else ReferenceFrame.IMAGE,
        np.unique(rows),
    )
    return rank(coordinates(dataset.measurements[seen], frame), dataset.people[seen], dataset.emotions[seen])


def landmark_weights(selection: str, ranked: Callable[[], Ranking], fold: int = 0) -> Array:
    if selection in (cells.ALL, cells.POSE):
        return find_landmark_set("all" if selection == cells.ALL else "pose").weights()
    way, count = cells.sweep_of(selection) or (selection, 68)
    if way == "random":
        return np.asarray(np.random.default_rng(fold).permutation(68) < count, float)
    ranking = ranked()
    indices = ranking.above_mean() if way == cells.ABOVE_MEAN else ranking.top(68)
    indices = indices[-count:] if way == "bottom" else indices[:count]
    return LandmarkSet(indices, ranking.composite[indices].tolist()).weights(way == cells.WEIGHTED)
