"""Running a study. Each finished cell is kept, so a stopped study resumes."""

import hashlib
import json
import platform
import subprocess
import threading
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import replace
from functools import cache
from pathlib import Path

from filelock import FileLock

from mien import __version__
from mien.core.base.choices import Preset
from mien.core.base.files import digest_of, write_atomically
from mien.core.base.models import ASSETS
from mien.core.base.pools import CORES, open_pool
from mien.core.base.workspace import workspace
from mien.core.datasets.store import load_dataset
from mien.core.evaluation.study.cells import COMPARED, THESIS_GAN, Cell, Protocol, cells_of
from mien.core.evaluation.study.compared import outputs_in
from mien.core.evaluation.study.own_runs import own_runs
from mien.core.evaluation.study.results import FORMAT, RECOGNIZER_FILE, faces_path
from mien.core.jobs.runs import SHIPPED, usable_runs
from mien.core.jobs.status import Job, Status
from mien.core.synthesis.painter import load_painter
from mien.train.devices import device_name
from mien.train.jobs.run import refit
from mien.train.quality import why_no_lpips
from mien.train.study.measure import CellTask, measure_cell

_POLL_SECONDS = 0.3


def run_study_job(job: Job, status: Status) -> Iterator[None]:
    """Keeps `status` current, and yields whenever it is safe to stop."""
    about, commit = job.shelf.read(job.name), _commit()
    datasets, quick = {name: load_dataset(name) for name in about["datasets"]}, about["quick"]
    for name in usable_runs():
        yield from refit(name)
    runs = own_runs(list(datasets))
    recognizer = (job.folder / RECOGNIZER_FILE).read_bytes() if about.get("recognizer") else None
    tasks = [
        CellTask(cell, datasets, quick, recognizer, runs.get(cell))
        for cell in (*cells_of(list(datasets), quick), *runs)
    ]
    tasks += [
        CellTask(Cell(name, Protocol.STRICT, COMPARED, tool), datasets, quick, recognizer, outputs=outputs)
        for tool, folder in about.get("compare", {}).items()
        for name, dataset in datasets.items()
        if (outputs := outputs_in(Path(folder), dataset))
    ]
    tasks.sort(
        key=lambda task: (task.cell.protocol, list(datasets).index(task.cell.dataset))
    )  # those that share judges
    paths = {job.folder / f"cells/{_fingerprint(task)}.json": task for task in tasks}
    with FileLock(workspace("locks") / job.folder.name):
        if not all(path.exists() for path in paths):
            yield from _measure_missing(job, status, paths, about["cluster"])
        results = [json.loads(path.read_bytes()) for path in paths]
        here = f"{device_name()}, {platform.machine()}, cores: {CORES}"
        study = {
            "format": FORMAT,
            "mien": __version__,
            "commit": commit,
            "command": ["mien", "study", *datasets, "-o", "DIR", *["--quick"] * quick]
            + [f"--compare={tool}=FOLDER" for tool in about.get("compare", {})]
            + [f"--recognizer={about.get('recognizer')}"] * bool(recognizer),
            "hardware": "a Dask cluster" if about["cluster"] else here,
            "quick": quick,
            "face_alone": True,  # attackers other than the context's saw nothing else
            "synthetic": [name for name, dataset in datasets.items() if dataset.synthetic],
            "why_no_lpips": why_no_lpips() if any(cell["lpips"] is None for cell in results) else "",
            "cells": results,
        }
        write_atomically(job.folder / "results.json", json.dumps(study).encode())
    status.message = ""


def _measure_missing(
    job: Job, status: Status, tasks: dict[Path, CellTask], cluster: str | None
) -> Iterator[None]:
    costs = {path: 3.0 if task.own else 1.0 for path, task in tasks.items()}
    status.device, stop = "the cluster" if cluster else status.device, threading.Event()
    with open_pool(cluster, threads=1) as pool:  # one cell keeps all of a machine's cores busy
        try:
            pending = {
                pool.submit(measure_cell, task if cluster else replace(task, stop=stop)): path
                for path, task in tasks.items()
                if not path.exists()
            }
            while pending:
                cell = tasks[next(iter(pending.values()))].cell
                status.message = f"Step {len(tasks) - len(pending) + 1} of {len(tasks)}: {cell.dataset}, {cell.protocol} protocol, {cell.title}."
                status.done = 1 - sum(costs[path] for path in pending.values()) / sum(costs.values())
                yield
                done = wait(pending, _POLL_SECONDS, FIRST_COMPLETED).done
                # A failure comes last, so that the cells which finished beside it are kept.
                for future in sorted(done, key=lambda future: future.exception() is not None):
                    path, (figures, faces) = pending.pop(future), future.result()
                    write_atomically(faces_path(job.name, tasks[path].cell), faces)
                    write_atomically(path, json.dumps(figures).encode())
                    status.deaths = 0
        finally:
            stop.set()


def _fingerprint(task: CellTask) -> str:
    photos = [(e.digest, e.person, e.emotion) for dataset in task.datasets.values() for e in dataset.photos]
    start = SHIPPED[Preset.THESIS_NARROW] if task.cell.method == THESIS_GAN else None
    model = task.own.folder if task.own else start
    parts = (
        task.cell,
        photos,
        task.quick,
        model and digest_of(model / "generator.onnx"),
        hashlib.sha256(task.recognizer or b"").hexdigest(),
        sorted((row, digest_of(path)) for row, path in (task.outputs or {}).items()),
        _code_digest(),
        load_painter().fingerprint,
        bool(why_no_lpips()),
    )
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


@cache
def _code_digest() -> str:
    """A cell that other code measured is measured again."""
    sources = sorted(path for part in ("core", "train") for path in (ASSETS.parent / part).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _commit() -> str | None:
    """Of a checkout. An installed Mien has only its version."""
    if not (ASSETS.parent / ".git").exists():
        return None
    command = ["git", "rev-parse", "--short", "HEAD"]
    return subprocess.run(command, cwd=ASSETS, capture_output=True, text=True).stdout.strip()
