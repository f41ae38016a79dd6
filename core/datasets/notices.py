"""What a deletion takes from the workspace, and what it leaves."""

from core.datasets.store import derived_from, entries_of, load_dataset
from core.errors import MienError
from core.shelves import DATASETS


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
    return f"Your own files stay.{copies}"


def _pixels(name: str) -> dict[str, str]:
    """The digests of a set's pixels by those of its files."""
    try:
        measurements = load_dataset(name).measurements
    except MienError:
        return {}
    return dict(zip(measurements["digest"].astype(str), measurements["pixels"].astype(str), strict=True))
