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
from core.files import digest_of


def alter_dataset(
    dataset: Dataset, shared: SharedResiduals, out: Path, key: Key, overwrite: bool = False
) -> Iterator[FileOutcome]:
    jobs = [Job(dataset.path(entry), out / entry.file, named=True) for entry in dataset.photos]
    originals = {entry.digest for entry in dataset.entries}  # the jobs know only the workspace's copies
    for taken in (job.target for job in jobs if job.target.exists()):
        if taken.is_file() and digest_of(taken) in originals:
            raise MienError(f"{taken} is an input, and Mien never overwrites one. Choose another OUT.")
        if not overwrite:
            raise MienError(
                f"{taken} exists. A set with guarantees is written whole, so give an empty OUT, or --overwrite."
            )
    return (
        outcome
        for alter, rows in shared.by_group()
        for outcome in anonymize_files(
            [jobs[row] for row in rows], Settings(alter, key=key), overwrite=overwrite
        )
    )
