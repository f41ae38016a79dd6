import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import mien as api
from mien.core.base.models import ASSETS
from mien.core.evaluation.study import results
from mien.core.jobs import queue
from mien.core.jobs.status import State, Status


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_manuals_examples_run(no_lpips, monkeypatch):
    """The study's hours of judging are replaced by the recorded results; test_study.py runs a real one."""

    def finish_at_once(job, device):
        shutil.copy(ASSETS / "recorded/study/results.json", job.folder)
        job.report(Status(State.FINISHED))

    monkeypatch.setattr(queue, "enqueue", finish_at_once)
    shutil.copy(ASSETS / "sample.jpg", "photo.jpg")
    shutil.copytree(ASSETS / "demo/invented-01/happy", "visits")
    examples = re.findall(r"```python\n(.*?)```", (ASSETS.parent / "docs/python.md").read_text(), re.DOTALL)
    names = {}
    for example in examples:
        exec(example, names)
    assert len(examples) == 6 and len(names["result"].faces) == len(names["portraits"]) == 6
    assert names["report"].complete and names["audit"].verdict != "passed" and len(names["best"]) == 12
    assert names["problem"] == "missing.jpg does not exist."
    pd.testing.assert_frame_equal(names["table"], results.load_study(results.RECORDED).table)
    assert list(pd.read_csv("results/results.csv").columns) == list(names["table"].columns)


def test_an_array_gets_what_the_command_writes_and_stays_as_it_was(mien, face, monkeypatch):
    Image.fromarray(face).save("a.png")
    result = api.anonymize(face, key="secret")
    monkeypatch.setenv("MIEN_KEY", "secret")
    mien("anonymize", "a.png", "-o", "b.png")
    assert np.array_equal(result.image, Image.open("b.png")) and np.array_equal(face, Image.open("a.png"))
    assert api.anonymize(face, cover="portrait").image is None


def test_rank_gives_the_commands_table(mien):
    printed = json.loads(mien("rank", "demo", "--json")[1].splitlines()[0])
    pd.testing.assert_frame_equal(api.rank("demo"), pd.DataFrame(printed["landmarks"]))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda face: api.anonymize(face / 255), "uint8"),
        (lambda face: api.anonymize("photo.jpg"), "anonymize_files"),
        (lambda face: api.anonymize(face[..., 0]), "height, width, 3"),
        (lambda face: api.anonymize(0 * face), "withheld: no face"),
        (lambda face: api.anonymize(face, cover="hair"), "none of: face, portrait"),
        (lambda face: api.anonymize(face, key=""), "empty"),
        (lambda face: api.anonymize(face, privacy=2), "from 0 to 1"),
        (lambda face: api.anonymize_files([], "out"), "at least one"),
        (lambda face: api.audit(".", ".", recognizer="none.onnx"), "none.onnx"),
        (lambda face: api.rank("nothing"), "neither a path nor a data set"),
        (lambda face: api.study("nothing"), "neither a path nor a data set"),
    ],
)
def test_a_wrong_call_raises_miens_own_error(face, call, message):
    with pytest.raises(api.MienError, match=message):
        call(face)


def test_a_notebook_shows_pictures_and_tables_with_text_as_text(face):
    Path("in").mkdir()
    Image.fromarray(face).save("in/<b>.png")
    assert api.anonymize(face)._repr_jpeg_().startswith(b"\xff\xd8")
    for result in (api.anonymize_files("in", "out"), api.audit("in", "in")):
        page = result._repr_html_()
        assert "<table" in page and "&lt;b&gt;.png" in page and "<b>" not in page
