"""Choices of landmarks, saved by name for training and anonymizing."""

import re
from dataclasses import asdict, dataclass, field

import numpy as np

from mien.core.analysis.ranking import THESIS_TOP, Ranking
from mien.core.base.arrays import Array
from mien.core.base.choices import ReferenceFrame
from mien.core.base.errors import MienError
from mien.core.base.shelves import DATASETS, LANDMARK_SETS

BUILT_IN = ("all", "pose", "yale-top12", "yale-above-mean", "london-top12", "london-above-mean")
POSE = [0, 16, 30, 36, 45]  # ears, nose and eyes: what plain DeepPrivacy keeps of a face
_LIST = re.compile(r"[\d\s,;-]+")


@dataclass(frozen=True)
class LandmarkSet:
    indices: list[int]
    scores: list[float] = field(default_factory=list)  # their composite scores, where a ranking chose them
    datasets: list[str] = field(default_factory=list)  # imported sets that had a part in the choice

    @staticmethod
    def ranked(indices: list[int], ranking: Ranking, source: str) -> LandmarkSet:
        return LandmarkSet(
            indices, ranking.composite[indices].tolist(), [source] if DATASETS.has(source) else []
        )

    def weights(self, by_score: bool = False) -> Array:
        """For each of the 68, how firmly the new face is held to it, from 0 to 1."""
        if by_score and not self.scores:
            raise MienError(
                "This landmark set has no composite scores to weight it by. Save one from a ranking."
            )
        weights = np.zeros(68)
        weights[self.indices] = np.divide(self.scores, max(self.scores)) if by_score else 1
        return weights


def landmark_set_names() -> list[str]:
    return [*LANDMARK_SETS.names(), *BUILT_IN]


def save_landmark_set(name: str, chosen: LandmarkSet) -> None:
    LANDMARK_SETS.check_free(name)
    if name.strip().casefold() in BUILT_IN or _LIST.fullmatch(name):
        raise MienError(
            f"The name {name!r} would be taken for a built-in set or a list of indices. Choose another."
        )
    if not chosen.indices:
        raise MienError("Choose at least one landmark.")
    LANDMARK_SETS.write(name, asdict(chosen))


def find_landmark_set(reference: str) -> LandmarkSet:
    """A saved set, a built-in one, or indices such as `48-59,66`."""
    from mien.core.analysis.results import analysis_of

    name = reference.strip().casefold()
    if _LIST.fullmatch(name):
        return LandmarkSet(_parse(name))
    if name in ("all", "pose"):
        return LandmarkSet(POSE if name == "pose" else list(range(68)))
    if name in BUILT_IN:
        source = f"{name.split('-')[0].capitalize()} (recorded)"
        ranking = analysis_of(source, ReferenceFrame.ALIGNED).ranking
        return LandmarkSet.ranked(
            ranking.top(THESIS_TOP) if "top" in name else ranking.above_mean(), ranking, source
        )
    if not LANDMARK_SETS.has(name):
        raise MienError(
            f"There is no landmark set called {reference!r}. There are: {', '.join(landmark_set_names())}."
        )
    stored = LANDMARK_SETS.read(name)
    return LandmarkSet(stored["indices"], stored["scores"], stored["datasets"])


def _parse(text: str) -> list[int]:
    indices: set[int] = set()
    for part in re.split(r"[\s,;]+", re.sub(r"\s*-\s*", "-", text).strip(",;")):
        match = re.fullmatch(r"(\d{1,2})(?:-(\d{1,2}))?", part)
        if not match or not int(match[1]) <= int(match[2] or match[1]) < 68:
            raise MienError(f"{part!r} is not a landmark from 0 to 67, or a range of them such as 48-59.")
        indices.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(indices)
