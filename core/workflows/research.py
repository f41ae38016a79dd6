"""Ranking a set's landmarks, and running a study."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from mien.core.analysis import results
from mien.core.analysis.landmark_sets import LandmarkSet, save_landmark_set
from mien.core.analysis.ranking import THESIS_TOP
from mien.core.analysis.tables import score_table
from mien.core.base.arrays import Rgb
from mien.core.base.choices import Device, ReferenceFrame, chosen
from mien.core.base.errors import JobError, MienError, own_errors
from mien.core.base.files import AnyPath
from mien.core.base.pools import Progress, check_cluster_address, quietly
from mien.core.datasets.dataset import Options
from mien.core.datasets.store import find_dataset, imported, labelled_datasets
from mien.core.jobs import queue
from mien.core.jobs.status import Job, State, Status


@own_errors()
def rank(
    dataset: AnyPath,
    *,
    frame: str = "aligned",
    top: int = THESIS_TOP,
    save: str | None = None,
    record: AnyPath | None = None,
    all_views: bool = False,
    keep_duplicates: bool = False,
    progress: Progress = quietly,
) -> pd.DataFrame:
    """Score the 68 landmarks of an imported set, a folder, a zip or a manifest, as `mien rank` does.

    The table has a row for each landmark. `save` names a landmark set of the `top` best.
    """
    faces = find_dataset(os.fspath(dataset), Options(all_views, keep_duplicates), progress)
    analysis = results.Computed(faces, chosen(ReferenceFrame, frame))
    if save is not None:
        save_landmark_set(save, LandmarkSet.ranked(analysis.ranking.top(top), analysis.ranking, faces.name))
    if record:
        results.record(faces, Path(record))
    table = score_table(analysis)
    table.attrs["description"] = f"{faces.name}: {faces.summary()}."
    return table


@own_errors()
def study(
    datasets: AnyPath | Sequence[AnyPath] = (),
    *,
    out: AnyPath | None = None,
    quick: bool = False,
    compare: Mapping[str, AnyPath | Callable[[Rgb], Rgb | None]] | None = None,
    recognizer: AnyPath | None = None,
    cluster: str | None = None,
    device: str = "auto",
    progress: Progress = quietly,
    wait: Callable[[Job], Status] = queue.wait,
) -> pd.DataFrame:
    """Judge every method on these sets, as `mien study` does, and give the table of its results.csv.

    The study is a job that outlives this call; calling again resumes it. `out` gets the tables and the report.
    `compare` names other tools: each a folder of its outputs, or a function from an RGB array to its output.
    `recognizer` is an ONNX face recogniser, with which the attackers try as well.
    """
    from mien.core.evaluation.study.report import save_report
    from mien.core.evaluation.study.results import create_study, load_study

    wanted = chosen(Device, device)
    if cluster:
        check_cluster_address(cluster)
        if wanted is not Device.AUTO:
            raise MienError("Each worker of a cluster chooses its own device. Leave out --device.")
    names = [datasets] if isinstance(datasets, (str, os.PathLike)) else datasets or labelled_datasets()
    sets = [imported(os.fspath(name), progress) for name in names]
    job = create_study(sets, quick, cluster, compare, Path(recognizer) if recognizer else None)
    if out:
        Path(out).mkdir(parents=True, exist_ok=True)  # before the work, which takes long
    queue.enqueue(job, wanted)
    if (status := wait(job)).state is not State.FINISHED:
        raise JobError(status.summary())
    finished = load_study(job.name)
    if out:
        save_report(finished, Path(out))
    table = finished.table.copy()
    table.attrs["study"] = finished.name
    return table
