"""A table of files and labels, as a spreadsheet saves it."""

import csv
import datetime
import io
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from mien.core.base.errors import MienError
from mien.core.datasets.columns import ROLES, Chosen, Columns, find_columns, is_header
from mien.core.datasets.entries import Entry, emotion_name
from mien.core.datasets.typed_paths import finder

SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_BYTES = 50 * 2**20
MISSING = "the file is missing"
_NO_LABEL = ("n/a", "na", "-", "?", "nan", "null")
_AS_TYPED = str.maketrans("\u2018\u2019\u2010\u2013\u2014", "''---")  # undoes a word processor's corrections
Rows = list[list[str]]


class NotAManifest(MienError):
    pass


def read_manifest(
    path: Path, files: list[str], chosen: Chosen, confined: bool = False
) -> tuple[list[Entry], Columns]:
    """`files` are all the files of the manifest's folder. If `confined`, a row can name only one of those."""
    rows = read_table(path, chosen)
    header = _header_row(rows, chosen)
    assert header is not None
    body = [row for row in rows[header + 1 :] if row != rows[header] and sum(map(bool, row)) > 1]
    columns = find_columns(rows[header], body, chosen)
    place = columns.places["file"]
    find = finder(files, [row[place] for row in body if any(row[place : place + 1])], path.parent, confined)
    attributes = {name: index for name, index in columns.attributes.items() if name not in ROLES}
    people: dict[str, tuple[str, int]] = {}
    entries: dict[str, tuple[Entry, int]] = {}
    for number, row in enumerate(rows[header + 1 :], header + 2):
        cells = {
            name: row[index] if index < len(row) else ""
            for name, index in (attributes | columns.places).items()
        }
        if not any(row) or row == rows[header]:
            continue
        try:
            if any(row[len(rows[header]) :]):
                raise MienError(
                    "it has more cells than the header; put quotes around a value with a separator"
                )
            entry = _entry(cells, find, people, number)
            if entry is None:
                continue
            first, first_number = entries.setdefault(entry.file, (entry, number))
            if (first.person, first.emotion) != (entry.person, entry.emotion):
                raise MienError(f"{entry.file} has other labels in row {first_number}")
        except MienError as error:
            raise MienError(f"{path.name}, row {number}: {error}.") from None
    if not entries:
        raise MienError(f"{path.name} has a header but no rows.")
    return [entry for entry, _ in entries.values()], columns


def read_table(path: Path, chosen: Chosen) -> Rows:
    """The cells, as text, of the one sheet or the one separator that shows a `file` column."""
    if path.stat().st_size > MAX_BYTES:
        raise MienError(f"{path.name} is larger than the limit of {MAX_BYTES >> 20} MiB for a manifest.")
    workbook = path.suffix.lower() == ".xlsx"
    tables = [
        rows
        for rows in (_sheets(path) if workbook else _splits(path))
        if _header_row(rows, chosen) is not None
    ]
    if not tables:
        raise NotAManifest(
            f"{path.name} has no header row with a column {chosen.get('file', 'file')!r} beside the labels. "
            "Name the column of files (--file-column)."
        )
    if workbook and len(tables) > 1:
        raise MienError(f"{path.name} has {len(tables)} sheets that list files. Keep one.")
    return tables[0]


def _splits(path: Path) -> list[Rows]:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    try:
        return [
            [
                list(map(_clean, row))
                for row in csv.reader(
                    io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
                )
            ]
            for separator in ",;\t|"
            if separator in text
        ]
    except csv.Error as error:
        raise MienError(f"{path.name} can't be read as a table ({error}). Is a quote left open?") from None


def _sheets(path: Path) -> list[Rows]:
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(path, data_only=True)
    except Exception as error:  # zip, XML and openpyxl's own errors share no narrower class
        raise MienError(f"{path.name} is not an intact xlsx workbook ({error}).") from None
    sheets = []
    for sheet in (sheet for sheet in workbook if sheet.sheet_state == "visible"):
        rows = [[_shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()]
        for area in sheet.merged_cells.ranges:  # one person's name beside all their rows
            for row in rows[area.min_row : area.max_row]:
                row[area.min_col - 1] = rows[area.min_row - 1][area.min_col - 1]
        sheets.append(rows)
    return sheets


def _shown(value: object, number_format: str) -> str:
    """A cell as the spreadsheet shows it: the number 7 in the format 000 is the person 007."""
    if isinstance(value, (int, float)) and value == int(value):
        return str(int(value)).zfill(number_format.count("0") if re.fullmatch("0+", number_format) else 1)
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    return "" if value is None else _clean(str(value))


def _clean(cell: str) -> str:
    cell = (
        unicodedata.normalize("NFC", cell)
        .replace("\ufeff", "")
        .replace("\u200b", "")
        .strip()
        .replace("\xa0", " ")
    )
    return cell[2:-1] if re.fullmatch(r'=".*"', cell) else cell  # how exports protect leading zeros


def _header_row(rows: Rows, chosen: Chosen) -> int | None:
    return next((index for index, row in enumerate(rows[:200]) if is_header(row, chosen)), None)


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).translate(_AS_TYPED).casefold().split())


def _entry(
    cells: dict[str, str], find: Callable[[str], str | None], people: dict[str, tuple[str, int]], number: int
) -> Entry | None:
    file, person, emotion = cells.pop("file"), cells.pop("person", None), cells.pop("emotion", None)
    if any("\n" in cell for cell in (file, person or "", emotion or "")):
        raise MienError("a cell runs over several lines, perhaps since a quote is left open")
    if not (file or person or emotion):
        return None
    if not file:
        raise MienError("it has labels but no file")
    found = find(file)
    if not found and not person and not emotion and "." not in file[-5:-1]:
        return None  # a note under the table
    if person:
        # A spreadsheet drops leading zeros, so 7 and 007 may be one person or two.
        spelling, first = people.setdefault(_folded(person).lstrip("0"), (person, number))
        if _folded(spelling) != _folded(person):
            raise MienError(
                f"is the person {person!r} the same as {spelling!r} in row {first}? Spell them alike or apart"
            )
        person = spelling
    dropped = "" if found else MISSING
    if person == "" or (emotion is not None and emotion.casefold() in ("", *_NO_LABEL)):
        dropped, emotion = dropped or f"row {number} gives no {'person' if person == '' else 'emotion'}", ""
    return Entry(
        found or file,
        person or "",
        emotion_name(emotion or ""),
        {k: v for k, v in cells.items() if v},
        dropped,
    )
