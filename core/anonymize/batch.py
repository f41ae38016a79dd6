"""Anonymizing many files: handing them to a pool, and putting the results in place."""

import secrets
import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2

from core.anonymize.plan import Job, real_path
from core.anonymize.records import Records
from core.anonymize.settings import Settings
from core.anonymize.task import FileOutcome, Result, Status, Task, run_task
from core.errors import MienError, in_one_line
from core.files import replacing
from core.pools import Progress, open_pool, quietly
from core.workspace import workspace

_ABANDONED_SECONDS = 24 * 3600


def anonymize_files(
    jobs: list[Job], settings: Settings, frames_progress: Progress = quietly, cluster: str | None = None
) -> Iterator[FileOutcome]:
    records, stopped, staging = Records(), threading.Event(), _new_staging()
    cv2.setNumThreads(
        1 if len(jobs) > 1 else -1
    )  # with a file on each core, its own threads only get in the way
    shelver = _Shelver(jobs, records)

    def until_stopped(frames: Iterable[Any], total: int, label: str) -> Iterator[Any]:
        for frame in frames_progress(frames, total, label):
            if stopped.is_set():
                raise MienError("the run was interrupted")
            yield frame

    tasks = (
        Task(
            job.absolute() if cluster else job,
            settings,
            records.get(job.target),
            staging,
            quietly if cluster else until_stopped,
        )
        for job in jobs
    )
    try:
        with open_pool(cluster) as pool:
            try:
                for job, result in zip(jobs, pool.map(run_task, tasks), strict=True):
                    yield shelver.put(job, result)
            finally:
                stopped.set()  # else closing the pool would wait for a whole clip
    finally:
        shutil.rmtree(staging, ignore_errors=True)


class _Shelver:
    """All writing to OUT happens here, in one thread."""

    def __init__(self, jobs: list[Job], records: Records) -> None:
        self._records, self._sources = records, {real_path(job.source) for job in jobs}
        self._written: set[Path] = set()

    def put(self, job: Job, result: Result) -> FileOutcome:
        outcome = result.outcome
        outcome.input = str(job.source)
        try:
            self._write(job, result)
        except (MienError, OSError) as error:
            outcome = FileOutcome(outcome.input, Status.FAILED, in_one_line(error))
        if outcome.status in (Status.WITHHELD, Status.FAILED) and job.target.is_file():
            outcome.why += f"; {job.target} is not from this run, so check it before sharing"
        return outcome

    def _write(self, job: Job, result: Result) -> None:
        outputs = {job.target.parent / name: content for name, content in result.files.items()}
        for path in outputs:
            if real_path(path) in self._sources or path in self._written:
                raise MienError(f"its output {path} would overwrite an input or another input's output")
        self._written |= outputs.keys()
        if outputs and result.record:  # recorded first, so that no output of Mien's is ever without a record
            self._records.put(job.target, result.record)
        for path in result.outdated:  # made with other settings, it may show what these settings hide
            if path.name not in result.files and real_path(path) not in self._sources:
                path.unlink(missing_ok=True)
        for path, content in outputs.items():
            with replacing(path) as scratch:
                shutil.move(content, scratch) if isinstance(content, Path) else scratch.write_bytes(content)
            result.outcome.outputs.append(str(path))


def _new_staging() -> Path:
    """A folder's name, in the workspace so that even a killed run leaves nothing unfinished in OUT."""
    for folder in workspace("staging").iterdir():
        with suppress(OSError):
            if all(
                time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
                for path in (folder, *folder.rglob("*"))
            ):
                shutil.rmtree(folder)
    return workspace("staging").absolute() / secrets.token_hex(8)
