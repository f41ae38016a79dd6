"""The average face, to which every crop is aligned."""

import json
from functools import cache

import numpy as np

from mien.core.base.arrays import Points
from mien.core.base.models import ASSETS


@cache
def average_face() -> Points:
    """FairFace's mean landmarks in a crop of side 1. Stored rankings and runs rely on them, so no model brings its own."""
    return np.array(json.loads((ASSETS / "average_face.json").read_bytes()))
