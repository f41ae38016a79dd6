import csv
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mien.core.base.errors import MienError
from mien.core.base.models import ASSETS
from mien.core.datasets import store
from mien.core.datasets.manifest import read_manifest

FILES = ["img/a.jpg", "img/Zoë.png", "other/c.jpg", "img/c.jpg"]
CLEAN = "file,person,emotion\nimg/a.jpg,NA,happy\nimg/Zoë.png,007,sad\n"
EXPECTED = [("img/a.jpg", "NA", "happy", ""), ("img/Zoë.png", "007", "sad", "")]


@pytest.fixture
def read(tmp_path):
    def read(content, name="m.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [
            (e.file, e.person, e.emotion, e.dropped) for e in read_manifest(tmp_path / name, FILES, {})[0]
        ]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        "sep=;\nStudy 4, wave 2;;\n\n" + CLEAN.replace(",", ";") + ";;\n\nExported on Monday\n",
        "Expression, Subject ID ,File Name\nHA, NA ,IMG\\A.JPG\nSadness,007,./img/Zoe\u0308.png\n",
        'file,person,emotion\nC:\\study\\img\\a.jpg,NA,Happiness\nZoë,="007",SA\n',
        CLEAN + CLEAN,
        "Photo,Name,mood\nimg/a.jpg,NA,\uff48\uff41\uff50\uff50\uff59\nimg/Zoë.png,007,sad.\n",
        CLEAN.replace("img/", "study/img/"),
    ],
)
def test_a_manifest_as_people_save_it_reads_like_a_clean_one(read, content):
    assert read(content) == EXPECTED


def test_a_workbook_reads_as_it_shows(read):
    book = openpyxl.Workbook()
    for row in (
        ["Title"],
        [],
        ["File", "Person", "Emotion"],
        ["a.jpg", "NA", "happy"],
        ["Zoë.png", 7, "sad"],
        ["img/c.jpg", None, "sad"],
    ):
        book.active.append(row)
    book.active["B5"].number_format = "000"
    book.active.merge_cells("B5:B6")
    book.create_sheet("Notes").append(["nothing here"])
    book.save(content := io.BytesIO())
    assert read(content.getvalue(), "m.xlsx") == [*EXPECTED, ("img/c.jpg", "007", "sad", "")]


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "no header row"),
        ("file,person,emotion\n", "no rows"),
        (CLEAN + "c.jpg,NA,sad\n", "row 4: 'c.jpg' could be other/c.jpg or img/c.jpg"),
        (CLEAN + "img/c.jpg,7,sad\n", "row 4: is the person '7' the same as '007' in row 3"),
        (CLEAN + "img/a.jpg,NA,sad\n", "row 4: img/a.jpg has other labels in row 2"),
        (CLEAN + "img/c.jpg,Doe, Jane,sad\n", "row 4: it has more cells"),
        (CLEAN.replace(",NA", ',"NA'), "row 2: .* quote"),
    ],
)
def test_an_ambiguous_manifest_names_the_cause(read, content, message):
    with pytest.raises(MienError, match=message):
        read(content)


