"""Faces through time."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from mien.core.faces import limbs, recognizer, windows
from mien.core.faces.detect import detect
from mien.core.faces.landmarks import find_faces
from mien.core.faces.lookalikes import is_hand, is_print
from mien.core.media.clips import Clip
from mien.core.pipeline.tracking import placing, sightings
from mien.core.pipeline.tracking.steadying import smoothed
from mien.core.synthesis.canvas import GROUND
from tests.footage import head, read_clip, scene, write_clip


@pytest.fixture
def through(mien, tmp_path, monkeypatch):
    """The output's frames, and the report of the file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MIEN_KEY", "test")

    def run(frames, *options):
        write_clip(Path("a.mp4"), frames)
        mien("anonymize", "a.mp4", "-o", "out", "--report", "r.json", *options)
        [report] = json.loads(Path("r.json").read_text())["files"]
        return [read_clip(path)[0] for path in report["outputs"]], report

    return run


def embedding(frame):
    return recognizer.embed(frame, find_faces(frame)[0].landmarks)


def test_a_person_keeps_one_stand_in_and_their_expression_through_cuts(through):
    frames = [scene((head(1, "neutral"), 40))] * 5 + [scene((head(2), 40))] * 5 + [255 - scene()] * 46
    frames += [scene((head(1, "surprised"), 150))] * 5
    [after], report = through(frames)
    first, other, again = (embedding(after[i]) for i in (2, 7, 59))
    assert len(report["faces"]) == 2 and np.linalg.norm(first - again) < 0.5 < np.linalg.norm(first - other)
    assert np.linalg.norm(first - embedding(frames[2])) > 0.55 < np.linalg.norm(other - embedding(frames[7]))
    shut, opened = (np.ptp(find_faces(after[i])[0].landmarks[[62, 66], 1]) for i in (2, 59))
    assert opened > shut + 3


@pytest.mark.parametrize("missed", [range(8), range(8, 22), range(20, 30)])
def test_frames_in_which_the_detector_fails_are_filled(through, monkeypatch, missed):
    frames = [scene((head(), 40 + 2 * i)) for i in range(30)]
    detect_in_frame = sightings.detect_in_frame

    def blind(frame, *others):
        detected = detect_in_frame(frame, *others)
        return replace(detected, sightings=[]) if frame.index in missed else detected

    monkeypatch.setattr(sightings, "detect_in_frame", blind)
    [after], report = through(frames)
    for index in missed:
        left, top, right, bottom = detect(frames[index])[0].box_xyxy.astype(int)
        assert np.abs(after[index][top:bottom, left:right].astype(int) - GROUND).mean() < 3
    [moment] = report["review"]
    assert [round(moment[end] * 29.97) for end in ("start", "end")] == [missed[0], missed[-1]]


def test_no_part_of_an_entering_face_shows(through):
    frames = [scene((head(), left)) for left in range(-130, 30, 5)]
    [after], _ = through(frames)
    for old, new, left in zip(frames, after, range(-130, 30, 5), strict=True):
        inside = np.s_[92:140, max(0, left + 52) : max(0, left + 92)]
        assert old[inside].size < 500 or np.abs(old[inside].astype(int) - new[inside]).mean() > 5


@pytest.mark.parametrize("options, status", [([], 1), (["--keep-faceless"], 0)])
def test_a_stretch_with_nobody_is_grey_and_listed_unless_it_is_asked_for(mien, tmp_path, options, status):
    frames = [scene((head(), 60))] * 6 + [255 - scene()] * 10
    for _ in ("written", "skipped"):
        code, printed = mien(
            "anonymize", write_clip(tmp_path / "a.mp4", frames), "-o", tmp_path / "b.mp4", *options
        )
        assert code == status and (
            "0:00.20 to 0:00.50: no face was found, so the picture is plain grey" in printed
        ) == bool(status)
    expected = GROUND if status else frames[13]
    assert np.abs(read_clip(tmp_path / "b.mp4")[0][13].astype(int) - expected).max() < 20


