from pathlib import Path

import pytest

from core.audit.folders import audit_folders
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
