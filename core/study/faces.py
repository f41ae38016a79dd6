"""Faces to show beside a study's figures."""

from functools import lru_cache

import cv2
import numpy as np

from core.analysis.results import analysis_of
from core.anonymize.image import anonymize_image
from core.anonymize.settings import Key, Settings
from core.arrays import Array
from core.choices import Cover, Frame, Method
from core.faces import geometry
from core.faces.landmarks import find_faces
from core.media.previews import jpeg
from core.media.read import read_rgb
from core.models import ASSETS
from core.study import cells, views
from core.study.anonymizers import untrained_anonymizer
from core.study.cells import Cell
from core.study.results import RECORDED, faces_path
from core.study.subjects import landmark_weights
from core.synthesis.mesh import CROP


def faces_of(study: str, cell: Cell, originals: bool = True) -> tuple[bytes, str]:
    """A JPEG and its caption. Without `originals` it holds no real face, so invented ones stand in."""
    if originals and study != RECORDED and faces_path(study, cell).exists():
        return faces_path(study, cell).read_bytes(), "Above: photos of the study. Below: what the judges saw."
    if cell.method in (cells.ADVERSARIAL, cells.RUN):
        clear = _illustration(Cell("", cell.protocol, cells.CLEAR))
        return (
            clear,
            "Synthetic faces, unchanged. This method is trained on a study's people, so only that study's own pictures show it.",
        )
    return _illustration(
        cell
        if study == RECORDED
        else Cell("", cell.protocol, cell.method, cell.selection, "Yale", cell.privacy)
    ), (
        "Synthetic illustration, drawn with the default model. Above: invented people. Below: the method's output."
    )


@lru_cache(maxsize=64)
def _illustration(cell: Cell) -> bytes:
    image = read_rgb(ASSETS / "sample.jpg")
    faces, cover = find_faces(image), Cover.PORTRAIT if cell.method == cells.PORTRAIT else Cover.FACE
    after, portraits = image, []
    if anonymizer := untrained_anonymizer(cell, _weights(cell)):
        result = anonymize_image(image, faces, Settings(anonymizer, cover, Key(b"illustration")))
        after, portraits = result.rgb, result.portraits

    def row(picture: Array) -> list[Array]:
        heads = (geometry.crop(picture, views.to_head(face.landmarks), views.HEAD) for face in faces)
        return [cv2.resize(head[24:-8, 16:-16], (CROP, CROP), interpolation=cv2.INTER_AREA) for head in heads]

    return jpeg(np.vstack([np.hstack(row(image)), np.hstack(portraits or row(after))]))


def _weights(cell: Cell) -> Array | None:
    if cell.method != Method.LANDMARKS:
        return None
    return landmark_weights(
        cell.selection, lambda: analysis_of(f"{cell.source} (recorded)", Frame.ALIGNED).ranking
    )