@pytest.mark.parametrize("change", [lambda head, i: head * 0.8**i, lambda head, i: np.rot90(head[:144])])
def test_a_second_face_that_dims_or_lies_sideways_is_covered_in_every_frame(through, change):
    frames = [scene((head(1), 10)) for _ in range(16)]
    for i, frame in enumerate(frames):
        second = change(head(2), i)
        frame[30 : 30 + len(second), 170:314] = second
    [after], _ = through(frames, "--method", "grey")
    assert all(np.abs(frame[95:120, 235:260].astype(int) - GROUND).max() < 12 for frame in after)


def test_a_clip_with_no_face_is_withheld(through):
    outputs, report = through([scene()] * 3)
    assert not outputs and report["status"] == "withheld"
    assert through([scene()] * 3, "--keep-faceless")[1]["review"][0]["why"].startswith("no face")


def test_each_person_gets_a_portrait_clip(through):
    frames = [scene((head(1), 10), (head(2), 170))] * 6
    portraits, report = through(frames, "--cover", "portrait")
    assert report["outputs"] == ["out/a_1.mp4", "out/a_2.mp4"]
    assert [(len(clip), clip[0].shape) for clip in portraits] == [(6, (384, 384, 3))] * 2


def test_smoothing_calms_noise_and_keeps_a_blink():
    times, rng = np.arange(-6, 7) / 30, np.random.default_rng(0)
    order = np.argsort(np.abs(times))
    noise = rng.normal(0, 0.1, (13, 500))
    assert smoothed(noise[order], times[order], 0.3).std() < 0.05
    blink = noise - 3 * (times == 0)[:, None]
    assert smoothed(blink[order], times[order], 0.3).mean() == pytest.approx(-3, abs=0.05)


def test_a_face_that_can_be_read_only_now_and_then_does_not_flicker(through, monkeypatch):
    monkeypatch.setattr(
        sightings, "why_unreadable", lambda face: None if face.detection.centre[0] > 140 else "too small"
    )
    _, report = through([scene((head(), 60 if i % 10 else 80)) for i in range(25)])
    assert [face["frames"] for face in report["faces"]] == [{"filled": 25}]


def test_a_plain_head_does_not_flicker_with_a_grey_box(through, monkeypatch):
    monkeypatch.setattr(sightings, "why_unreadable", lambda _: "too small")
    monkeypatch.setattr(placing, "shows_pose", lambda face: face.centre[0] > 140)
    [after], _ = through([scene((head(), 60 if i % 5 else 80)) for i in range(19)] + [scene((head(), 60))])
    assert all(np.abs(frame[100:130, 125:155].astype(int) - GROUND).max() < 12 for frame in after)


def detected(frames, settings, folder, start=0):
    clip = Clip(write_clip(folder / "a.mp4", frames))
    return [frame.sightings for frame in sightings.detected_frames(clip, start, settings.anonymizer)]


@pytest.mark.parametrize(
    "size, gain, turns", [(1, 1, 0), (0.25, 1, 0), (0.4, 0.05, 0), (0.4, 1, 2), (3, 1, 1)]
)
@pytest.mark.parametrize("shown", [[2], [6], [3, 4, 5]])
def test_a_face_that_shows_for_a_moment_of_a_still_picture_is_found(
    settings, tmp_path, size, gain, turns, shown
):
    frames = [scene((head(1), 40), size_wh=(1280, 720)) for _ in range(7)]
    glimpse = np.rot90(
        cv2.resize(head(2), None, fx=size, fy=size, interpolation=cv2.INTER_AREA) * gain, turns
    )
    place = np.s_[170 : 170 + len(glimpse), 650 : 650 + glimpse.shape[1]]
    for frame in frames:
        frame[place] = glimpse.mean((0, 1))
    for index in shown:
        frames[index][place] = glimpse
    assert list(map(len, detected(frames, settings, tmp_path))) == [1 + (i in shown) for i in range(7)]


def test_a_still_ground_gets_no_leeway_however_rough_it_is():
    ground = np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8)
    shifted = np.roll(ground, 1, 1)
    assert windows.new_between(ground, shifted, ground).mean() > 0.95
    assert not windows.new_between(ground, shifted, np.roll(ground, 2, 1))[:, 2:-2].any()


