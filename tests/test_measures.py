"""The CSV beside each output."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mien.core.base.models import ASSETS
from mien.core.evaluation.audit.folders import audit_folders
from mien.core.faces.landmarks import find_faces
from mien.core.faces.measures import BLENDSHAPES, MEASURES, measures_of
from mien.core.pipeline import measures_file
from tests.footage import head, scene, write_clip
from tests.test_audit import DLIB

MOODS = ["neutral"] * 7 + ["happy"] * 3


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_clips_readings_are_changes_from_each_persons_rest(mien):
    write_clip(Path("a.mp4"), [scene((head(1, mood), 10), (head(2, "happy"), 170)) for mood in MOODS])
    assert mien("anonymize", "a.mp4", "-o", "out", "--measures")[0] == 0
    table = pd.read_csv("out/a.mp4.csv")
    assert (
        list(table) == list(measures_file.COLUMNS) and len(table) == 20 and set(table.action) == {"redrawn"}
    )
    moving, still = (table[side].set_index("frame") for side in (table.x < 160, table.x > 160))
    assert moving.person.nunique() == 1 and moving.seconds[9] == 0.3
    assert moving.mouthSmileLeft[2] == pytest.approx(0, abs=0.05) and moving.mouthSmileLeft[9] > 0.2
    assert still[list(BLENDSHAPES)].abs().max().max() < 0.1  # though this one smiles throughout
    mien("anonymize", "a.mp4", "-o", "out", "--measures", "--cover", "portrait")
    assert sorted(path.name for path in Path("out").glob("*.csv")) == ["a_1.mp4.csv", "a_2.mp4.csv"]
    one = pd.read_csv("out/a_1.mp4.csv")
    assert one.person.nunique() == 1 and one.x.isna().all()


def test_a_lone_photo_gives_no_blendshapes(mien, group):
    Image.fromarray(group).save("a.png")
    assert "to show their rest" in mien("anonymize", "a.png", "-o", "out", "--measures")[1]
    table = pd.read_csv("out/a.png.csv")
    assert len(table) == 6 and table.yaw.notna().all() and table[list(BLENDSHAPES)].isna().all().all()


def test_what_was_unseen_has_no_reading(face):
    row = measures_file.row(0, 0, 1, "redrawn", ["mouth"], None, find_faces(face)[0], np.zeros(len(MEASURES)))
    cells = dict(zip(measures_file.COLUMNS, row, strict=True))
    assert cells["unseen"] == "mouth" and cells["jawOpen"] is None and cells["eyeBlinkLeft"] is not None


@pytest.mark.slow
def test_the_audit_attacks_the_files_and_raw_readings_lose(mien):
    for person in sorted((ASSETS / "demo").iterdir())[:4]:
        for photo in person.glob("*/1.jpg"):
            (folder := Path("in", person.name, photo.parent.name)).mkdir(parents=True)
            shutil.copy(photo, folder)
    mien("anonymize", "in", "-o", "out", "--measures", "--linkable")
    assert pd.read_csv("out/invented-01/happy/1.jpg.csv").mouthSmileLeft[0] > 0.2

    def named():
        audit = audit_folders(Path("in"), Path("out"), DLIB)
        assert "By the measures files" in audit.summary()
        return audit.attacks_on_measures["informed"].rank_1[0]

    as_written = named()
    for path in Path("out").rglob("*.csv"):  # as if each file still held its person's rest
        neutral = Path("in", path.parts[1], "neutral/1.jpg")
        rest = measures_of(find_faces(np.array(Image.open(neutral)))[0].mesh)
        table = pd.read_csv(path)
        table[list(MEASURES)] += 10 * rest
        table.to_csv(path)
    assert named() > as_written + 30
