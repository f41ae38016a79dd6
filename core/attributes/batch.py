"""Altering a data set so that groups of its people share a residual."""

from collections.abc import Iterator
from pathlib import Path

from core.anonymize.batch import anonymize_files
from core.anonymize.plan import Job
from core.anonymize.settings import Key, Settings
from core.anonymize.task import FileOutcome
from core.attributes.guarantees import SharedResiduals
from core.datasets.dataset import Dataset
from core.errors import MienError


def alter_dataset(dataset: Dataset, shared: SharedResiduals, out: Path, key: Key) -> Iterator[FileOutcome]:
    jobs = [Job(dataset.path(entry), out / entry.file, named=True) for entry in dataset.photos]
    # An imported set's originals may lie anywhere, so nothing that is already there is replaced.
    if taken := next((job.target for job in jobs if job.target.exists()), None):
        raise MienError(f"{taken} exists. A set with guarantees is written whole, so give an empty OUT.")
    return (
        outcome
        for alter, rows in shared.by_group()
        for outcome in anonymize_files([jobs[row] for row in rows], Settings(alter, key=key))
    )
