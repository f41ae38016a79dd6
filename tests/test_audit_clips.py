from itertools import product
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from mien.core.base.choices import Verdict
from mien.core.base.pools import quietly
from mien.core.evaluation.audit.folders import audit_folders
from mien.core.evaluation.audit.originals import read_original
from tests.footage import head, read_clip, scene, write_clip
from tests.test_audit import DLIB


@pytest.fixture
def through(mien, tmp_path, monkeypatch):
    """Anonymizes in/a.mp4 into out/."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MIEN_KEY", "test")

    def run(frames, *options):
        Path("in").mkdir()
        mien("anonymize", write_clip(Path("in/a.mp4"), frames), "-o", "out", *options)

    return run


def test_each_persons_portrait_clip_is_read(through):
    through([scene((head(1), 10), (head(2), 170))] * 6, "--cover", "portrait")
    assert len(audit_folders(Path("in"), Path("out"), DLIB).face_table()) == 12


def test_the_audit_finds_the_one_frame_that_leaks(through):
    through(frames := [scene((head(), 60))] * 6)
    after, _ = read_clip("out/a.mp4")
    write_clip(Path("leaky.mp4"), [*after[:4], frames[4], after[5]])
    table = audit_folders(Path("in/a.mp4"), Path("leaky.mp4"), DLIB).face_table()
    assert len(table) == 6 and table.seconds[table.similarity > 0.7].tolist() == [0.133]


def test_portraits_are_paired_by_track_and_not_by_whom_they_resemble(tmp_path):
    (tmp_path / "in").mkdir(), (tmp_path / "out").mkdir()
    moods = ["happy", "surprised"] * 3
    both = [scene((head(1, mood), 10), (head(2, "neutral"), 170)) for mood in moods]
    write_clip(tmp_path / "in/a.mp4", both)
    # It moves as the first person does, and looks like the second.
    write_clip(tmp_path / "out/a_1.mp4", [head(2, mood) for mood in moods])
    table = audit_folders(tmp_path / "in", tmp_path / "out", DLIB).face_table()
    assert table.expression.mean() > 75 and (table.highest - table.similarity).mean() > 0.1


def test_one_clear_frame_in_a_clip_of_another_name_is_found(through):
    through([scene((head(), 60))] * 3)
    write_clip(Path("out/other.mp4"), [scene()] * 5 + [scene((head(), 150))[::-1]] + [scene()])
    [line] = audit_folders(Path("in"), Path("out"), DLIB).match_lines()
    assert line.startswith("other.mp4 at 0.17 s shows a face of a.mp4")


def test_a_long_clip_keeps_few_embeddings(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [scene((head(), 60))] * 20)
    original = read_original(clip, DLIB, False, quietly)
    assert len(original.shots) == 20 and len(original.views) <= 3


def test_a_second_video_stream_is_unchecked(through):
    through(frames := [scene((head(), 60))] * 2)
    with av.open("out/two.mkv", "w") as container:
        streams = [container.add_stream("mpeg4", 25, width=320, height=240) for _ in range(2)]
        for stream, pixels in zip(streams, (scene(), frames[0]), strict=True):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")) + stream.encode())
    audit = audit_folders(Path("in"), Path("out"), DLIB)
    assert audit.verdict is Verdict.FAILED and "second video" in audit.unchecked["two.mkv"]


def test_a_face_in_a_clips_alpha_is_found(through):
    through(frames := [scene((head(), 60))] * 2)
    with av.open("out/alpha.mov", "w") as container:
        stream = container.add_stream("png", 25, width=320, height=240, pix_fmt="rgba")
        picture = av.VideoFrame.from_ndarray(np.dstack([scene(), frames[0][..., 1]]), "rgba")
        container.mux(stream.encode(picture) + stream.encode())
    [line] = audit_folders(Path("in"), Path("out"), DLIB).match_lines()
    assert line.startswith("alpha.mov")


def test_clips_of_different_lengths_are_unchecked(through):
    through([scene((head(), 60))] * 6)
    write_clip(Path("out/a.mp4"), [scene()])
    assert "can't be paired" in audit_folders(Path("in"), Path("out"), DLIB).unchecked["a.mp4"]


def test_each_measure_has_its_own_agreement(tmp_path):
    def audited(copied):
        for name, moods in (("a.mp4", ["happy", "neutral"] * 3), ("b.mp4", copied * 3)):
            write_clip(tmp_path / name, [scene((head(1, mood), 60)) for mood in moods])
        audit = audit_folders(tmp_path / "a.mp4", tmp_path / "b.mp4", DLIB)
        return audit.agreement_table().set_index("measure"), audit.summary()

    same, _ = audited(["happy", "neutral"])
    assert same.correlation.min() > 0.95 and same.offset.abs().max() < 0.02
    assert audited(["neutral", "happy"])[0].correlation.mouthSmileLeft < -0.9
    smiling, summary = audited(["happy", "happy"])
    assert smiling.offset.mouthSmileLeft > 0.1 and "furthest off is mouth" in summary


@pytest.mark.slow
@pytest.mark.parametrize("movement_kept", [True, False])
def test_people_are_named_by_their_movement_where_the_copies_keep_it(tmp_path, movement_kept):
    def moving(person, habit, start):
        """Habit 1 sways the head, 2 smiles now and then, and 3 gapes."""
        for frame in range(start, start + 6):
            mood = ("neutral", "happy", "surprised")[(habit - 1) * (frame % 2)]
            turn = cv2.getRotationMatrix2D((72, 88), 12 * np.sin(frame) * (habit == 1), 1)
            yield scene(
                (cv2.warpAffine(head(person, mood), turn, (144, 176), borderMode=cv2.BORDER_REPLICATE), 60)
            )

    for person, take in product((1, 2, 3), (0, 1)):
        for root, shown, habit in (("in", person, person), ("out", 7, person if movement_kept else 2 + take)):
            (folder := tmp_path / root / f"p{person}/neutral").mkdir(parents=True, exist_ok=True)
            write_clip(folder / f"{take}.mp4", list(moving(shown, habit, take)))
    audit = audit_folders(tmp_path / "in", tmp_path / "out", DLIB)
    named = audit.attacks_on_movement["informed"].rank_1[0]
    assert "By movement in the clips" in audit.summary() and (named > 80 if movement_kept else named < 50)
