"""Putting results into OUT. Mien replaces only what it wrote itself from the same input."""

import re
import shutil
from pathlib import Path

from mien.core.base.errors import MienError, in_one_line
from mien.core.base.files import replacing
from mien.core.pipeline.outcomes import FileOutcome, FileStatus
from mien.core.pipeline.plan import PlannedFile, check_clear, real_path
from mien.core.pipeline.records import Records
from mien.core.pipeline.task import Result


class OutputWriter:
    """All writing to OUT happens here, in one thread."""

    def __init__(
        self, files: list[PlannedFile], records: Records | None, overwrite: bool, portraits: bool
    ) -> None:
        self._records, self._overwrite, self._portraits = records, overwrite, portraits
        self._inputs = {real_path(planned.source) for planned in files}
        self._stems = {path for planned in files for path in (planned.target, planned.target.with_suffix(""))}
        self._outputs: set[object] = set()  # of this run, the skipped ones too

    def put(self, planned: PlannedFile, result: Result) -> FileOutcome:
        outcome = result.outcome
        outcome.input = str(planned.source)
        try:
            self._write(planned, result)
        except (MienError, OSError) as error:
            outcome = FileOutcome(outcome.input, FileStatus.FAILED, in_one_line(error))
        if outcome.status is not FileStatus.IGNORED and self._is_stray(planned.target):
            outcome.stray = str(planned.target)
        return outcome

    def _write(self, planned: PlannedFile, result: Result) -> None:
        outputs = [
            planned.target.with_name(name) for name in (result.record.outputs if result.record else ())
        ]
        for path in outputs:
            if self._belongs_to_run(path):
                raise MienError(f"its output {path} would overwrite an input or another input's output")
        # Another run's file of the input's own name may be a whole scene, which must not stay beside portraits.
        namesakes = [planned.target] if outputs and self._is_stray(planned.target) else []
        if not self._overwrite:
            check_clear(outputs + namesakes, result.earlier)
        outdated = [planned.target.with_name(name) for name in result.earlier]
        outdated += [path for path in namesakes if self._records and self._records.wrote(path)]

        if result.files and result.record and self._records:  # first, so that no output is without a record
            self._records.put(planned.target, result.record)
        for name, content in result.files.items():
            with replacing(planned.target.with_name(name)) as scratch:
                shutil.move(content, scratch) if isinstance(content, Path) else scratch.write_bytes(content)
        self._outputs.update(map(real_path, outputs))
        result.outcome.outputs = list(map(str, outputs))
        for path in outdated:  # made with other settings, it may show what these settings hide
            if not self._belongs_to_run(path):
                path.unlink(missing_ok=True)

    def _belongs_to_run(self, path: Path) -> bool:
        return (file := real_path(path)) in self._inputs or file in self._outputs

    def _is_stray(self, path: Path) -> bool:
        # a_1.jpg may be a portrait of a.jpg, whose turn is still to come.
        portrait = re.fullmatch(r"(.+)_\d+", path.stem)
        if self._portraits and portrait and path.parent / portrait[1] in self._stems:
            return False
        return path.is_file() and not self._belongs_to_run(path)
