"""Whole data sets, and one stand-in for each person."""

import io
import shutil
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mien.core.base.models import ASSETS
from mien.core.datasets import store
from mien.core.datasets.dataset import Options
from mien.core.evaluation.audit import recognizers
from mien.core.evaluation.audit.folders import audit_pairs
from mien.core.faces import recognizer
from mien.core.faces.landmarks import find_faces
from mien.core.media.read import read_media, read_rgb
from mien.core.pipeline.batch import run_batch
from tests.footage import head, read_clip, record, scene, write_clip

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


@pytest.fixture
def independent(monkeypatch):
    """The audit is dlib's, passed off as that of a recogniser that steered nothing."""

    def passed_off(*arguments):
        audit = audit_pairs(*arguments)
        return replace(audit, recognizer=replace(audit.recognizer, steered=False))

    monkeypatch.setattr("mien.core.workflows.sharing.audit_pairs", passed_off)


def share(mien, *options, out="out"):
    if "Ward 7" not in store.dataset_names():
        store.import_dataset(Path("in"), "Ward 7", Options())
    return mien("anonymize", "Ward 7", "-o", out, *options)


def distance_within(groups):
    def embedding(path):
        return recognizer.embed(image := read_rgb(path), find_faces(image)[0].landmarks)

    return np.mean(
        [np.linalg.norm(a - b) for group in groups for a, b in combinations(map(embedding, group), 2)]
    )


def test_a_shared_set_names_nobody_and_imports_again(mien, independent, home):
    Path("in/Ada Byron/sad").mkdir()
    write_clip(Path("in/Ada Byron/sad/Ada.mp4"), [scene((head(1, "sad"), 60))] * 5)
    assert len(store.import_dataset(Path("in"), "Ward 7", Options()).photos) == 7
    status, printed = mien("anonymize", "Ward 7", "-o", "out")
    assert status == 0 and "ready to share" in printed
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    for word in ("Byron", "King", "Khan", "Ward 7"):
        assert not any(word in str(path) or word.encode() in path.read_bytes() for path in files)
    assert "attacker" in Path("out/audit.txt").read_text() and len(files) == 9

    assert not any(path.is_file() for path in home.glob("records/**/*"))

    manifest, private = pd.read_csv("out/manifest.csv"), pd.read_csv("out - private map.csv")
    assert Path("out - private map.csv").stat().st_mode & 0o077 == 0
    assert manifest.equals(private[["file", "person", "emotion"]]) and manifest.person.nunique() == 3
    assert all(
        real.split("/")[1] == emotion
        for real, emotion in zip(private["real file"], private.emotion, strict=True)
    )
    assert {read_rgb(Path("out", file)).shape for file in manifest.file} == {(384, 384, 3)}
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
    # In place, every stand-in of one person has their jaw, hair and light.
    assert same < 0.45 and apart > (0.6 if cover == "portrait" else same + 0.15)


def test_a_later_visit_gets_the_same_portrait(mien):
    mien("anonymize", "in", "-o", "first", "--cover", "portrait", "--linkable")
    shutil.copytree(ASSETS / "demo/invented-01/surprised", "later/Ada Byron/surprised")
    mien("anonymize", "later", "-o", "second", "--cover", "portrait", "--linkable")
    assert distance_within([[*Path("first/Ada Byron").rglob("*.jpg"), *Path("second").rglob("*.jpg")]]) < 0.5


def test_linkable_needs_labels(mien):
    status, printed = mien("anonymize", "in/Ada Byron/happy", "-o", "out", "--linkable")
    assert status == 2 and "who is who" in printed


def test_linkable_takes_the_layout_where_it_is_in_doubt(mien):
    shutil.copytree("in/Ada Byron", "later/Ada Byron")
    command = ["anonymize", "later", "-o", "out", "--linkable"]
    assert mien(*command)[0] == 2 and mien(*command, "--layout", "person/emotion/photo")[0] == 0


def test_an_unknown_label_leaves_only_when_confirmed(mien, independent, monkeypatch):
    Path("in/Ada Byron/happy").rename("in/Ada Byron/Ada in pain")
    for options in ([], ["--confirm-label", "pain"]):
        status, printed = share(mien, *options)
        assert status == 2 and "'ada in pain'" in printed and not Path("out").exists()
    share(mien, "--confirm-label", "Ada in pain")
    assert "ada in pain" in Path("out/manifest.csv").read_text()

    for answer in "ny":
        monkeypatch.setattr("sys.stdin", type("Terminal", (io.StringIO,), {"isatty": lambda _: True})(answer))
        assert "'ada in pain'" in share(mien, out=answer)[1]
    assert not Path("n").exists() and Path("y").exists()


def write_visit(name, alone, joined):
    """So many frames of the patient alone, then so many with a nearer clinician."""
    first = scene((head(1, "sad"), 10), size_wh=(480, 280))
    second = first.copy()
    second[:264, 230:446] = cv2.resize(head(5), (216, 264))
    Path("in/Ada Byron/sad").mkdir(exist_ok=True)
    write_clip(Path("in/Ada Byron/sad", name), [first] * alone + [second] * joined)


