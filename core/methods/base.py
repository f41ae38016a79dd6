"""The one interface that every anonymizer has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mien.core.base.arrays import Affine, Array, Rgb
from mien.core.faces.landmarks import Face

USUAL_PATCH_SIZE = 192  # of the methods that have no face model to state one


@dataclass(frozen=True)
class Patch:
    """A square that replaces a face."""

    pixels: Rgb
    opacity: Array  # float32, 0 to 1
    to_patch: Affine  # from the photo's pixels
    unseen: tuple[str, ...] = ()  # the parts that something hid: "eyes", "mouth"


# One person's replacement in any picture of them, given their face and what was observed of it, if anything.
FaceReplacer = Callable[[Rgb, Face, Array | None], Patch]


def rest_of(observed: Sequence[Array]) -> Array:
    """What is usual in a person's pictures. It is none of them, so none stands out as the reference."""
    return np.asarray(np.median(observed, 0))


class CannotRedraw(Exception):
    """The anonymizer has no safe replacement for this face. The message says why."""


class Anonymizer(ABC):
    invents = True  # draws a new face, where a control only obscures the old one

    @property
    def patch_size(self) -> int:
        return USUAL_PATCH_SIZE

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Changes whenever the same photo and key would give another result."""

    @abstractmethod
    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, in_place: bool) -> Patch:
        """The patch goes back into the image if `in_place`, and else stands alone."""

    def observe(self, image: Rgb, face: Face) -> Array:
        """What a replacer needs of one picture, in standard deviations, so that a clip can steady it over time."""
        return np.zeros(0)

    def for_person(self, image: Rgb, face: Face, rng: np.random.Generator, in_place: bool) -> FaceReplacer:
        """Choose, by this picture, a replacement that the person keeps."""
        seed = rng.integers(2**63)
        return lambda image, face, _: self.replace(image, face, np.random.default_rng(seed), in_place)
