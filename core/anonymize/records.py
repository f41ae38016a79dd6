"""What earlier runs wrote, so that a rerun can skip it. Records hold digests and boxes, no pixels."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.files import digest_of, write_atomically
from core.workspace import workspace


@dataclass(frozen=True)
class Record:
    recipe: str  # a digest of the input, the settings, the model and the key
    outputs: dict[str, str]  # digests by file name
    faces: list[dict[str, Any]]
    review: list[dict[str, Any]]

    def intact_outputs(self, folder: Path) -> list[Path]:
        paths = {folder / name: digest for name, digest in self.outputs.items()}
        return [path for path, digest in paths.items() if path.is_file() and digest_of(path) == digest]


class Records:
    def __init__(self) -> None:
        self._folder = workspace("records")

    def get(self, target: Path) -> Record | None:
        try:
            return Record(**json.loads(self._path(target).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def put(self, target: Path, record: Record) -> None:
        write_atomically(self._path(target), json.dumps(vars(record)).encode())
        for digest in record.outputs.values():
            (self._folder / digest).touch()

    def wrote(self, path: Path) -> bool:
        """Whether this file's content came out of Mien, and so is nobody's original."""
        return (self._folder / digest_of(path)).exists()

    def _path(self, target: Path) -> Path:
        return self._folder / f"{hashlib.sha256(os.fsencode(target.absolute())).hexdigest()}.json"