def test_a_still_face_is_embedded_only_in_whole_frames_unless_another_takes_its_place(
    settings, tmp_path, monkeypatch
):
    embedded, embed = [], recognizer.embed
    monkeypatch.setattr(recognizer, "embed", lambda *face: embedded.append(1) or embed(*face))
    frames = [scene((head(2 if i == 6 else 1), 40)) for i in range(9)]
    seen = [face.embedding for [face] in detected(frames, settings, tmp_path)]
    assert [np.linalg.norm(one - seen[0]) > 0.45 for one in seen] == [i == 6 for i in range(9)]
    assert len(embedded) == 4


def test_a_clip_taken_up_anywhere_shows_the_same_faces(settings, tmp_path):
    frames = [scene((head(), 40 + i)) for i in range(11)]
    whole, later = (detected(frames, settings, tmp_path, start) for start in (0, 6))
    assert all(np.array_equal(a.face.mesh, b.face.mesh) for [a], [b] in zip(whole[6:], later, strict=True))


@pytest.mark.parametrize("stirred, expected", [(False, [0, 15]), (True, [0, 5, 8, 23])])
def test_hands_are_sought_when_something_comes_before_the_face(through, monkeypatch, stirred, expected):
    frames, searches = [scene((head(), 60)) for _ in range(25)], []
    frames[5][130:170, 100:160] //= 1 + stirred
    monkeypatch.setattr(limbs, "hands_of", lambda *given: searches.append(given[-1]) or [])
    through(frames)
    assert np.flatnonzero(searches).tolist() == expected


def signing(real, name, frames):
    return [frame.rgb() for frame in Clip(real / f"data/video/asl_{name}.mkv").frames()][frames]


@pytest.mark.slow
def test_signers_in_one_room_are_told_apart_across_cuts_and_a_shirt_is_nobody(through, real):
    parts = [("brother", np.s_[-12:]), ("eat", np.s_[:]), ("help", np.s_[:12]), ("milk", np.s_[:8])]
    _, report = through([frame for part in parts for frame in signing(real, *part)])
    assert sorted(face["frames"]["redrawn"] for face in report["faces"]) == [8, 24, 47]
    assert all(list(face["frames"]) == ["redrawn"] for face in report["faces"])
    assert all("printed on a shirt" in span["why"] for span in report["review"])


def test_hands_are_told_from_a_face_beside_them(real):
    [image] = signing(real, "book", np.s_[41:42])
    face = detect(image)[0]
    on_hands, aside = (replace(face, box_xyxy=face.box_xyxy + [x, 62] * 2) for x in (-4, 90))
    assert is_hand(image, on_hands, face) and not is_hand(image, aside, face)


def test_a_face_and_the_hands_under_it_are_no_second_face(real):
    resting, raised = (signing(real, "book", np.s_[i : i + 1])[0] for i in (0, 43))
    face = max(detect(raised), key=lambda face: face.score)
    both = replace(face, box_xyxy=np.array([244.0, 123, 356, 235]))
    assert is_hand(raised, both, face) and not is_hand(resting, both, detect(resting)[0])


def test_a_hand_at_the_mouth_is_no_second_face(real):
    [image] = signing(real, "eat", np.s_[23:24])
    face = max(detect(image), key=lambda face: face.score)
    on_hand, beside = (replace(face, box_xyxy=np.array([282.0, 161, 325, 210]) + [x, 0] * 2) for x in (0, 30))
    assert is_hand(image, on_hand, face) and not is_hand(image, beside, face)


def test_a_face_in_front_of_a_chest_is_no_print(real):
    [image] = signing(real, "again", np.s_[:1])
    wearer = max(detect(image), key=lambda face: face.score)
    skull = replace(wearer, box_xyxy=np.array([250.0, 195, 400, 345]))
    assert is_print(image, skull, wearer)
    image[182:358, 253:397] = head(2)
    assert not is_print(image, skull, wearer)
