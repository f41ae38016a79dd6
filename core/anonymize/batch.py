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

from core.anonymize.plan import Job
from core.anonymize.records import Records
from core.anonymize.settings import Settings
from core.anonymize.shelver import Shelver
from core.anonymize.task import FileOutcome, Task, run_task
from core.choices import Cover
from core.errors import MienError
from core.pools import Progress, open_pool, quietly
from core.workspace import workspace

_ABANDONED_SECONDS = 24 * 3600


def anonymize_files(
    jobs: list[Job],
    settings: Settings,
    frames_progress: Progress = quietly,
    cluster: str | None = None,
    *,
    overwrite: bool = False,
    recorded: bool = True,
) -> Iterator[FileOutcome]:
    """A record leads from an input to its outputs, so a run that hides its inputs' names is not `recorded`."""
    records, stopped, staging = Records() if recorded else None, threading.Event(), _new_staging()
    cv2.setNumThreads(
        1 if len(jobs) > 1 else -1
    )  # with a file on each core, its own threads only get in the way
    shelver = Shelver(jobs, records, overwrite, settings.cover is Cover.PORTRAIT)

    def until_stopped(frames: Iterable[Any], total: int, label: str) -> Iterator[Any]:
        for frame in frames_progress(frames, total, label):
            if stopped.is_set():
                raise MienError("the run was interrupted")
            yield frame

    tasks = (
        Task(
            job.absolute() if cluster else job,
            settings,
            records,
            overwrite,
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
