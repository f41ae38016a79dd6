"""Deleting a data set or a person, with all that came from them, and saying what stays."""

from dataclasses import replace

from mien.core.base.errors import MienError
from mien.core.base.shelves import DATASETS, DERIVED, Shelf
from mien.core.datasets import archive
from mien.core.datasets.dataset import CONFLICT, DUPLICATE, SAME_PICTURE
from mien.core.datasets.entries import Entry
from mien.core.datasets.measure import LandmarkCache
from mien.core.datasets.store import datasets_lock, load_dataset, save_dataset
from mien.core.jobs.tasks import stop_readers
from mien.core.pipeline.records import Records


def derived_from(name: str) -> list[tuple[Shelf, str]]:
    return [
        (shelf, item)
        for shelf in DERIVED
        for item in shelf.names()
        if name.casefold() in map(str.casefold, shelf.read(item).get("datasets", []))
    ]


def delete_dataset(name: str) -> None:
    with datasets_lock():
        _forget(name, entries_of(name, None))
        DATASETS.delete(name)


def withdraw_person(name: str, person: str) -> None:
    """Delete one person's photos and landmarks, and every result that they had a part in."""
    with datasets_lock():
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
        save_dataset(rest)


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
    stop_readers(name)
    for shelf, item in derived_from(name):
        shelf.delete(item)
    Records().forget(entry.digest for entry in entries)
    # Nothing says whose faces these hold, so all of them go.
    LandmarkCache().clear()
    DATASETS.clear_unfinished()
    archive.clear_abandoned()


def what_goes(name: str, person: str | None) -> str:
    entries_of(name, person)
    whose = f"the data set '{name}'" if person is None else f"the person '{person}' in '{name}'"
    also = "".join(f", the {shelf.noun} '{item}'" for shelf, item in derived_from(name))
    return f"the photos and landmarks of {whose}{also}"


def what_stays(name: str, person: str | None) -> str:
    """Names whatever else in the workspace holds one of the same pictures."""
    marks = {entry.digest for entry in entries_of(name, person)} - {""}
    pixels = _pixels(name)
    marks |= {pixels[digest] for digest in marks if digest in pixels}
    places = []
    for other in DATASETS.names():
        pixels, same_set = _pixels(other), DATASETS.folder(other) == DATASETS.folder(name)
        people = {
            entry.person
            for entry in entries_of(other, None)
            if marks & {entry.digest, pixels.get(entry.digest)}
            and not (same_set and (entry.dropped or person in (None, entry.person)))
        }
        if people:
            under = f" (as {', '.join(map(repr, sorted(people)))})" if person and any(people) else ""
            places.append(f"'{other}'{under}")
    copies = f" The same photos stay in {', '.join(places)}: delete them there too." if places else ""
    damaged = [str(file.parent) for shelf in (DATASETS, *DERIVED) for file in shelf.damaged()]
    unknown = f" These are damaged, and may hold the same people: {', '.join(damaged)}. Delete them by hand."
    return f"Your own files stay.{copies}{unknown * bool(damaged)}"


def _pixels(name: str) -> dict[str, str]:
    """The digests of a set's pixels by those of its files."""
    try:
        measurements = load_dataset(name).measurements
    except MienError:
        return {}
    return dict(zip(measurements["digest"].astype(str), measurements["pixels"].astype(str), strict=True))
