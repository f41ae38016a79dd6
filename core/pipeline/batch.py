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

from mien.core.base.errors import MienError
from mien.core.base.pools import Progress, open_pool, quietly
from mien.core.base.workspace import workspace
from mien.core.pipeline.outcomes import FileOutcome
from mien.core.pipeline.output import OutputWriter
from mien.core.pipeline.plan import PlannedFile
from mien.core.pipeline.records import Records
from mien.core.pipeline.settings import Settings
from mien.core.pipeline.task import Task, run_task

_ABANDONED_SECONDS = 7 * 24 * 3600  # what is interrupted on a Friday resumes on Monday


def run_batch(
    files: list[PlannedFile],
    settings: Settings,
    frames_progress: Progress = quietly,
    cluster: str | None = None,
    *,
    overwrite: bool = False,
    recorded: bool = True,
) -> Iterator[FileOutcome]:
    """A record leads from an input to its outputs, so a run that hides its inputs' names is not `recorded`."""
    records, stopped, staging = Records() if recorded else None, threading.Event(), _new_staging()
    cv2.setNumThreads(1 if len(files) > 1 else -1)  # with a file on each core, its own only get in the way
    writer = OutputWriter(files, records, overwrite, settings.cover.portraits)

    def until_stopped(frames: Iterable[Any], total: int, label: str) -> Iterator[Any]:
        for frame in frames_progress(frames, total, label):
            if stopped.is_set():
                raise MienError("the run was interrupted")
            yield frame

    tasks = (
        Task(
            planned.absolute() if cluster else planned,
            settings,
            records,
            overwrite,
            staging,
            quietly if cluster else until_stopped,
        )
        for planned in files
    )
    try:
        with open_pool(cluster) as pool:
            try:
                for planned, result in zip(files, pool.map(run_task, tasks), strict=True):
                    yield writer.put(planned, result)
            finally:
                stopped.set()  # else closing the pool would wait for a whole clip
    finally:
        shutil.rmtree(staging, ignore_errors=True)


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