def test_the_labelled_person_is_followed_past_a_glimpse_of_another(mien, independent):
    write_visit("visit.mp4", 16, 3)
    share(mien)
    [clip] = Path("out/faces").glob("*.mp4")
    frames, _ = read_clip(clip)
    assert len(frames) == 19 and all(frame.std() > 10 for frame in frames)


def test_a_clip_that_someone_joins_is_not_published_under_the_patients_label(mien, independent):
    write_visit("late.mp4", 12, 9)
    write_visit("early.mp4", 2, 6)
    status, printed = share(mien)
    assert status == 1 and "late.mp4: it seems to show more than one person" in printed
    assert "early.mp4: the clip shows several people" in mien("data", "show", "Ward 7")[1]
    assert "sad" not in Path("out/manifest.csv").read_text() and not list(Path("out").rglob("*.mp4"))
    assert mien("anonymize", "in", "-o", "linked", "--linkable")[0] == 1 and not list(
        Path("linked").rglob("*.mp4")
    )


def test_a_set_that_only_the_steering_recogniser_saw_is_not_verified(mien):
    status, printed = share(mien, "--cover", "face")
    assert status == 3 and "ready to share" not in printed and "written but not verified" in printed
    assert "Hair, body and place are real" in printed
    assert "Not verified" in Path("out/audit.txt").read_text()


def spoil_first_output(monkeypatch, picture):
    def spoiled(jobs, *arguments, **options):
        outcomes = list(run_batch(jobs, *arguments, **options))
        picture(jobs[0]).save(outcomes[0].outputs[0])
        return outcomes

    monkeypatch.setattr("mien.core.workflows.sharing.run_batch", spoiled)


def test_a_set_with_a_leak_is_not_written(mien, independent, monkeypatch):
    spoil_first_output(monkeypatch, lambda job: Image.open(job.source))
    status, printed = share(mien, "--cover", "face")
    assert status == 1 and printed.count("the audit matched it") == 1 and "ready to share" not in printed
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_a_file_that_the_audit_cannot_check_is_left_out(mien, independent, monkeypatch):
    spoil_first_output(monkeypatch, lambda job: Image.new("RGB", (192, 192)))
    status, printed = share(mien)
    assert status == 1 and printed.count("the audit could not check it") == 1
    assert len(list(Path("out/faces").iterdir())) == len(pd.read_csv("out/manifest.csv")) == 5


@pytest.mark.parametrize("linkable", [False, True])
def test_one_key_links_two_sets_only_when_asked(mien, independent, linkable):
    for out in ("one", "two"):
        assert (
            "does not mean that a stand-in resembles" in share(mien, *["--linkable"] * linkable, out=out)[1]
        ) == linkable
    one, two = (pd.read_csv(f"{out}/manifest.csv") for out in ("one", "two"))
    assert len(set(one.person) & set(two.person)) == 3 * linkable
    assert len(set(one.file) & set(two.file)) == 6 * linkable


def test_labels_are_named_when_left_out_and_kept_on_request(mien, independent):
    files = sorted(path.relative_to("in") for path in Path("in").rglob("*.jpg"))
    valence = dict(zip(map(str, files), [0.81, -0.2, 0.64, -0.05, 0.9, -0.33], strict=True))
    rows = [(f, f.parts[0], f.parts[1], valence[str(f)], f"MRN-{f.stem[0]}") for f in files]
    pd.DataFrame(rows, columns=["file", "person", "emotion", "Valence", "record"]).to_csv(
        "in/manifest.csv", index=False
    )
    for name, why in [("record", "single people out"), ("valance", "no label 'valance'")]:
        status, printed = share(mien, "--keep-label", name)
        assert status == 2 and why in printed and not Path("out").exists()
    assert mien("anonymize", "in", "-o", "out", "--keep-label", "valence")[0] == 2

    status, printed = share(mien, "--keep-label", "Valence")
    assert status == 0 and "Labels left out: 'record'." in printed
    manifest, private = pd.read_csv("out/manifest.csv"), pd.read_csv("out - private map.csv")
    assert list(manifest) == ["file", "person", "emotion", "valence"]
    assert dict(zip(private["real file"], manifest.valence, strict=True)) == valence


def test_a_set_shares_recordings_as_mp4_and_animations_as_they_are(mien, independent):
    frames = [scene((head(1, "sad"), 60 + i)) for i in range(4)]
    Path("in/Ada Byron/sad").mkdir()
    record(Path("in/Ada Byron/sad/1.wmv"), frames, "asf", "wmv2")
    first, *rest = map(Image.fromarray, frames[::-1])
    first.save("in/Ada Byron/sad/2.webp", save_all=True, append_images=rest, duration=40)
    assert share(mien)[0] == 0
    clips = pd.read_csv("out/manifest.csv").query("emotion == 'sad'").file
    assert {Path(file).suffix: read_media(Path("out", file)).frame_count for file in clips} == {
        ".mp4": 4,
        ".webp": 4,
    }
