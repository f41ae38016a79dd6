"""Faces to show beside a study's figures."""

from functools import cache, lru_cache

import cv2
import numpy as np

from mien.core.analysis.results import analysis_of
from mien.core.base.arrays import Array
from mien.core.base.choices import Method, ReferenceFrame
from mien.core.base.keys import Key
from mien.core.base.models import ASSETS
from mien.core.evaluation.study import cells, judge_views
from mien.core.evaluation.study.cell_methods import cover_of, untrained_anonymizer
from mien.core.evaluation.study.cells import Cell
from mien.core.evaluation.study.results import RECORDED, faces_path
from mien.core.evaluation.study.subjects import landmark_weights
from mien.core.faces import geometry
from mien.core.faces.landmarks import Face, find_faces
from mien.core.media.previews import jpeg
from mien.core.media.read import read_rgb
from mien.core.pipeline.photo import anonymize_image
from mien.core.pipeline.settings import Settings

SYNTHETIC = "These pictures show invented people only. The figures are not measured on them."


def faces_of(study: str, cell: Cell, originals: bool = True) -> tuple[bytes, str]:
    """A JPEG and its caption. Without `originals` it holds no real face, so invented ones stand in."""
    if originals and study != RECORDED and faces_path(study, cell).exists():
        return faces_path(study, cell).read_bytes(), "Above: photos of the study. Below: what the judges saw."
    if cell.method in (cells.ADVERSARIAL, cells.RUN, cells.COMPARED):
        clear = _illustration(Cell("", cell.protocol, cells.CLEAR))
        return (
            clear,
            "Synthetic faces, unchanged. This method's outputs are of a study's people, so only that study's own pictures show them.",
        )
    return _illustration(
        cell
        if study == RECORDED
        else Cell("", cell.protocol, cell.method, cell.selection, "Yale", cell.privacy)
    ), (
        "Synthetic illustration, drawn with the shipped model. Above: invented people. Below: the method's output."
    )


def before_and_after() -> tuple[bytes, bytes]:
    """The sample picture, and the same with its faces replaced."""
    before, after, _, _ = _drawn(Cell("", cells.Protocol.STRICT, Method.DEFAULT))
    return jpeg(before), jpeg(after)


def heads_by(method: str) -> bytes:
    """Two of the sample's heads, as that method gives them out."""
    *_, heads = _drawn(Cell("", cells.Protocol.STRICT, method))
    return jpeg(np.hstack(heads[1:3]))


def _illustration(cell: Cell) -> bytes:
    _, _, before, after = _drawn(cell)
    return jpeg(np.vstack([np.hstack(before), np.hstack(after)]))


@cache
def _sample() -> tuple[Array, list[Face]]:
    image = read_rgb(ASSETS / "sample.jpg")
    return image, find_faces(image)


@lru_cache(maxsize=32)
def _drawn(cell: Cell) -> tuple[Array, Array, list[Array], list[Array]]:
    """The sample before and after, and its heads before and after."""
    (image, faces), cover = _sample(), cover_of(cell)
    after, portraits = image, []
    if anonymizer := untrained_anonymizer(cell, _weights(cell)):
        result = anonymize_image(image, faces, Settings(anonymizer, cover, Key(b"illustration")))
        after, portraits = image if result.image is None else result.image, result.portraits

    def row(picture: Array) -> list[Array]:
        heads = (
            geometry.crop(picture, judge_views.to_head(face.landmarks), judge_views.HEAD) for face in faces
        )
        return [
            cv2.resize(
                head[24:-8, 16:-16],
                (judge_views.FACE_SIDE, judge_views.FACE_SIDE),
                interpolation=cv2.INTER_AREA,
            )
            for head in heads
        ]

    return image, after, row(image), portraits or row(after)


def _weights(cell: Cell) -> Array | None:
    if cell.method not in (Method.LANDMARKS, cells.THESIS_GAN):
        return None
    return landmark_weights(
        cell.selection, lambda: analysis_of(f"{cell.source} (recorded)", ReferenceFrame.ALIGNED).ranking
    )
