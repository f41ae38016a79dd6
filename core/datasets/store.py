"""Data sets in the workspace: importing and opening them."""

import io
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from filelock import FileLock

from mien.core.base.edits import FileEdits
from mien.core.base.errors import MienError
from mien.core.base.files import replacing, write_atomically
from mien.core.base.models import ASSETS
from mien.core.base.pools import Progress, quietly
from mien.core.base.shelves import DATASETS, DEMO, is_demo, names_a_dataset
from mien.core.base.workspace import workspace
from mien.core.datasets import archive
from mien.core.datasets.dataset import Dataset, Options, read_dataset
from mien.core.datasets.entries import Entry
from mien.core.datasets.measure import LandmarkCache


def dataset_names() -> list[str]:
    return [*DATASETS.names(), DEMO]


def free_name(name: str) -> str:
    name = name.strip()
    if is_demo(name) or name.endswith("(recorded)"):
        raise MienError(f"The name {name!r} belongs to a built-in set. Choose another.")
    DATASETS.check_free(name)
    return name


def import_dataset(
    source: Path | BinaryIO,
    name: str,
    options: Options,
    progress: Progress = quietly,
    edits: Sequence[FileEdits] = (),
) -> Dataset:
    """The photos are copied, so the set stays whole when its folder moves."""
    name = free_name(name)
    with archive.opened(source) as folder:
        dataset = read_dataset(folder, name, options, progress, caching=False, edits=edits)
        with datasets_lock():
            DATASETS.clear_unfinished()
            with DATASETS.making(name) as place:
                for entry in dataset.photos:
                    with replacing(place / "photos" / entry.digest) as scratch:
                        shutil.copyfile(dataset.path(entry), scratch)
                save_dataset(dataset)
            LandmarkCache().keep(dataset.measurements[[not entry.edits for entry in dataset.photos]])
    return load_dataset(name)


def load_dataset(name: str) -> Dataset:
    if is_demo(name):
        return _demo()
    return _load(name, DATASETS.version(name))


def find_dataset(reference: str, options: Options, progress: Progress = quietly) -> Dataset:
    """An imported set by its name, or any other straight from its folder, zip or manifest."""
    if names_a_dataset(Path(reference)):
        if options != Options():
            raise MienError("An imported set keeps the options of its import. Give its folder to use others.")
        return load_dataset(reference)
    if not Path(reference).exists():
        raise MienError(
            f"{reference} is neither a path nor a data set. There are: {', '.join(dataset_names())}."
        )
    with archive.opened(Path(reference)) as folder:
        return read_dataset(folder, default_name(Path(reference)), options, progress)


def imported(reference: str, progress: Progress = quietly) -> Dataset:
    """Like `find_dataset`, but a folder is imported first, so that what is made from it can be deleted with it."""
    if not Path(reference).exists():
        return find_dataset(reference, Options())
    name = default_name(Path(reference))
    name += " folder" * (name.casefold() == "demo")
    if not DATASETS.has(name):
        return import_dataset(Path(reference), name, Options(), progress)
    dataset = load_dataset(name)
    if find_dataset(reference, dataset.options, progress).photos != dataset.photos:
        raise MienError(
            f"{reference} differs from the imported set {name!r}. Give that name, or import it under another."
        )
    return dataset


def default_name(source: Path) -> str:
    if not source.exists() and source.suffix.lower() != ".zip":  # an uploaded zip has only a name
        raise MienError(f"{source} does not exist.")
    if source.suffix.lower() == ".zip" and not source.is_dir():
        return source.stem
    return (source if source.is_dir() else source.parent).resolve().name


def save_dataset(dataset: Dataset) -> None:
    np.save(content := io.BytesIO(), dataset.measurements)
    write_atomically(DATASETS.folder(dataset.name) / "landmarks.npy", content.getvalue())
    entries = [vars(entry) for entry in dataset.entries]
    DATASETS.write(
        dataset.name, {"layout": dataset.layout, "options": asdict(dataset.options), "entries": entries}
    )


@lru_cache(maxsize=4)
def _load(name: str, version: object) -> Dataset:
    stored, folder = DATASETS.read(name), DATASETS.folder(name)
    try:
        measurements = np.load(folder / "landmarks.npy")
    except OSError, ValueError, EOFError:
        raise MienError(
            f"The landmarks of {name!r} are damaged. Delete the set and import it again."
        ) from None
    row = {digest.decode(): index for index, digest in enumerate(measurements["digest"])}
    entries = [Entry(**entry) for entry in stored["entries"]]
    entries = [e if e.dropped or e.digest in row else replace(e, dropped="partly withdrawn") for e in entries]
    measurements = measurements[[row[entry.digest] for entry in entries if not entry.dropped]]
    options = Options(**stored["options"])
    return Dataset(
        stored["name"], stored["layout"], entries, measurements, folder / "photos", True, options=options
    )


@cache
def _demo() -> Dataset:
    return replace(read_dataset(ASSETS / "demo", DEMO, Options()), synthetic=True)


def datasets_lock() -> FileLock:
    return FileLock(workspace("locks") / "datasets")


def labelled_datasets() -> list[str]:
    """The imported sets that have emotions, or else the demo cohort."""
    return [name for name in DATASETS.names() if all(load_dataset(name).emotions)] or [DEMO]
