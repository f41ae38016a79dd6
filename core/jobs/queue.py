"""The one worker process of a workspace. Its queue is the jobs whose status says that they wait."""

import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from filelock import FileLock, Timeout

from mien.core.base.choices import Device
from mien.core.base.errors import MienError
from mien.core.base.workspace import workspace
from mien.core.jobs.status import Job, State, Status, all_jobs

_RESTART_SECONDS = 5
# Training frees and claims the same large tensors in every step. Handing them back to the system costs a quarter of its time.
_KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "MIMALLOC_PURGE_DELAY": "1000",
}
_started: dict[object, float] = {}


def worker_lock() -> FileLock:
    return FileLock(workspace("locks") / "worker", timeout=0)


def enqueue(job: Job, device: Device | None = None) -> None:
    """Start a new job, or resume a stopped one from what it had saved. By default it keeps its device."""
    job.shelf.read(job.name)
    status = job.status()
    job.cancel_flag.unlink(missing_ok=True)
    if not status.active:
        status.wanted_device, status.why_device = device or status.wanted_device, ""
        job.report(replace(status, state=State.QUEUED, message="", deaths=0))
    _started.clear()
    ensure_worker()


def cancel(job: Job) -> None:
    job.shelf.read(job.name)
    status = job.status()
    if not status.active:
        raise MienError(f"{job.name!r} is {status.state}, so there is nothing to cancel.")
    job.cancel_flag.touch()
    if status.state is State.QUEUED or not _worker_alive():
        job.report(replace(status, state=State.CANCELLED, message=""))


def ensure_worker() -> None:
    """Start the worker if jobs wait for one, as they do after a crash or a restart."""
    folder = workspace("queue").absolute()
    recently = time.monotonic() - _started.get(folder, -_RESTART_SECONDS) < _RESTART_SECONDS
    if recently or _worker_alive() or not any(job.status().active for job in all_jobs()):
        return
    _started[folder] = time.monotonic()
    paths = {"MIEN_HOME": str(folder.parent)} | {
        k: os.path.abspath(v) for k, v in os.environ.items() if k == "MIEN_MODELS" and v
    }
    with (folder / "worker.log").open("wb") as log:
        subprocess.Popen(
            [sys.executable, "-m", "mien.train.jobs.worker"],
            cwd=folder,
            env=_KEEP_FREED_MEMORY | os.environ | paths,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # it outlives the tab, the app and the terminal
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the same on Windows
        )


def follow(job: Job) -> Iterator[Status]:
    """The job's status, until it has ended."""
    while (status := job.status()).active:
        yield status
        ensure_worker()
        time.sleep(0.5)
    yield status


def wait(job: Job) -> Status:
    return deque(follow(job), maxlen=1)[0]


def _worker_alive() -> bool:
    try:
        with worker_lock():
            return False
    except Timeout:
        return True
