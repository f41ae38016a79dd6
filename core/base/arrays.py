"""Names for the kinds of array that pass between modules."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Rgb = Array  # (height, width, 3) uint8
Points = Array  # (n, 2) x and y; a pixel's centre has whole coordinates
Affine = Array  # (2, 3)
