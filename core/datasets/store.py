"""Data sets in the workspace: importing, opening, and deleting with all that came from them."""

import io
import shutil
from dataclasses import asdict, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from filelock import FileLock

from core.anonymize.records import Records
from core.datasets import archive
from core.datasets.dataset import CONFLICT, DUPLICATE, SAME_PICTURE, Dataset, Options, read_dataset
from core.datasets.entries import Entry
from core.datasets.measure import LandmarkCache
from core.errors import MienError
from core.files import replacing, write_atomically
from core.models import ASSETS
from core.pools import Progress, quietly
from core.shelves import DATASETS, DEMO, DERIVED, Shelf, is_demo, names_a_dataset
from core.workspace import workspace


def dataset_names() -> list[str]:
    return [*DATASETS.names(), DEMO]


def import_dataset(
    source: Path | BinaryIO, name: str, options: Options, progress: Progress = quietly
) -> Dataset:
    """The photos are copied, so the set stays whole when its folder moves."""
    name = name.strip()
    if is_demo(name) or name.endswith("(recorded)"):
        raise MienError(f"The name {name!r} belongs to a built-in set. Choose another.")
    DATASETS.check_free(name)
    with archive.opened(source) as folder:
        dataset = read_dataset(folder, name, options, progress, caching=False)
        with _lock():
            DATASETS.clear_unfinished()
            with DATASETS.making(name) as place:
                for entry in dataset.photos:
                    with replacing(place / "photos" / entry.digest) as scratch:
                        shutil.copyfile(dataset.path(entry), scratch)
                _save(dataset)
            LandmarkCache().keep(dataset.measurements)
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


def derived_from(name: str) -> list[tuple[Shelf, str]]:
    return [
        (shelf, item)
        for shelf in DERIVED
        for item in shelf.names()
        if name.casefold() in map(str.casefold, shelf.read(item).get("datasets", []))
    ]


def delete_dataset(name: str) -> None:
    with _lock():
        _forget(name, entries_of(name, None))
        DATASETS.delete(name)


def withdraw_person(name: str, person: str) -> None:
    """Delete one person's photos and landmarks, and every result that they had a part in."""
    with _lock():
        theirs, dataset = entries_of(name, person), load_dataset(name)
        if set(dataset.people) == {person}:
            raise MienError(f"{person!r} is the last person in {name!r}. Delete the data set.")
        # A dropped file without a person, such as an ID photo, may be theirs.
        gone = theirs + [entry for entry in dataset.entries if entry.dropped and not entry.person]
        _forget(name, gone)
        rest = replace(
            dataset,
            entries=_without(dataset.entries, gone),
            measurements=dataset.measurements[dataset.people != person],
        )
        # The list of photos goes last, so a withdrawal that is cut short shows and can be repeated.
        for digest in {entry.digest for entry in theirs} - {"", *(entry.digest for entry in rest.photos)}:
            (dataset.root / digest).unlink(missing_ok=True)
        _save(rest)


def entries_of(name: str, person: str | None) -> list[Entry]:
    """Read without the landmarks, so that a damaged set can be deleted."""
    entries = [Entry(**e) for e in DATASETS.read(name)["entries"] if person in (None, e["person"])]
    if not entries:
        raise MienError(f"The data set {name!r} has no person {person!r}.")
    return entries


def _without(entries: list[Entry], gone: list[Entry]) -> list[Entry]:
    """Copies of what goes, filed under others, keep neither its name nor their digest."""
    files, digests = {entry.file for entry in gone}, {entry.digest for entry in gone}
    reasons = {
        f"{start} {file}": f"{start} a withdrawn photo"
        for start in (DUPLICATE, f"{CONFLICT} {SAME_PICTURE}")
        for file in files
    }
    return [
        replace(e, dropped=reasons.get(e.dropped, e.dropped), digest="")
        if e.dropped and (e.dropped in reasons or e.digest in digests)
        else e
        for e in entries
        if e.file not in files
    ]


def _forget(name: str, entries: list[Entry]) -> None:
    for shelf, item in derived_from(name):
        shelf.delete(item)
    Records().forget(entry.digest for entry in entries)
    # Nothing says whose faces these hold, so all of them go.
    LandmarkCache().clear()
    DATASETS.clear_unfinished()
    archive.clear_abandoned()


def _save(dataset: Dataset) -> None:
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
    except (OSError, ValueError, EOFError):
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


def _lock() -> FileLock:
    return FileLock(workspace("locks") / "datasets")


def labelled_datasets() -> list[str]:
    """The imported sets that have emotions, or else the demo cohort."""
    return [name for name in DATASETS.names() if all(load_dataset(name).emotions)] or [DEMO]
