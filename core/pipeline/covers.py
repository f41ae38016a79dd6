"""The covers. Each renders a picture's replacements into the pictures that go out, for photos and clips alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import CoverName
from mien.core.media.formats import SUFFIXES, format_named_by
from mien.core.methods.base import Patch
from mien.core.pipeline import paste
from mien.core.pipeline.outcomes import Action

WHOLE = -1  # the output that shows the whole picture; the others go by the number of their face


class Replacement(NamedTuple):
    number: int
    patch: Patch | None
    box_xyxy: Array  # to hide, where there is no patch
    grain: np.random.Generator | None = None


class Cover(ABC):
    name: CoverName
    in_place: bool  # the picture around the faces goes out
    without_patch: Action

    def action(self, patched: bool, invented: bool) -> Action:
        return self.without_patch if not patched else Action.REDRAWN if invented else Action.OBSCURED

    @abstractmethod
    def outputs(self, patched: Iterable[int]) -> set[int]:
        """The outputs of a picture in which the faces of these numbers have a patch."""

    @abstractmethod
    def render(
        self, image: Rgb, replacements: list[Replacement], sides: dict[int, int], covered: Array | None = None
    ) -> dict[int, Rgb]:
        """The outputs that `sides` names. It may paint on `image`, and marks in `covered` where it does."""

    @abstractmethod
    def file_name(self, name: PurePath, place: int, kind: str) -> str:
        """Of an input's first output, its second and so on, in the format `kind`."""


class FaceCover(Cover):
    name, in_place, without_patch = CoverName.FACE, True, Action.FILLED

    def outputs(self, patched: Iterable[int]) -> set[int]:
        return {WHOLE}

    def render(
        self, image: Rgb, replacements: list[Replacement], sides: dict[int, int], covered: Array | None = None
    ) -> dict[int, Rgb]:
        for _, patch, box, grain in replacements:
            paste.paste(image, patch, grain, covered) if patch else paste.fill(image, box, covered)
        return {WHOLE: image}

    def file_name(self, name: PurePath, place: int, kind: str) -> str:
        return name.name


class PortraitCover(Cover):
    name, in_place, without_patch = CoverName.PORTRAIT, False, Action.OMITTED

    def outputs(self, patched: Iterable[int]) -> set[int]:
        return set(patched)

    def render(
        self, image: Rgb, replacements: list[Replacement], sides: dict[int, int], covered: Array | None = None
    ) -> dict[int, Rgb]:
        return {
            number: paste.on_plain_ground(patch)
            if patch
            else paste.plain_ground(sides[number], sides[number])
            for number, patch, _, _ in replacements
            if number in sides
        }

    def file_name(self, name: PurePath, place: int, kind: str) -> str:
        # In Yale's "subject01.happy", what follows the dot is part of the name.
        stem, suffix = (name.stem, name.suffix) if format_named_by(name) else (name.name, SUFFIXES[kind][0])
        return f"{stem}_{place}{suffix}"


FACE, PORTRAIT = FaceCover(), PortraitCover()
COVERS: dict[str, Cover] = {cover.name: cover for cover in (FACE, PORTRAIT)}
