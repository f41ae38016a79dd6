"""Changing chosen attributes in files, or in a data set whose people share residuals in groups."""

from pathlib import Path

from mien.core.base.errors import MienError
from mien.core.base.files import digest_of
from mien.core.base.keys import Key
from mien.core.base.pools import Progress
from mien.core.datasets.dataset import Dataset
from mien.core.methods.alter import Alter
from mien.core.methods.attribute_edits import NOT_ANONYMOUS, Edit
from mien.core.methods.guarantees import SharedResiduals
from mien.core.methods.mmda import MMDA
from mien.core.pipeline.batch import run_batch
from mien.core.pipeline.plan import PlannedFile, plan
from mien.core.pipeline.report import Report
from mien.core.pipeline.settings import Settings
from mien.core.workflows.anonymizing import Notify, collect


def alter_files(
    inputs: list[Path],
    out: Path,
    mmda: MMDA,
    edit: Edit,
    key: Key,
    overwrite: bool,
    progress: Progress,
    notify: Notify,
) -> Report:
    if not (edit.targets or edit.identity):
        raise MienError("Nothing to change. Give --gender, --age, --race, --set or --identity.")
    files = plan(inputs, out)
    if not edit.identity:
        notify(NOT_ANONYMOUS)
    outcomes = run_batch(files, Settings(Alter(mmda, edit), key=key), progress, overwrite=overwrite)
    return collect(Report(), progress(outcomes, len(files), "Altering"), None, notify)


def alter_dataset(
    dataset: Dataset,
    shared: SharedResiduals,
    out: Path,
    key: Key,
    overwrite: bool,
    progress: Progress,
    notify: Notify,
) -> Report:
    planned_files = [
        PlannedFile(dataset.path(entry), out / entry.file, named=True) for entry in dataset.photos
    ]
    originals = {
        entry.digest for entry in dataset.entries
    }  # the planned_files know only the workspace's copies
    for taken in (planned.target for planned in planned_files if planned.target.exists()):
        if taken.is_file() and digest_of(taken) in originals:
            raise MienError(f"{taken} is an input, and Mien never overwrites one. Choose another OUT.")
        if not overwrite:
            raise MienError(
                f"{taken} exists. A set with guarantees is written whole, so give an empty OUT, or --overwrite."
            )
    verified = shared.verify(progress)
    outcomes = (
        outcome
        for alter, rows in shared.by_group()
        for outcome in run_batch(
            [planned_files[row] for row in rows], Settings(alter, key=key), overwrite=overwrite
        )
    )
    return collect(Report(notes=[verified]), progress(outcomes, len(planned_files), "Altering"), None, notify)
