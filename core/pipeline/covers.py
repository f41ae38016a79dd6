"""The covers. Each renders a picture's replacements into the pictures that go out, for photos and clips alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import CoverName
from mien.core.media.formats import SUFFIXES, format_named_by
from mien.core.methods import paste
from mien.core.methods.base import Patch
from mien.core.pipeline.outcomes import Action
from mien.core.synthesis.figure import Figure, draw_body
from mien.core.synthesis.plain_head import PLASTER, grown_over, plain_head

WHOLE = -1  # the output that shows the whole picture; the others go by the number of their face


class Replacement(NamedTuple):
    number: int  # from 1
    patch: Patch | None
    box_xyxy: Array  # to hide, where there is no patch
    grain: np.random.Generator | None = None
    figure: Figure | None = None  # where the head's pose is known
    skin: Array | None = None  # the stand-in's


class Cover(ABC):
    name: CoverName
    in_place: bool  # the picture around the faces goes out
    portraits = False  # each face goes out alone
    draws_bodies = False

    def action(self, replacement: Replacement, invented: bool) -> Action:
        if replacement.patch:
            return Action.REDRAWN if invented else Action.OBSCURED
        return (
            Action.FILLED if self.in_place or (self.draws_bodies and replacement.figure) else Action.OMITTED
        )

    def outputs(self, patched: Iterable[int]) -> set[int]:
        """The outputs of a picture in which the faces of these numbers have a patch."""
        return set(patched) if self.portraits else {WHOLE}

    @abstractmethod
    def render(
        self, image: Rgb, replacements: list[Replacement], sides: dict[int, int], covered: Array | None = None
    ) -> dict[int, Rgb]:
        """The outputs that `sides` names. It may paint on `image`, and marks in `covered` where it does."""

    def file_name(self, name: PurePath, place: int, kind: str) -> str:
        """Of an input's first output, its second and so on, in the format `kind`."""
        return name.name


class FaceCover(Cover):
    name, in_place = CoverName.FACE, True

    def render(
        self, image: Rgb, replacements: list[Replacement], sides: dict[int, int], covered: Array | None = None
    ) -> dict[int, Rgb]:
        for _, patch, box, grain, figure, _ in replacements:
            if not patch and figure and (head := grown_over(figure.head, box)):
                patch, grain = Patch(*plain_head(head, PLASTER)), None
            paste.paste(image, patch, grain, covered) if patch else paste.fill(image, box, covered)
        return {WHOLE: image}


class PortraitCover(Cover):
    name, in_place, portraits = CoverName.PORTRAIT, False, True

    def render(
        self, image: Rgb, replacements: list[Replacement], sides: dict[int, int], covered: Array | None = None
    ) -> dict[int, Rgb]:
        return {
            number: paste.on_plain_ground(patch)
            if patch
            else paste.plain_ground(sides[number], sides[number])
            for number, patch, *_ in replacements
            if number in sides
        }

    def file_name(self, name: PurePath, place: int, kind: str) -> str:
        # In Yale's "subject01.happy", what follows the dot is part of the name.
        stem, suffix = (name.stem, name.suffix) if format_named_by(name) else (name.name, SUFFIXES[kind][0])
        return f"{stem}_{place}{suffix}"


class SceneCover(Cover):
    name, in_place, draws_bodies = CoverName.SCENE, False, True

    def render(
        self, image: Rgb, replacements: list[Replacement], sides: dict[int, int], covered: Array | None = None
    ) -> dict[int, Rgb]:
        scene = paste.plain_ground(*image.shape[1::-1])
        people = sorted(((r.figure, r) for r in replacements if r.figure), key=lambda pair: pair[0].head.size)
        heads = []
        for figure, (number, patch, *_, skin) in people:
            skin = PLASTER if skin is None else skin
            heads.append(
                (patch or Patch(*plain_head(figure.head, skin)), draw_body(scene, figure, skin, number))
            )
        for head, draw_raised_arms in heads:  # last, since no drawn body may hide a face that was in sight
            paste.paste(scene, head)
            draw_raised_arms()
        if covered is not None:
            covered[:] = True
        return {WHOLE: scene}


FACE, PORTRAIT, SCENE = FaceCover(), PortraitCover(), SceneCover()
COVERS: dict[str, Cover] = {cover.name: cover for cover in (FACE, PORTRAIT, SCENE)}
