"""Which input goes where. Calls that could cost an original are refused before anything is written."""

import os
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from mien.core.base.edits import Edit
from mien.core.base.errors import MienError
from mien.core.base.files import files_under
from mien.core.media.formats import RECORDER_SUFFIXES, UNWRITTEN, as_mp4, format_named_by
from mien.core.media.read import clip_kind
from mien.core.pipeline.records import Records


@dataclass(frozen=True)
class PlannedFile:
    source: Path
    target: Path
    named: bool = False  # on the command line, and not just met in a folder
    kind: str | None = None  # the format to write, where OUT names one
    person: str = ""  # with --linkable
    references: tuple[Path, ...] = ()  # some files of the labelled person, for their rest and their stand-in
    edits: tuple[Edit, ...] = ()

    def absolute(self) -> PlannedFile:
        references = tuple(path.absolute() for path in self.references)
        return replace(
            self, source=self.source.absolute(), target=self.target.absolute(), references=references
        )


def plan(inputs: list[Path], out: Path) -> list[PlannedFile]:
    if not inputs:
        raise MienError("Give at least one input.")
    for path in inputs:
        if not path.exists():
            raise MienError(f"{path} does not exist.")
    inputs = list({os.path.abspath(path): path for path in inputs}.values())
    if (kind := format_named_by(out)) and not out.is_dir():
        if len(inputs) > 1 or inputs[0].is_dir():
            raise MienError(f"{out} names one file, so it takes one input file. Give a folder as OUT.")
        planned_files = [
            PlannedFile(inputs[0], out, True, kind if kind != format_named_by(inputs[0]) else None)
        ]
    elif out.suffix.lower() in RECORDER_SUFFIXES and not out.is_dir():
        raise MienError(f"Mien does not write {out.suffix} files. Give an .mp4 file or a folder as OUT.")
    elif out.exists() and not out.is_dir():
        raise MienError(f"{out} is a file. Give a folder as OUT.")
    else:
        planned_files = [
            planned
            for path, place in zip(inputs, _places(inputs), strict=True)
            for planned in _planned(path, out, place)
        ]
    if not planned_files:
        raise MienError(f"There are no files in {', '.join(map(str, inputs))}.")
    sources = {real_path(planned.source) for planned in planned_files}
    for planned in planned_files:
        if real_path(planned.target) in sources:
            raise MienError(
                f"{planned.target} is an input, and Mien never overwrites one. Choose another OUT."
            )
    taken = {str(planned.target).casefold() for planned in planned_files}
    return [
        replace(planned, target=as_mp4(planned.target, taken))
        if not format_named_by(planned.target) and clip_kind(planned.source) == UNWRITTEN
        else planned
        for planned in planned_files
    ]


def check_clear(paths: Iterable[Path], own_names: Container[str]) -> None:
    for path in paths:
        if os.path.lexists(path) and path.name not in own_names:
            raise MienError(
                f"{path} is in the way, and Mien has no record of making it from this input. "
                "Choose another OUT, or give --overwrite to replace it"
            )


def real_path(path: Path) -> object:
    """Equal for two names of one file, whatever links or letter case lie between them."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _places(inputs: list[Path]) -> list[Path]:
    """Where each input lies inside OUT: under its name, and its folders' where two share a name."""
    if len(inputs) == 1 and inputs[0].is_dir():
        return [Path()]
    paths = [Path(os.path.abspath(path)) for path in inputs]
    uses = Counter(path.name.casefold() for path in paths)
    if max(uses.values()) == 1:
        return [Path(path.name) for path in paths]
    common = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(common) for path in paths]


def _planned(path: Path, out: Path, place: Path) -> list[PlannedFile]:
    if not path.is_dir():
        return [PlannedFile(path, out / place, named=True)]
    real_out, records, planned_files = out.resolve(), Records(), []
    nested = real_out != path.resolve() and real_out.is_relative_to(path.resolve())
    for file in files_under(path):
        if not (nested and file.parent.resolve().is_relative_to(real_out)):
            planned_files.append(PlannedFile(file, out / place / file.relative_to(path)))
        elif file.suffix != ".json" and not file.name.startswith(".") and not records.wrote(file):
            raise MienError(
                f"OUT lies inside {path} and holds {file}, which may be an original. Choose another OUT."
            )
    return planned_files
