"""The one interface that every anonymizer has."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from core.arrays import Affine, Array, Rgb
from core.choices import Cover
from core.faces.landmarks import Face


@dataclass(frozen=True)
class Patch:
    """A square that replaces a face."""

    pixels: Rgb
    opacity: Array  # float32, 0 to 1
    to_patch: Affine  # from the photo's pixels


class CannotRedraw(Exception):
    """The anonymizer has no safe replacement for this face. The message says why."""


class Anonymizer(Protocol):
    invents: bool  # draws a new face, where a control only obscures the old one

    @property
    def fingerprint(self) -> str:
        """Changes whenever the same photo and key would give another result."""

    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, cover: Cover) -> Patch: ...
