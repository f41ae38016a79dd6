"""Re-identification by a labelled set's measures: those in files beside the outputs, and how they move in its clips."""

from pathlib import Path

import numpy as np
import pandas as pd

from mien.core.base.arrays import Array
from mien.core.evaluation.audit.attacks import Attack, attack
from mien.core.evaluation.audit.recognizers import Recognizer
from mien.core.faces.measures import MEASURES

MIN_FRAMES = 5  # for a movement
RAW = "raw readings"  # the control: what the originals' own readings give away
_COSINE = Recognizer("cosine", lambda image, keypoints: keypoints, 0)


def written_readings(path: Path) -> pd.DataFrame | None:
    """Those of the person with the most of them, where `path` is a measures file."""
    try:
        table = pd.read_csv(path, usecols=["person", *MEASURES], dtype="float32").dropna(subset="yaw")
    except OSError, ValueError:
        return None
    return table[table.person == table.person.mode()[0]][list(MEASURES)] if len(table) else None


def summary(readings: pd.DataFrame) -> Array:
    """A person's habits in one file: each measure's mean and spread."""
    return np.asarray(np.r_[readings.mean(), readings.std(ddof=0)])


def movement(readings: pd.DataFrame) -> Array:
    """How far and how fast each measure moves in one person's frames. Ratios count, so it is a logarithm."""
    seconds = np.diff(readings.index.get_level_values("seconds"))[:, None].clip(1e-3)
    speeds = np.abs(np.diff(readings, axis=0)) / seconds
    return np.asarray(np.log(np.r_[readings.std(ddof=0), speeds.mean(0)] + 1e-2))


def attack_measures(
    written: list[Array], raw: list[Array], people: Array, emotions: Array
) -> dict[str, Attack]:
    """Both hold a summary for each file."""
    habits = {"anonymized": _standardised(written), "clear": _standardised(raw)}
    attackers = {RAW: "clear photos"} | {name: name for name in ("ignorant", "informed", "retrained")}
    return {name: attack(kind, habits, people, emotions, _COSINE) for name, kind in attackers.items()}


def _standardised(summaries: list[Array]) -> Array:
    table = pd.DataFrame(summaries)
    scores = ((table - table.mean()) / (table.std() + 1e-3)).fillna(0).to_numpy()
    return np.asarray(scores / (np.linalg.norm(scores, axis=1, keepdims=True) + 1e-9))
