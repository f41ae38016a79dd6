"""tests/workspace-1 was written by Mien 0.1.0, from synthetic faces. Never remake it: migrate it.

To keep it small, its run has a narrow generator, one texture and no checkpoint, and its pictures are shrunk.
"""

import shutil
from pathlib import Path

import pytest

from mien.core.analysis.landmark_sets import find_landmark_set
from mien.core.base.models import ASSETS
from mien.core.datasets.store import load_dataset
from mien.core.evaluation.study.faces import faces_of
from mien.core.evaluation.study.report import html_report
from mien.core.evaluation.study.results import load_study
from mien.core.jobs.refits import is_outdated
from mien.core.jobs.runs import Run, samples_of
from mien.core.jobs.status import State, find_job
from mien.core.methods.attribute_models import load_attributes

PHOTO = ASSETS / "demo/invented-01/happy/1.jpg"


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(Path(__file__).with_name("workspace-1"), home, dirs_exist_ok=True)


def test_its_data_set_opens_and_ranks_as_it_did(mien):
    dataset, saved = load_dataset("Synthetic six"), find_landmark_set("top 9")
    assert dataset.summary() == "12 photos of 6 people in 2 emotions; 0 dropped"
    assert dataset.image(11).shape == (176, 144, 3) and dataset.photos[0].attributes == {"group": "b"}
    assert sorted(saved.indices) == [48, 49, 53, 54, 55, 56, 59, 60, 64]
    assert mien("rank", "Synthetic six", "--top", 9, "--save", "again")[0] == 0
    assert find_landmark_set("again").indices == saved.indices


@pytest.mark.slow
def test_its_run_and_its_attribute_model_are_refitted_once_and_lose_nothing(mien, tmp_path, home, no_lpips):
    before = {
        path.read_bytes()
        for kind in ("runs", "attribute-models")
        for path in (home / kind).rglob("*.*")
        if path.name != "status.json"
    }
    status = find_job("tuned").status()
    assert status.state is State.FINISHED and len(status.epochs) == len(samples_of("tuned")) == 1
    assert Run.load("tuned").landmark_weights.sum() == 9
    for command in (
        ["anonymize", "--model", "tuned", "--method", "landmarks"],
        ["alter", "--model", "groups", "--set", "group=a"],
    ):
        code, printed = mien(*command, PHOTO, "-o", tmp_path / command[0])
        assert code == 0 and "1 redrawn" in printed
    lost = before - {path.read_bytes() for path in home.rglob("*.*") if path.is_file()}
    assert "0.0273134" in next(home.glob("runs/*/0.1.0/status.json")).read_text()  # its first epochs
    assert not lost and find_job("tuned").status().state is State.FINISHED
    assert not is_outdated("tuned") and set(load_attributes("groups").codes_) == {"group", "expression"}


@pytest.mark.slow
def test_a_run_that_starts_from_its_run_refits_that_first(mien, no_lpips):
    code, printed = mien("train", "Synthetic six", "--from", "tuned", "--images", 12, "--name", "child")
    assert code == 0, printed
    assert not is_outdated("tuned") and find_job("tuned").status().state is State.FINISHED


def test_its_study_shows_its_figures_and_faces():
    study = load_study("Synthetic six, quick")
    assert len(study.table) == 20 and study.table.identity.between(0, 100).all()
    assert all(faces_of(study.name, cell)[1].startswith("Above: photos") for cell in study.cells)
    assert b"Run tuned" in html_report(study, True)
