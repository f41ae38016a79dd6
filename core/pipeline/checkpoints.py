"""How far a long clip has come, so that an interrupted run goes on from there.

It holds real faces and their readings, so it lies in the workspace and goes when the clip is done.
"""

import hashlib
import pickle
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mien.core.base.files import digest_of, write_atomically


class Checkpoints:
    """The latest state, and all the pieces of work that led to it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._pieces = folder, list[str]()

    def save(self, state: object, piece: object) -> None:
        """A piece is named by its content, so neither a crash nor a second run can spoil it unnoticed."""
        content = pickle.dumps(piece)
        self._pieces.append(hashlib.sha256(content).hexdigest())
        write_atomically(self._folder / self._pieces[-1], content)
        write_atomically(self._folder / "state", pickle.dumps((state, self._pieces)))

    def state(self) -> Any:
        """None where there is none, or any part of it is damaged."""
        with suppress(Exception):  # a damaged pickle can raise anything
            state, pieces = pickle.loads((self._folder / "state").read_bytes())
            if all(digest_of(self._folder / piece) == piece for piece in pieces):
                self._pieces = pieces
                return state
        return None

    def pieces(self) -> Iterator[Any]:
        return (pickle.loads((self._folder / piece).read_bytes()) for piece in self._pieces)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
