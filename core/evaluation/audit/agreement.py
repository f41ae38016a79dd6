"""How closely the copies give the readings of the originals, measure by measure."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mien.core.base.arrays import Array
from mien.core.faces.measures import BLENDSHAPES, MEASURES

MIN_FACES = 5  # for a correlation
# The standard deviation from which a measure moves. Below it, the series is mostly the reader's noise.
MOVES_FROM = pd.Series(0.03, MEASURES).mask(np.isin(MEASURES, ("yaw", "pitch", "roll")), 1.0)


class Readings(NamedTuple):
    """MEASURES of one face."""

    original: Array
    copy: Array

    @property
    def overlap(self) -> float:
        """The share of their blendshapes' activation that the two have in common, in percent."""
        both = np.array(self)[:, -len(BLENDSHAPES) :]
        return float(200 * both.min(0).sum() / both.sum())


def readings_table(faces: Iterable[tuple[str, int, float | None, Readings]]) -> pd.DataFrame:
    """Each face is its output, its person in that, its time and its readings. Columns are (side, measure)."""
    listed = list(faces)
    return pd.DataFrame(
        np.reshape([readings for *_, readings in listed], (-1, 2 * len(MEASURES))),
        pd.MultiIndex.from_tuples([face[:3] for face in listed], names=["output", "person", "seconds"]),
        pd.MultiIndex.from_product([Readings._fields, MEASURES]),
    )


def agreement_table(readings: pd.DataFrame) -> pd.DataFrame:
    """A correlation runs over the frames of each person of a clip, and over the faces of all photos."""
    where = readings.index.to_frame(index=False)
    series = where.groupby(["output", "person"]).ngroup().where(where.seconds.notna(), -1).to_numpy()
    change = readings - readings.groupby(series).transform("mean")
    spread = {side: change[side].std() for side in Readings._fields}
    moves = (spread["original"] >= MOVES_FROM) & (len(readings) >= MIN_FACES)
    correlation = (change["original"] * change["copy"]).sum()
    correlation /= (len(readings) - 1) * spread["original"] * spread["copy"] + 1e-12
    table = pd.DataFrame(
        {
            "correlation": correlation.where(moves),
            "offset": (readings["copy"] - readings["original"]).mean(),
            "original's spread": spread["original"],
            "copy's spread": spread["copy"],
        }
    )
    return table.astype(float).round(2).rename_axis("measure").reset_index()


def in_words(agreement: pd.DataFrame) -> str:
    table = agreement.set_index("measure")
    moving, offsets = table.correlation.dropna(), table.offset[list(BLENDSHAPES)]
    worst = offsets.abs().idxmax()
    text = f"The blendshape that is furthest off is {worst}, by {offsets[worst]:+.2f} on average."
    if moving.empty:
        return text
    return (
        f"Of the {len(moving)} measures that move, the median correlation of copy and original is "
        f"{moving.median():.2f}, and the lowest {moving.min():.2f} ({moving.idxmin()}). {text}"
    )
