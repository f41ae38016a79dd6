"""The worker process. It serves the queue until that is empty: `python -m mien.train.jobs.worker`."""

import errno
import shutil
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress

from filelock import Timeout

from mien.core.base.errors import MienError
from mien.core.base.shelves import RUNS
from mien.core.jobs.queue import worker_lock
from mien.core.jobs.status import Job, State, Status, all_jobs

MAX_DEATHS = 3
REPORT_SECONDS = 0.5


def main() -> None:
    served = True
    # Looking again after the lock is free catches a job that came just as the queue ran dry.
    while served and any(job.status().active for job in all_jobs()):
        with worker_lock().acquire(timeout=1):
            waiting = {job: status for job in all_jobs() if (status := job.status()).active}
            for job in waiting:
                execute(job)
            served = any(job.status() != status for job, status in waiting.items())


def execute(job: Job) -> None:
    status = job.status()
    if not status.active:
        return
    status.deaths += status.state is State.RUNNING
    try:
        if status.deaths >= MAX_DEATHS:
            raise MienError(
                "Its process keeps being killed, most likely for want of memory. Try a smaller preset or data set."
            )
        status.state = _advance(job, status)
    except Exception as error:
        traceback.print_exc()
        status.state, status.message = State.FAILED, in_plain_words(error)
    if job.shelf.has(job.name):
        job.report(status)
    else:  # deleted while it ran, perhaps because someone withdrew
        shutil.rmtree(job.folder, ignore_errors=True)


def in_plain_words(error: Exception) -> str:
    if isinstance(error, MienError):
        return str(error)
    text = " ".join(str(error).split())
    if isinstance(error, MemoryError) or "out of memory" in text.lower() or "allocate memory" in text:
        return (
            "It ran out of memory. Close other programs and resume it, or try a smaller preset or data set."
        )
    if getattr(error, "errno", None) == errno.ENOSPC or "No space left" in text:
        return "The disk is full. Free some space and resume it; it goes on from its last checkpoint."
    return f"It stopped with an error ({type(error).__name__}: {text[:300]})."


def _advance(job: Job, status: Status) -> State:
    from mien.train import quality
    from mien.train.devices import choose_device, device_name

    status.why_device = choose_device(status.wanted_device)
    quality._network.cache_clear()  # it lies on the last job's device
    status.state, status.device, status.seconds_left = State.RUNNING, device_name(), None
    job.report(status)
    for leftover in job.folder.rglob(".*.part"):
        leftover.unlink()
    reported = 0.0
    marks: list[tuple[float, float]] = []
    for _ in _steps(job, status):
        if job.cancel_flag.exists() or not job.shelf.has(job.name):
            status.message = "Resume it to go on from what it last saved."
            return State.CANCELLED
        now = time.monotonic()
        if not marks or status.done != marks[-1][1]:
            marks = [*marks[:2], (now, status.done)]
        # The pace is taken from the second mark on, since the first step includes setting up.
        # A study's steps differ too much in length for a pace, so it counts them.
        if (
            job.shelf is RUNS
            and len(marks) == 3
            and marks[2][0] - marks[1][0] > 2
            and status.done > marks[1][1]
        ):
            status.seconds_left = (
                (marks[2][0] - marks[1][0]) * (1 - status.done) / (status.done - marks[1][1])
            )
        if now - reported > REPORT_SECONDS:
            with suppress(PermissionError):  # Windows replaces no file that a page is just reading
                job.report(status)
            reported = now
    status.done = 1
    return State.FINISHED


def _steps(job: Job, status: Status) -> Iterator[None]:
    from mien.train.jobs.run import train_run
    from mien.train.study.study import run_study_job

    return train_run(job, status) if job.shelf is RUNS else run_study_job(job, status)


if __name__ == "__main__":
    with suppress(Timeout):  # another worker serves this workspace
        main()
