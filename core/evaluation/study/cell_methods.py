"""The cover of a study's cell, and its anonymizer where that needs no training."""

from mien.core.base.arrays import Array
from mien.core.base.choices import Method, Preset
from mien.core.evaluation.study.cells import CLEAR, MMDA, PORTRAIT, PROXY, THESIS_GAN, Cell
from mien.core.jobs.runs import SHIPPED
from mien.core.methods.alter import Alter
from mien.core.methods.attribute_edits import Edit
from mien.core.methods.attribute_models import load_attributes
from mien.core.methods.base import Anonymizer
from mien.core.methods.by_name import anonymizer_in, make_anonymizer
from mien.core.methods.proxy import Proxy
from mien.core.pipeline import covers


def cover_of(cell: Cell) -> covers.Cover:
    return covers.PORTRAIT if cell.method == PORTRAIT else covers.FACE


def untrained_anonymizer(cell: Cell, landmark_weights: Array | None) -> Anonymizer | None:
    if cell.method == CLEAR:
        return None
    if cell.method == MMDA:
        return Alter(load_attributes(), Edit(identity=True))
    if cell.method == PROXY:
        return Proxy()
    if cell.method == THESIS_GAN:
        return anonymizer_in(SHIPPED[Preset.THESIS_NARROW], Preset.THESIS_NARROW, landmark_weights)
    method = Method.DEFAULT if cell.method == PORTRAIT else Method(cell.method)
    return make_anonymizer(method, None, landmark_weights, cell.privacy)
