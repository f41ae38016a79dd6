"""A long clip goes on where it was interrupted."""

from pathlib import Path

import av
import numpy as np
import pytest

from mien.core.base.files import digest_of
from mien.core.pipeline import clip
from mien.core.pipeline.records import Records
from mien.core.pipeline.tracking import placing
from mien.core.workflows.anonymizing import anonymize_files
from tests.footage import head, read_clip, scene, write_clip

KEY = "the ward's secret"
FRAMES = [scene((head(1), 4 + i // 3), *[(head(2), 170)] * (i > 3)) for i in range(30)]


@pytest.fixture(autouse=True)
def short_reach(tmp_path, monkeypatch):
    """So that a second of video has frames that are done, frames that are only tracked, and unread ones."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(clip, "CHECKPOINT_EVERY", 6)
    monkeypatch.setattr(placing, "REACH_SECONDS", 0.3)


def run(source, out, stop_after=None, **options):
    """The report, and how many frames it said were left."""
    totals = []

    def progress(items, total, label):
        totals.extend([total] * label.startswith("Frames"))
        for done, item in enumerate(items):
            if done == stop_after:
                raise OSError("the disk is full")
            yield item

    return anonymize_files(source, out, progress=progress, **options).files[0], *totals


def sound_of(path):
    with av.open(path) as container:
        return [bytes(packet) for stream in container.streams.audio for packet in container.demux(stream)]


@pytest.mark.parametrize(
    "name, cover", [("a.mp4", "face"), ("a.mkv", "portrait"), ("a.webm", "scene"), ("a.avi", "face")]
)
@pytest.mark.slow
def test_a_resumed_clip_is_the_one_that_a_whole_run_gives(home, name, cover):
    write_clip(Path(name), FRAMES, sound=name in ("a.mp4", "a.mkv"))
    options = {"cover": cover, "key": KEY, "keep_audio": True, "measures": True}
    whole, _ = run(name, "whole", **options)
    assert [run(name, "out", stop, **options)[1] for stop in (8, 7)] == [30, 24]
    assert not Path("out").exists()
    assert not any(KEY.encode() in path.read_bytes() for path in home.glob("staging/*/*"))

    resumed, left = run(name, "out", **options)
    assert left == 18 and (resumed.tracks, resumed.review) == (whole.tracks, whole.review)
    assert not any((home / "staging").iterdir())
    for ours, theirs in zip(resumed.outputs, whole.outputs, strict=True):
        if ours.endswith(".csv"):
            assert Path(ours).read_text() == Path(theirs).read_text()
            continue
        (frames, times), (expected, expected_times) = read_clip(ours), read_clip(theirs)
        assert times == expected_times and sound_of(ours) == sound_of(theirs)
        assert np.abs(np.subtract(frames, expected, dtype=int)).mean((1, 2, 3)).max() < 2


def test_the_stand_in_lasts_though_the_random_key_is_lost():
    write_clip(Path("a.mp4"), [scene((head(1), 40))] * 16)
    run("a.mp4", "out", 14, cover="portrait")
    resumed, left = run("a.mp4", "out", cover="portrait")
    frames = read_clip(resumed.outputs[0])[0]
    assert left == 4 and np.abs(np.subtract(frames[2], frames[-1], dtype=int)).mean() < 2


@pytest.mark.parametrize("change", ["key", "cover", "damage", "withdrawal"])
def test_a_checkpoint_serves_only_the_same_run_and_only_whole(home, change):
    source, options = write_clip(Path("a.mp4"), [scene((head(1), 40))] * 8), {"key": KEY, "cover": "portrait"}
    run(source, "out", 7, **options)
    [piece] = (path for path in home.glob("staging/*/*") if path.name != "state")
    if change == "damage":
        piece.write_bytes(piece.read_bytes()[:-1])
    elif change == "withdrawal":
        Records().forget([digest_of(source)])
        assert not any((home / "staging").iterdir())
    else:
        options[change] = "face"
    resumed, left = run(source, "out", **options)
    assert left == 8 and len(read_clip(resumed.outputs[0])[0]) == 8
