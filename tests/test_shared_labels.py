"""Which columns may leave with a shared set."""

import pytest

from mien.core.base.errors import MienError
from mien.core.datasets.entries import Entry
from mien.core.workflows.shared_labels import KeptLabels

COLUMNS = {
    "valence": lambda person, visit: f"{(person * 37 + visit * 71) % 100 / 50 - 1:.2f}",
    "pain": lambda person, visit: "NA" if person == 2 else str((person * 17 + visit * 41) % 100),
    "visit": lambda person, visit: ("before", "after")[visit],
    "group": lambda person, visit: "AB"[person % 2],
    "site": lambda person, visit: "north" if person < 3 else "south",
    "name": lambda person, visit: f"Patient {person}",
    "born": lambda person, visit: f"198{person}-03-01",
    "record": lambda person, visit: str(person + 1),
    "accession": lambda person, visit: str(40_000 + person + 900 * visit),
    "seen": lambda person, visit: f"2024-0{visit + 1}-1{person}",
    "age": lambda person, visit: str(30 + 7 * person + visit),
    "note": lambda person, visit: "the mayor" * (person == 4),
}


def photos(visits=2):
    return [
        Entry(f"{p}-{v}", str(p), "sad", {name: x for name, value in COLUMNS.items() if (x := value(p, v))})
        for p in range(6)
        for v in range(visits)
    ]


@pytest.mark.parametrize("visits", [1, 2])
@pytest.mark.parametrize("name", ["name", "born", "record", "accession", "seen", "age", "note"])
def test_a_column_that_singles_people_out_is_refused(name, visits):
    with pytest.raises(MienError, match=f"Keeping '{name}' would single people out"):
        KeptLabels(photos(visits), ["valence", "group", name])


def test_harmless_columns_can_single_people_out_together():
    KeptLabels(photos(), ["site", "visit", "valence", "pain"])
    with pytest.raises(MienError, match="'group', 'site' together"):
        KeptLabels(photos(), ["group", "site", "valence"])


def test_a_value_that_withheld_files_made_rare_is_left_empty():
    table, notes = KeptLabels(photos(1), ["group", "valence"]).of(["0-0", "1-0", "2-0", "3-0", "4-0"])
    assert list(table.group) == ["A", "", "A", "", "A"] and "empty for 2 files" in notes[-1]
    assert list(table.valence) == [-1, -0.26, 0.48, -0.78, -0.04]