def test_missing_files_and_labels_drop_only_their_rows(read):
    *good, gone, outside, unlabelled = read(CLEAN + "x.jpg,A,sad\n../../secret.jpg,A,sad\nimg/c.jpg,A,\n")
    assert good == EXPECTED and gone[3] == outside[3] == "the file is missing"
    assert unlabelled[3] == "row 6 gives no emotion"


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text("aZ07é患 ,;'\"-|", min_size=1).filter(lambda name: name == name.strip()), st.sampled_from(",;\t")
)
def test_any_name_of_a_person_stays_as_written(read, person, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(
        [["file", "person", "emotion"], ["a.jpg", person, "sad"]]
    )
    assert read(text.getvalue())[0][1] == person


@pytest.mark.parametrize("start", ["", "study/", "C:/study/"])
def test_a_missing_file_never_takes_another_of_its_name(tmp_path, start):
    (tmp_path / "m.csv").write_text(f"file,person\n{start}p1/happy.jpg,p1\n{start}p9/happy.jpg,p9\n")
    entries, _ = read_manifest(tmp_path / "m.csv", ["happy.jpg", "p1/happy.jpg"], {})
    assert [e.file for e in entries if not e.dropped] == ["p1/happy.jpg"]


@pytest.fixture
def manifest(tmp_path):
    """Writes one for two people's photos, which lie in a sibling folder."""
    photos = [(person, emotion) for person in (1, 2) for emotion in ("happy", "sad")]
    for folder in ("photos", "tables"):
        (tmp_path / folder).mkdir()

    def write(header, row):
        lines = [header]
        for number, (person, emotion) in enumerate(photos):
            source = ASSETS / f"demo/invented-0{person}/{emotion}/1.jpg"
            file = shutil.copy(source, tmp_path / f"photos/{number}.jpg")
            lines.append(row.format(number=number, file=file, person=f"p{person}", emotion=emotion))
        (tmp_path / "tables/m.csv").write_text("\n".join(lines))
        return tmp_path / "tables/m.csv"

    return write


def test_row_numbers_are_no_people_and_photos_may_lie_in_a_sibling_folder(manifest, mien):
    table = manifest("ID,Photo,Name,Emotion", "{number},{file},{person},{emotion}")
    status, printed = mien("data", "import", table, "--preview")
    assert status == 0 and "person from 'Name'" in printed and store.dataset_names() == [store.DEMO]
    assert "4 photos of 2 people in 2 emotions" in mien("data", "import", table)[1]
    assert store.load_dataset("tables").photos[0].file == "photos/0.jpg"


def test_a_zips_manifest_reaches_no_file_outside_it(manifest, mien, tmp_path):
    folder = manifest("file,person,emotion", "{file},{person},{emotion}").parent
    status, printed = mien("data", "import", shutil.make_archive(tmp_path / "set", "zip", folder))
    assert status == 2 and "the file is missing" in printed


@pytest.mark.parametrize(
    "header, doubt, answer",
    [
        ("ID,file,who,emotion", "'ID' differs in every row", ["--person-column", "who"]),
        (
            "subject,file,participant,emotion",
            "'subject' and 'participant' could each be the person",
            ["--person-column", "participant"],
        ),
        ("age,file,person,Gefühl", "Is it 'Gefühl'?", ["--emotion-column", "gefühl"]),
        ("age,Datei,person,emotion", "--file-column", ["--file-column", "Datei"]),
    ],
)
def test_doubtful_columns_are_asked_about(manifest, mien, header, doubt, answer):
    table = manifest(header, "{number},{file},{person},{emotion}")
    for command in (["data", "import"], ["rank"]):
        status, printed = mien(*command, table)
        assert status == 2 and doubt in printed
    assert "4 photos of 2 people in 2 emotions" in mien("data", "import", table, *answer)[1]


def test_stand_ins_are_never_linked_by_a_guessed_column(manifest, mien, tmp_path):
    manifest("subject,file,participant,emotion", "{number},{file},{person},{emotion}").rename(
        tmp_path / "photos/m.csv"
    )
    status, printed = mien("anonymize", tmp_path / "photos", "-o", tmp_path / "out", "--linkable")
    assert status == 2 and "could each be the person" in printed


def test_a_word_processors_apostrophe_or_dash_makes_no_second_person(read):
    rows = read("file,person,emotion\na.jpg,O'Neil-Ray,sad\nZoë,O\u2019Neil\u2013Ray,happy\n")
    assert [row[1] for row in rows] == ["O'Neil-Ray"] * 2


def test_one_of_anything_is_singular(manifest, mien):
    table = manifest("file,person,emotion", "{file},Ada,happy")
    assert "4 photos of 1 person in 1 emotion;" in mien("data", "import", table)[1]


def test_a_name_is_printed_where_the_output_lacks_its_letters(manifest):
    table = manifest("file,person,emotion", "{file},{person}\u60a3,{emotion}")
    command = [Path(sys.executable).with_name("mien"), "data", "import", table, "--preview"]
    assert rb"p1\u60a3: 2" in subprocess.check_output(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
