"""Runs of Mien 0.1.0 hold a face model that it no longer draws with. They are trained again from their recipe and data."""

import sys
from pathlib import Path

from safetensors import safe_open

from mien.core.base.files import write_atomically
from mien.core.base.shelves import RUNS
from mien.core.jobs import queue
from mien.core.jobs.runs import model_of
from mien.core.jobs.status import Job
from mien.core.synthesis.face_model import is_current

_KEPT = "0.1.0"  # the folder in a run that keeps all that it had
_OLD_LAYER = "generator.mapping.weight"


def is_outdated(name: str) -> bool:
    faces, checkpoint = (RUNS.folder(name) / part for part in ("model/faces.npz", "checkpoint.safetensors"))
    if faces.exists():
        return not is_current(faces)
    if not checkpoint.exists():
        return False
    with safe_open(checkpoint, "numpy") as stored:
        return _OLD_LAYER in stored.keys()  # noqa: SIM118


def set_aside(job: Job) -> None:
    """Its history is copied first and its model goes last, so that an interruption loses nothing."""
    kept = job.folder / _KEPT
    if not (kept / "status.json").exists():
        write_atomically(kept / "status.json", (job.folder / "status.json").read_bytes())
    for part in ("samples", "checkpoint.safetensors", "model"):
        if (job.folder / part).exists():
            (job.folder / part).rename(kept / part)


def current_model_of(name: str) -> Path:
    """It waits for the run to be trained again where that is needed."""
    if is_outdated(name) and model_of(name):
        print(
            f"The run {name!r} is from Mien 0.1.0, so it is trained again, once. `mien jobs list` shows how far it is.",
            file=sys.stderr,
        )
        queue.enqueue(job := Job(RUNS, name))
        queue.wait(job)
    return model_of(name)
