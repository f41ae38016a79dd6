"""The landmark analysis as tables."""

import numpy as np
import pandas as pd

from mien.core.analysis.curves import ORDERS, Curves
from mien.core.analysis.results import Analysis
from mien.core.faces.average import average_face


def score_table(analysis: Analysis, k: int | None = None) -> pd.DataFrame:
    """A row for each landmark. With `k`, also its interval and how often it is among the top k."""
    table = pd.DataFrame(analysis.ranking.rows())
    if k is not None:
        table[["low", "high"]] = analysis.stability.interval
        table["stability"] = analysis.stability.chosen[k - 1]
    return table


def with_positions(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(x=average_face()[:, 0], y=average_face()[:, 1])


def curve_table(curves: Curves) -> pd.DataFrame:
    columns = {name: values.ravel() for name, values in vars(curves).items() if name != "chance"}
    return pd.DataFrame({"landmarks": np.repeat(ORDERS, 68), "k": np.tile(np.arange(1, 69), 3), **columns})
