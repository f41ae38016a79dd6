"""The anonymizer of a study's cell, where it needs no training."""

from core.anonymizers.alter import Alter
from core.anonymizers.base import Anonymizer
from core.anonymizers.methods import make_anonymizer
from core.anonymizers.proxy import Proxy
from core.arrays import Array
from core.attributes.edits import Edit
from core.attributes.models import load_attributes
from core.choices import Method
from core.study.cells import CLEAR, MMDA, PORTRAIT, PROXY, Cell


def untrained_anonymizer(cell: Cell, landmark_weights: Array | None) -> Anonymizer | None:
    if cell.method == CLEAR:
        return None
    if cell.method == MMDA:
        return Alter(load_attributes(), Edit(identity=True))
    if cell.method == PROXY:
        return Proxy()
    method = Method.DEFAULT if cell.method == PORTRAIT else Method(cell.method)
    return make_anonymizer(method, None, landmark_weights, cell.privacy)
