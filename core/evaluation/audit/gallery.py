"""Every face of the originals, to search among."""

import numpy as np

from mien.core.base.arrays import Array
from mien.core.evaluation.audit.originals import Original
from mien.core.evaluation.audit.recognizers import Recognizer


class Gallery:
    def __init__(self, originals: dict[str, Original], recognizer: Recognizer) -> None:
        rows = [
            (name, row) for name, original in originals.items() for view in original.views for row in view
        ]
        self.names = [name for name, _ in rows]
        self.embeddings = np.array([row for _, row in rows])
        self.recognizer = recognizer

    def nearest(self, embeddings: list[Array]) -> tuple[str, float] | tuple[None, None]:
        """The original whose face is likest to any of these, and that similarity."""
        if not (embeddings and self.names):
            return None, None
        similarities = self.recognizer.similarity(np.array(embeddings), self.embeddings).max(0)
        return self.names[similarities.argmax()], float(similarities.max())
