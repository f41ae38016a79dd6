"""Every face of the originals, to search among."""

import numpy as np

from mien.core.base.arrays import Array
from mien.core.evaluation.audit.originals import Original
from mien.core.evaluation.audit.recognizers import Recognizer


class Gallery:
    def __init__(self, originals: dict[str, Original], recognizer: Recognizer) -> None:
        rows = [
            (name, face, row)
            for name, original in originals.items()
            for face in original.views
            for row in face.embeddings
        ]
        self.names = [name for name, _, _ in rows]
        self.embeddings = np.array([row for _, _, row in rows])
        self.recognizer = recognizer
        # A recogniser finds all that it can't read alike, so a doubtful face counts only against a near-copy.
        self._counts_from = np.array(
            [recognizer.same_picture if face.doubtful else -np.inf for _, face, _ in rows]
        )

    def nearest(self, embeddings: list[Array]) -> tuple[str, float] | tuple[None, None]:
        """The original whose face is likest to any of these, and that similarity."""
        if not (embeddings and self.names):
            return None, None
        similarities = self.recognizer.similarity(np.array(embeddings), self.embeddings).max(0)
        similarities[similarities < self._counts_from] = 0
        return self.names[similarities.argmax()], float(similarities.max())
