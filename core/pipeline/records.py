"""What earlier runs made of each input. It goes by content, so it holds wherever OUT is moved."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from mien.core.base.files import digest_of
from mien.core.base.workspace import workspace
from mien.core.pipeline.outcomes import Action, FaceOutcome, Span, TrackOutcome


@dataclass(frozen=True)
class Record:
    source: str  # the input's digest
    recipe: str  # a digest of the input, the settings, the model and the key
    outputs: dict[str, str]  # digests by file name
    faces: list[FaceOutcome]
    tracks: list[TrackOutcome]
    review: list[Span]

    @staticmethod
    def parse(line: bytes) -> Record:
        stored = json.loads(line)
        faces = [
            FaceOutcome(
                **f
                | {
                    "box": tuple(f["box"]),
                    "action": Action(f["action"]),
                    "unseen": tuple(f.get("unseen", ())),
                }
            )
            for f in stored["faces"]
        ]
        tracks = [
            TrackOutcome(**t | {"frames": {Action(a): n for a, n in t["frames"].items()}})
            for t in stored["tracks"]
        ]
        return Record(
            **stored | {"faces": faces, "tracks": tracks, "review": [Span(**s) for s in stored["review"]]}
        )


def intact_outputs(records: list[Record], folder: Path) -> dict[str, str]:
    """The files of `folder` that are still as one of these runs wrote them: digests by name."""
    written = {output for record in records for output in record.outputs.items()}
    names = {name for name, _ in written if (folder / name).is_file()}
    return dict(written & {(name, digest_of(folder / name)) for name in names})


class Records:
    def __init__(self) -> None:
        self._outputs = workspace("records").absolute()
        self._inputs, self._staging = self._outputs / "inputs", workspace("staging").absolute()
        if not self._inputs.exists():
            for stray in self._outputs.glob("*.json"):  # filed under no input, so no withdrawal would find it
                stray.unlink(missing_ok=True)
            self._inputs.mkdir(exist_ok=True)

    def get(self, source: str, target: Path) -> list[Record]:
        """Every run of this input to a target of this name, in whichever folder."""
        return _read(self._path(source, target))

    def put(self, target: Path, record: Record) -> None:
        path = self._path(record.source, target)
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:  # the break comes first, so that a line cut short spoils no other
            file.write(f"\n{json.dumps(asdict(record))}")
        for digest in record.outputs.values():
            (self._outputs / digest).touch()

    def unfinished(self, source: str, recipe: str) -> Path:
        """The folder for the checkpoints of a clip."""
        return self._staging / f"{source}-{recipe}"

    def wrote(self, path: Path) -> bool:
        """Whether this file's content came out of Mien, and so is nobody's original."""
        return (self._outputs / digest_of(path)).exists()

    def forget(self, sources: Iterable[str]) -> None:
        for folder in (self._inputs / source for source in sources if source):
            for unfinished in self._staging.glob(f"{folder.name}-*"):
                shutil.rmtree(unfinished)
            for record in (record for path in folder.glob("*") for record in _read(path)):
                for digest in record.outputs.values():
                    (self._outputs / digest).unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                shutil.rmtree(folder)

    def _path(self, source: str, target: Path) -> Path:
        return self._inputs / source / f"{hashlib.sha256(os.fsencode(target.name)).hexdigest()}.jsonl"


def _read(path: Path) -> list[Record]:
    records = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError, TypeError, KeyError):
            records.append(Record.parse(line))
    return records
