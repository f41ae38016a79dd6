"""Choosing people and correcting files with --edits."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mien.core.base.files import digest_of
from mien.core.datasets.store import load_dataset
from mien.core.faces.landmarks import find_faces
from mien.core.pipeline.tracking.sightings import Sighting, detect_in_frame
from mien.core.synthesis.canvas import GROUND
from tests.footage import head, read_clip, scene, write_clip

LEFT, RIGHT = {"x": 82, "y": 125}, {"x": 242, "y": 125}
BOTH = scene((head(1), 10), (head(2), 170))


def save_edits(source, *edits):
    files = [{"name": source, "sha256": digest_of(Path(source)), "edits": edits}]
    Path("e.json").write_text(json.dumps({"format": 1, "files": files}))
    return "e.json"


@pytest.fixture
def edited(mien, tmp_path, monkeypatch):
    """The file's entry in the report."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MIEN_KEY", "test")

    def run(frames, *edits, options=()):
        source = "a.mp4" if isinstance(frames, list) else "a.png"
        write_clip(Path(source), frames) if source == "a.mp4" else Image.fromarray(frames).save(source)
        edits_file = save_edits(source, *edits)
        mien(
            "anonymize",
            source,
            "-o",
            "out",
            "--report",
            "r.json",
            "--edits",
            edits_file,
            "--overwrite",
            *options,
        )
        return json.loads(Path("r.json").read_text())["files"][0]

    return run


def change(after, at):
    around = np.s_[at["y"] - 25 : at["y"] + 25, at["x"] - 25 : at["x"] + 25]
    return np.abs(after[around].astype(int) - BOTH[around]).mean()


@pytest.mark.parametrize("do, action", [("leave visible", "left"), ("not a face", "dismissed")])
def test_only_the_named_person_stays_as_they_are(edited, do, action):
    report = edited([BOTH] * 5, {"do": do, "face": RIGHT})
    assert sorted(face["action"] for face in report["faces"]) == [action, "redrawn"]
    assert all(change(frame, RIGHT) < 5 < change(frame, LEFT) for frame in read_clip("out/a.mp4")[0])
    edited(BOTH, {"do": do, "face": LEFT})
    after = np.array(Image.open("out/a.png"))
    assert change(after, LEFT) == 0 and change(after, RIGHT) > 5


def test_nobody_is_left_visible_in_a_scene(edited):
    report = edited([BOTH] * 4, {"do": "leave visible", "face": RIGHT}, options=["--cover", "scene"])
    assert [face["action"] for face in report["faces"]] == ["redrawn"] * 2


def test_the_report_names_each_person_as_an_edit_does(edited):
    people = edited([BOTH] * 4)["faces"]
    for person in people:
        first, _ = edited([BOTH] * 4, {"do": "participant", "face": person["face"]})["faces"]
        assert first["participant"] and first["track"] == person["track"]


def test_tracks_are_split_and_joined(edited):
    report = edited([scene((head(1), 10))] * 12, {"do": "split", "face": LEFT, "start": 0.2})
    assert [face["frames"] for face in report["faces"]] == [{"redrawn": 6}] * 2
    frames = [scene((head(1), 10))] * 5 + [scene((head(2), 170))] * 5
    assert len(edited(frames)["faces"]) == 2
    join = {"do": "join", "face": RIGHT | {"seconds": 0.2}, "other": LEFT}
    report = edited(frames, join, options=["--cover", "portrait"])
    assert report["outputs"] == ["out/a_1.mp4"] and len(read_clip("out/a_1.mp4")[0]) == 10


def test_a_region_is_covered_for_its_span_alone(edited):
    edited([BOTH] * 10, {"do": "cover", "box": [0, 210, 80, 240], "start": 0.1, "end": 0.2})
    grey = [np.abs(frame[216:, :70].astype(int) - GROUND).max() < 20 for frame in read_clip("out/a.mp4")[0]]
    assert np.flatnonzero(grey).tolist() == [3, 4, 5, 6]


