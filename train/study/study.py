"""Running a study. Each finished cell is kept, so a stopped study resumes."""

import hashlib
import json
import os
import platform
import subprocess
import time
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Any

from filelock import FileLock

from core import VERSION
from core.datasets.dataset import Dataset
from core.datasets.store import load_dataset
from core.files import write_atomically
from core.jobs.status import Job, Status
from core.media.previews import jpeg
from core.models import ASSETS, DEFAULT_MODEL
from core.study.cells import Cell, cells_of
from core.study.results import FORMAT, faces_path
from core.synthesis.painter import load_painter
from core.workspace import workspace
from train.devices import device_name
from train.quality import why_no_lpips
from train.study.measure import Bench


def run_study_job(job: Job, status: Status) -> Iterator[None]:
    """Keeps `status` current, and yields whenever it is safe to stop."""
    about = job.shelf.read(job.name)
    datasets, quick = {name: load_dataset(name) for name in about["datasets"]}, about["quick"]
    cells, commit = cells_of(list(datasets), quick), _commit()
    results: list[dict[str, Any]] = []
    costs = [3.0 if cell.selection and not quick else 1.0 for cell in cells]
    with FileLock(workspace("locks") / job.folder.name):
        for _, group in groupby(cells, lambda cell: (cell.dataset, cell.protocol)):
            bench = None
            for cell in group:
                path = job.folder / f"cells/{_fingerprint(cell, datasets, quick)}.json"
                if not path.exists():
                    status.message = f"{cell.dataset}, {cell.protocol} protocol: {cell.title}."
                    status.done = sum(costs[: len(results)]) / sum(costs)
                    yield
                    started = time.monotonic()
                    bench = bench or Bench(cell, datasets, quick)
                    figures, strip = yield from bench.measure(cell)
                    write_atomically(faces_path(job.name, cell), jpeg(strip))
                    write_atomically(
                        path,
                        json.dumps(
                            asdict(cell) | figures | {"seconds": round(time.monotonic() - started, 1)}
                        ).encode(),
                    )
                    status.deaths = 0
                results.append(json.loads(path.read_bytes()))
        study = {
            "format": FORMAT,
            "mien": VERSION,
            "commit": commit,
            "command": ["mien", "study", *datasets, "-o", "DIR", *["--quick"] * quick],
            "hardware": f"{device_name()}, {platform.machine()}, {os.cpu_count()} cores",
            "quick": quick,
            "synthetic": [name for name, dataset in datasets.items() if dataset.synthetic],
            "why_no_lpips": why_no_lpips() if any(cell["lpips"] is None for cell in results) else "",
            "cells": results,
        }
        write_atomically(job.folder / "results.json", json.dumps(study).encode())
    status.message = ""


def _fingerprint(cell: Cell, datasets: dict[str, Dataset], quick: bool) -> str:
    photos = [
        (e.digest, e.person, e.emotion)
        for name in (cell.dataset, cell.source)
        if name
        for e in datasets[name].photos
    ]
    parts = (cell, photos, quick, VERSION, load_painter(DEFAULT_MODEL).fingerprint, bool(why_no_lpips()))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def _commit() -> str | None:
    """Of a checkout. An installed Mien has only its version."""
    if not (ASSETS.parent / ".git").exists():
        return None
    return subprocess.run(
        ["git", "rev-parse", "--short", "HEAD"], cwd=ASSETS, capture_output=True, text=True
    ).stdout.strip()
