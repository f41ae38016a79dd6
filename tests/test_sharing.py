"""Whole data sets, and one stand-in for each person."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.audit import recognizers
from core.datasets import store
from core.datasets.dataset import Options
from core.faces import recognizer
from core.faces.landmarks import find_faces
from core.media.read import read_rgb
from core.models import ASSETS
from tests.footage import head, scene, write_clip

NAMES = ("Ada Byron", "Mary King", "Noor Khan")


@pytest.fixture(autouse=True)
def patients(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MIEN_KEY", "test")
    monkeypatch.setattr(recognizers, "SFACE", type(recognizers.SFACE)("none", "unreachable", ""))
    for number, name in enumerate(NAMES, 1):
        for emotion in ("happy", "neutral"):
            (folder := Path("in", name, emotion)).mkdir(parents=True)
            shutil.copy(ASSETS / f"demo/invented-0{number}/{emotion}/1.jpg", folder / f"{name}.jpg")


def distance_within(groups):
    def embedding(path):
        return recognizer.embed(image := read_rgb(path), find_faces(image)[0].landmarks)

    return np.mean(
        [np.linalg.norm(a - b) for group in groups for a, b in combinations(map(embedding, group), 2)]
    )


def test_a_shared_set_names_nobody_and_imports_again(mien):
    Path("in/Ada Byron/sad").mkdir()
    write_clip(Path("in/Ada Byron/sad/Ada.mp4"), [scene((head(1, "sad"), 60))] * 5)
    assert len(store.import_dataset(Path("in"), "Ward 7", Options()).photos) == 7
    status, printed = mien("anonymize", "Ward 7", "-o", "out")
    assert status == 0 and "ready to share" in printed
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    for word in ("Byron", "King", "Khan", "Ward 7"):
        assert not any(word in str(path) or word.encode() in path.read_bytes() for path in files)
    assert "attacker" in Path("out/audit.txt").read_text() and len(files) == 9

    manifest, private = pd.read_csv("out/manifest.csv"), pd.read_csv("out - private map.csv")
    assert Path("out - private map.csv").stat().st_mode & 0o077 == 0
    assert manifest.equals(private[["file", "person", "emotion"]]) and manifest.person.nunique() == 3
    assert all(
        real.split("/")[1] == emotion
        for real, emotion in zip(private["real file"], private.emotion, strict=True)
    )
    assert {read_rgb(Path("out", file)).shape for file in manifest.file} == {(192, 192, 3)}
    assert store.import_dataset(Path("out"), "again", Options()).layout == "manifest"


@pytest.mark.parametrize(
    "arguments", [["-o", "in"], ["-o", "a.png"], ["-o", "out", "--report", "out/r.json"]]
)
def test_a_set_is_not_written_where_it_could_mix_with_real_names(mien, arguments):
    assert mien("anonymize", "demo", *arguments)[0] == 2 and [path.name for path in Path().iterdir()] == [
        "in"
    ]


@pytest.mark.parametrize("cover", ["face", "portrait"])
def test_linkable_keeps_one_stand_in_for_each_person(mien, cover):
    assert "pseudonymized" in mien("anonymize", "in", "-o", "same", "--cover", cover, "--linkable")[1]
    mien("anonymize", "in", "-o", "apart", "--cover", cover)
    same, apart = (
        distance_within(list(Path(out, name).rglob("*.jpg")) for name in NAMES) for out in ("same", "apart")
    )
    assert same < 0.45 and apart > 0.6


def test_a_later_visit_gets_the_same_portrait(mien):
    mien("anonymize", "in", "-o", "first", "--cover", "portrait", "--linkable")
    shutil.copytree(ASSETS / "demo/invented-01/surprised", "later/Ada Byron/surprised")
    mien("anonymize", "later", "-o", "second", "--cover", "portrait", "--linkable")
    assert distance_within([[*Path("first/Ada Byron").rglob("*.jpg"), *Path("second").rglob("*.jpg")]]) < 0.5


def test_linkable_needs_labels(mien):
    status, printed = mien("anonymize", "in/Ada Byron/happy", "-o", "out", "--linkable")
    assert status == 2 and "who is who" in printed
