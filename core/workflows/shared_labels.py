"""Which of a set's further labels may leave with its copy."""

from collections.abc import Collection, Sequence

import pandas as pd

from mien.core.base.errors import MienError
from mien.core.datasets.entries import Entry

MIN_PEOPLE = 3  # who share each value
RATING_LIMIT = 100
SHORT_SCALE_LIMIT = 10
MIN_SHARE_WITHIN_PEOPLE = 0.1  # of a rating's variance; an age or a weight has far less
_NO_VALUE = ("", "n/a", "na", "-", "?", "nan", "null")


def label_names(photos: Sequence[Entry]) -> list[str]:
    """The columns beside file, person and emotion."""
    return list(dict.fromkeys(name for entry in photos for name in entry.attributes))


class KeptLabels:
    """Raises MienError if one of the columns `wanted`, or several together, single somebody out."""

    def __init__(self, photos: Sequence[Entry], wanted: Collection[str]) -> None:
        known = label_names(photos)
        names = list(dict.fromkeys(name.strip().casefold() for name in wanted))
        if unknown := [name for name in names if name not in known]:
            raise MienError(
                f"The set has no label {_listed(unknown)} to keep. Its further labels: {_listed(known) or 'none'}."
            )
        self.left_out = [name for name in known if name not in names]
        files = [entry.file for entry in photos]
        self._people = pd.Series([entry.person or entry.file for entry in photos], files)
        self._table = pd.DataFrame(
            {name: _values([entry.attributes.get(name, "") for entry in photos]) for name in names},
            files,
            dtype=object,
        )
        self._traits = [name for name in names if not _is_rating(self._table[name], self._people)]
        for columns in (*([name] for name in self._traits), self._traits):
            if rare := self._rare(files, columns):
                raise MienError(
                    f"Keeping {_listed(columns)}{' together' * (len(columns) > 1)} would single people out: "
                    f"fewer than {MIN_PEOPLE} people share what {rare[0]} has there. Keep less, or put "
                    "the values in wider classes and import again."
                )

    def of(self, files: list[str]) -> tuple[pd.DataFrame, list[str]]:
        """A row for each of these files, and what to tell the user. With files withheld, a value may have become rare."""
        table, rare = self._table.loc[files].copy(), self._rare(files, self._traits)
        table.loc[rare, self._traits] = ""
        notes = [f"Labels left out: {_listed(self.left_out)}. --keep-label keeps one."] * bool(self.left_out)
        if rare:
            notes.append(
                f"{_listed(self._traits)}: left empty for {len(rare):,} files, since without the withheld "
                f"ones fewer than {MIN_PEOPLE} people share their values."
            )
        return table.reset_index(drop=True), notes

    def _rare(self, files: list[str], columns: list[str]) -> list[str]:
        """The files whose values in these columns too few people share."""
        if not columns:
            return []
        table = self._table.loc[files, columns].astype(str)
        sharing = self._people[files].groupby([table[name] for name in columns]).transform("nunique")
        return list(table.index[(sharing < MIN_PEOPLE) & (table != "").any(axis=1)])


def _values(cells: list[str]) -> list[str | float]:
    """Numbers where all are, since a text that starts with a minus is written with a quote."""
    cells = ["" if cell.casefold() in _NO_VALUE else cell for cell in cells]
    try:
        numbers = {cell: float(cell.replace(",", ".")) for cell in cells if cell}
    except ValueError:
        return list(cells)
    whole = {cell: int(number) for cell, number in numbers.items() if number.is_integer()}
    written: dict[str, str | float] = {"": "", **numbers, **whole}
    return [written[cell] for cell in cells]


def _is_rating(column: pd.Series, people: pd.Series) -> bool:
    """Whether it is a small number that tells of the picture more than of the person."""
    given = column[column != ""]
    if given.empty or any(isinstance(value, str) for value in given):
        return False
    numbers, people = given.astype(float), people[given.index]
    if people.is_unique:  # with one file each, only the scale tells a rating from an age or a serial number
        serial = numbers.is_unique and (numbers % 1 == 0).all()
        return bool(numbers.abs().max() <= SHORT_SCALE_LIMIT and not serial)
    within = numbers.groupby(people).var()
    return bool(
        numbers.abs().max() <= RATING_LIMIT and within.median() > MIN_SHARE_WITHIN_PEOPLE * numbers.var()
    )


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