@pytest.mark.parametrize(
    "edit, why",
    [
        ({"do": "leave visible", "face": {"x": 160, "y": 5}}, "x 160, y 5, and there is none"),
        ({"do": "leave visible", "face": LEFT | {"seconds": 9}}, "after its end"),
        ({"do": "cover", "box": [400, 0, 500, 50]}, "outside the picture"),
        ({"do": "cover", "box": [0, 0, 50, 50], "start": 9}, "after its end"),
    ],
)
def test_an_edit_that_meets_nothing_fails_the_file(edited, edit, why):
    report = edited([BOTH] * 3, edit)
    assert report["status"] == "failed" and why in report["why"] and not Path("out/a.mp4").exists()


@pytest.mark.parametrize(
    "edit, why",
    [
        ({"do": "hide"}, "edit 1: 'hide' is none of"),
        ({"do": "join", "face": LEFT}, "lacks 'other'"),
        ({"do": "cover", "box": [5, 5, 1, 9]}, "'box' must be"),
        ({"do": "cover", "box": [0, 0, 9, 9], "strat": 1}, "'strat' has no meaning"),
        ({"do": "participant", "face": {"x": "3", "y": 1}}, "'x' must be a number"),
        (7, "needs an object"),
    ],
)
def test_a_wrong_edit_is_named(mien, tmp_path, monkeypatch, edit, why):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(BOTH).save("a.png")
    status, printed = mien("anonymize", "a.png", "-o", "out", "--edits", save_edits("a.png", edit))
    assert status == 2 and why in printed and not Path("out").exists()


def test_edits_follow_a_files_content_and_not_its_name(edited, mien):
    edited(BOTH, {"do": "leave visible", "face": LEFT})
    Path("a.png").rename("b.png")
    assert "1 left" in mien("anonymize", "b.png", "-o", "out", "--edits", "e.json")[1]
    assert "2 redrawn" in mien("anonymize", "b.png", "-o", "out")[1]  # not skipped as done
    Image.fromarray(BOTH[:, ::-1]).save("a.png")
    status, printed = mien("anonymize", "a.png", "-o", "new", "--edits", "e.json")
    assert status == 2 and "fit no input" in printed


@pytest.mark.parametrize("participant, mood", [(LEFT, "surprised"), (RIGHT, "neutral")])
def test_a_clip_of_two_imports_and_is_shared_as_its_participant(
    mien, tmp_path, monkeypatch, participant, mood
):
    monkeypatch.chdir(tmp_path)
    Path("set/ada/happy").mkdir(parents=True)
    write_clip(
        Path("set/ada/happy/1.mp4"), [scene((head(1, "surprised"), 10), (head(2, "neutral"), 170))] * 6
    )
    assert "mark the participant" in mien("data", "import", "set")[1]
    edits = save_edits("set/ada/happy/1.mp4", {"do": "participant", "face": participant})
    assert mien("data", "import", "set", "--name", "two", "--edits", edits)[0] == 0
    assert abs(load_dataset("two").measurements["landmarks"][0, 30, 0] - participant["x"]) < 20
    mien("anonymize", "two", "-o", "shared", "--measures")
    [file] = pd.read_csv("shared/manifest.csv").file
    assert sorted(path.name for path in Path("shared/faces").iterdir()) == [
        Path(file).name,
        f"{Path(file).name}.csv",
    ]
    assert (parting(read_clip(Path("shared", file))[0][3]) > 0.04) == (mood == "surprised")


def parting(image):
    face = find_faces(image)[0]
    return np.ptp(face.landmarks[[62, 66], 1]) / face.detection.size


def test_a_face_that_turns_up_where_a_dismissed_pattern_was_is_replaced(edited, monkeypatch):
    def doubtful_at_first(frame, *others):
        detected = detect_in_frame(frame, *others)
        if frame.index >= 4:
            return detected
        face = detected.sightings[0].face
        pattern = replace(face, detection=replace(face.detection, score=0.5), confidence=0)
        return replace(detected, sightings=[Sighting(pattern, "perhaps no face")])

    monkeypatch.setattr("mien.core.pipeline.tracking.sightings.detect_in_frame", doubtful_at_first)
    edited([scene((head(1), 10))] * 10, {"do": "not a face", "face": LEFT})
    assert change(read_clip("out/a.mp4")[0][7], LEFT) > 5 and "redrawn" in Path("r.json").read_text()
