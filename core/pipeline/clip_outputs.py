"""The files that one clip becomes: itself or its portraits, each with its measures where those are asked for."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from av import VideoFrame

from mien.core.media.clip_writer import ClipWriter, Encoded, Unencoded
from mien.core.media.clips import Clip, Frame
from mien.core.pipeline import measures_file
from mien.core.pipeline.covers import WHOLE
from mien.core.pipeline.settings import Settings


@dataclass
class Piece:
    """What went into one output between two checkpoints."""

    frames: list[Encoded] = field(default_factory=list)
    rows: bytearray = field(default_factory=bytearray)


class ClipOutputs(ExitStack):
    """A context manager. Its files lie in `folder`, under their numbers."""

    def __init__(self, clip: Clip, folder: Path, kind: str, settings: Settings, resumable: bool) -> None:
        super().__init__()
        self._clip, self._folder, self._kind, self._settings = clip, folder, kind, settings
        self._resumable, self._tables = resumable, dict[int, BinaryIO]()
        self.writers: dict[int, ClipWriter] = {}
        self.pieces: dict[int, Piece] = {}

    def open(self, outputs: Iterable[int]) -> None:
        settings = self._settings
        for output in set(outputs) - self.writers.keys():
            path, side = self._folder / str(output), settings.anonymizer.patch_size * (output != WHOLE)
            encoded = self.pieces.setdefault(output, Piece()).frames if self._resumable else None
            writer = ClipWriter(path, self._kind, self._clip, settings.keep_audio, side, encoded)
            self.writers[output] = self.enter_context(writer)
            if settings.measures:
                self._tables[output] = self.enter_context(path.with_suffix(measures_file.SUFFIX).open("wb"))
                self._tables[output].write(measures_file.as_text([measures_file.COLUMNS]))

    def write(self, frame: Frame, pictures: dict[int, VideoFrame], rows: dict[int, list[object]]) -> None:
        """`rows` of measures are by person."""
        for output, picture in pictures.items():
            self.writers[output].write(picture, frame)
            if self._settings.measures:
                text = measures_file.as_text(r for n, r in sorted(rows.items()) if output in (WHOLE, n))
                self._tables[output].write(text)
                if self._resumable:
                    self.pieces[output].rows += text

    def start_new_pieces(self) -> None:
        for piece in self.pieces.values():
            piece.frames.clear()
            piece.rows.clear()

    def write_again(self, pieces: Iterable[dict[int, Piece]], rest: dict[int, list[Unencoded]]) -> None:
        """What an interrupted run had written."""
        self.open(rest)
        for output, piece in (pair for of_all in pieces for pair in of_all.items()):
            self.writers[output].write_again(piece.frames)
            if self._settings.measures:
                self._tables[output].write(piece.rows)
        for output, frames in rest.items():
            self.writers[output].write_again(frames)
