"""What a clip's file keeps and loses."""

import os
import signal
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from mien.core.faces.landmarks import find_faces
from tests.footage import SECRET, head, read_clip, scene, write_clip

FRAMES = [scene((head(), 60 + 2 * i)) for i in range(9)]
FACE, GROUND = np.s_[85:145, 110:170], np.s_[:, 240:]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def difference(first, second, where):
    return np.abs(first[where].astype(int) - second[where]).mean()


@pytest.mark.parametrize("suffix", [".mp4", ".MOV", ".mkv", ".webm", ".avi"])
@pytest.mark.parametrize("size_wh", [(320, 240), (321, 239)])
def test_frames_times_and_size_are_kept_and_metadata_is_not(mien, suffix, size_wh):
    source = write_clip(Path(f"a{suffix}"), [scene((head(), 60 + 2 * i), size_wh=size_wh) for i in range(9)])
    assert mien("anonymize", source, "-o", "out")[0] == 0
    (before, times), (after, new_times) = read_clip(source), read_clip("out" / source)
    assert new_times == times and after[0].shape == before[0].shape
    for old, new in zip(before, after, strict=True):
        assert difference(old, new, GROUND) < 2.5 and difference(old, new, FACE) > 5
    assert SECRET.encode() in source.read_bytes() and SECRET.encode() not in ("out" / source).read_bytes()


def test_a_title_that_is_not_utf_8_is_no_obstacle(mien):
    source = write_clip(Path("a.avi"), FRAMES[:3])
    source.write_bytes(source.read_bytes().replace(b"Jane", b"J\xe4n\xe9"))
    assert b"J\xe4n" in source.read_bytes() and mien("anonymize", source, "-o", "out")[0] == 0


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_variable_rate_and_a_late_start_are_kept(mien, suffix):
    times = [45_045, 48_048, 49_000, 60_000, 60_999, 150_001, 153_000, 156_000, 159_003]
    source = write_clip(Path(f"a{suffix}"), FRAMES, times, Fraction(1, 90_000))
    assert mien("anonymize", source, "-o", "out")[0] == 0
    assert read_clip("out" / source)[1] == read_clip(source)[1]


@pytest.mark.parametrize(
    "rotation, mirrored", [(90, False), (-90, False), (180, False), (0, True), (90, True)]
)
def test_a_phones_clip_comes_out_as_it_plays(mien, rotation, mirrored):
    stored = [np.rot90(frame[:, ::-1] if mirrored else frame, -rotation // 90) for frame in FRAMES[:3]]
    write_clip(Path("a.mov"), stored, rotation=rotation, mirrored=mirrored)
    assert mien("anonymize", "a.mov", "-o", "b.mov")[0] == 0
    [first, *_], _ = read_clip("b.mov")
    assert difference(first, FRAMES[0], GROUND) < 2.5 and len(find_faces(first)) == 1


def test_a_gif_keeps_its_delays(mien):
    first, *rest = map(Image.fromarray, FRAMES[:4])
    first.save("a.gif", save_all=True, append_images=rest, duration=[40, 300, 70, 500], comment=SECRET)
    assert (
        mien("anonymize", "a.gif", "-o", "b.gif")[0] == 0
        and SECRET.encode() not in Path("b.gif").read_bytes()
    )
    assert [frame.info["duration"] for frame in ImageSequence.Iterator(Image.open("b.gif"))] == [
        40,
        300,
        70,
        500,
    ]
    for old, new in zip(FRAMES, read_clip("b.gif")[0], strict=False):
        assert difference(old, new, GROUND) < 4 < difference(old, new, FACE)
    assert (
        mien("anonymize", "a.gif", "-o", "b.mp4")[0] == 0 and read_clip("b.mp4")[1] == read_clip("a.gif")[1]
    )


def test_sound_is_dropped_with_a_notice_unless_it_is_asked_for(mien):
    def sound(name):
        with av.open(name) as container:
            return [bytes(packet) for packet in container.demux() if packet.stream.type == "audio"]

    write_clip(Path("a.mkv"), FRAMES, sound=True)
    assert "sound was dropped" in mien("anonymize", "a.mkv", "-o", "b.mkv")[1] and not sound("b.mkv")
    assert "sound" not in mien("anonymize", "a.mkv", "-o", "b.mkv", "--keep-audio")[1]
    assert sound("b.mkv") == sound("a.mkv") and SECRET.encode() not in Path("b.mkv").read_bytes()
    assert "can't be kept in a WEBM" in mien("anonymize", "a.mkv", "-o", "b.webm", "--keep-audio")[1]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".avi", ".gif"])
def test_a_truncated_clip_fails_and_leaves_nothing(mien, suffix, home):
    frames, source = [scene((head(), i)) for i in range(60)], Path(f"a{suffix}")
    if suffix == ".gif":
        Image.fromarray(frames[0]).save(
            source, save_all=True, append_images=map(Image.fromarray, frames[1:8])
        )
    else:
        write_clip(source, frames)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 2 // 3])
    status, printed = mien("anonymize", source, "-o", "out")
    assert status == 1 and ("truncated" in printed or "damaged" in printed)
    assert not Path("out").exists() and not any((home / "staging").iterdir())


def test_a_playlist_is_not_followed(mien):
    write_clip(Path("real.mp4"), FRAMES)
    Path("list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    assert "no photo or video" in mien("anonymize", "list.mp4", "-o", "out")[1]


def test_photos_and_clips_do_not_become_each_other(mien):
    write_clip(Path("a.mp4"), FRAMES)
    Image.fromarray(FRAMES[0]).save("a.png")
    assert "names a photo" in mien("anonymize", "a.mp4", "-o", "b.png")[1]
    assert "names a video" in mien("anonymize", "a.png", "-o", "b.mp4")[1]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_an_interrupted_run_stops_soon_and_leaves_nothing(home, stop):
    write_clip(Path("a.mp4"), FRAMES * 100)
    command = [Path(sys.executable).with_name("mien"), "anonymize", "a.mp4", "-o", "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        while run.poll() is None and not any(home.glob("staging/*/*/*")):
            time.sleep(0.05)
        os.kill(run.pid, stop)
        printed = run.communicate()[0]
    assert run.returncode == 130 and "Traceback" not in printed and "written" not in printed
    assert not Path("out").exists() and not any((home / "staging").iterdir())
