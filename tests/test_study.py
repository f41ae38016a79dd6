import copy
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien.core.base.models import ASSETS
from mien.core.base.shelves import RUNS
from mien.core.base.tables import as_latex
from mien.core.datasets import store
from mien.core.datasets.dataset import Options
from mien.core.evaluation import splits
from mien.core.evaluation.scores import unweighted_accuracy
from mien.core.evaluation.study import tables
from mien.core.evaluation.study.cells import Cell, Protocol, cells_of
from mien.core.evaluation.study.faces import faces_of
from mien.core.evaluation.study.report import html_report
from mien.core.evaluation.study.results import RECORDED, Study, load_study, study_names
from mien.core.evaluation.study.story import Story
from mien.core.evaluation.study.subjects import subjects_of
from mien.core.jobs import queue
from mien.core.workflows.deletion import withdraw_person
from mien.train.jobs import worker
from mien.train.study import measure, panel, study
from mien.train.study.judges import Judge, Recipe, resnet9

labels = st.lists(st.tuples(st.sampled_from("ABCDEF"), st.sampled_from("xyz")), min_size=1, max_size=40)


@settings(derandomize=True, deadline=None)
@given(labels)
def test_splits_keep_people_or_takes_apart(pairs):
    people, emotions = np.array(pairs).T
    folds = splits.by_people(people)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(people)))
    assert all(not set(people[train]) & set(people[test]) for train, test in folds)
    for train, test in splits.by_photos(people, emotions):
        assert not set(train) & set(test) and set(people[test]) <= set(people[train])
        shared = {pairs[i] for i in train} & {pairs[i] for i in test}
        assert all(len(set(emotions[people == person])) == 1 for person, _ in shared)


def test_strict_drops_copies_that_an_import_kept_and_the_thesis_protocol_leaks(tmp_path, monkeypatch):
    for person in ("01", "02", "03"):
        shutil.copytree(ASSETS / f"demo/invented-{person}", tmp_path / person)
    shutil.copy(tmp_path / "01/sad/1.jpg", tmp_path / "01/happy/copy.jpg")
    dataset = store.import_dataset(tmp_path, "set", Options(keep_duplicates=True))
    assert len(dataset.photos) == 25 and len(subjects_of(dataset, Protocol.STRICT).rows) == 24
    monkeypatch.setattr("mien.core.evaluation.study.subjects.AUGMENTED", 75)
    thesis = subjects_of(dataset, Protocol.THESIS)
    [(train, test)] = thesis.unseen_people
    assert len(train) == 4 * len(test) and set(thesis.rows[train]) & set(thesis.rows[test])


def test_accuracy_is_unweighted_with_an_interval_over_people():
    classes, people = np.array(list("aaaaaaaabb")), np.arange(10)
    assert unweighted_accuracy(classes == "a", classes, people)[0] == 50
    hits = np.arange(200) < 100
    narrow, wide = (unweighted_accuracy(hits, np.zeros(200), np.arange(200) // each) for each in (1, 50))
    assert narrow[2] - narrow[1] < 16 and wide[2] - wide[1] >= 50


def test_the_judge_is_a_resnet9_that_learns():
    assert round(sum(p.numel() for p in resnet9(64, 3, 10).parameters()) / 1e6, 1) == 6.6
    views, classes = np.random.default_rng(0).integers(0, 90, (60, 16, 16, 1), np.uint8), np.arange(60) % 2
    views[classes == 1, 5:11] += 150
    # A hundred steps: after thirty, batch norm's running statistics still lag, and rounding decides.
    assert (Judge(views[:40], classes[:40], Recipe(4, 3200)).predict(views[40:]) == classes[40:]).all()


def test_a_study_resumes_reports_and_keeps_test_people_unseen(mien, no_lpips, tmp_path, monkeypatch):
    name = "<b>&_set"
    for person in range(1, 7):
        for emotion in ("happy", "sad"):
            shutil.copytree(
                ASSETS / f"demo/invented-0{person}/{emotion}", tmp_path / f"in/who{person}/{emotion}"
            )
    store.import_dataset(tmp_path / "in", name, Options())
    wanted = [c for c in cells_of([name], False) if c.protocol is Protocol.STRICT and not c.privacy]
    wanted = [
        c
        for c in wanted
        if c.method not in ("grey", "pixelate", "proxy")
        and c.selection not in ("weighted", "random 12", "pose only")
    ]
    monkeypatch.setattr(study, "cells_of", lambda *_: wanted)
    monkeypatch.setattr(queue, "ensure_worker", worker.main)
    monkeypatch.setattr(measure, "FINE_TUNING_IMAGES", 12)
    monkeypatch.setattr(measure, "FACES", 1)
    monkeypatch.setattr("mien.train.study.adversarial.STEPS", 2)
    monkeypatch.setattr(panel, "Recipe", lambda *_: Recipe(2, 64))
    measured, ranked, measuring, ranking_for = [], [], measure.Bench.measure, measure.ranking_for

    def measure_but_fail_once(bench, cell, *rest):
        measured.append(cell)
        if measured == wanted[:3]:
            raise MemoryError
        return measuring(bench, cell, *rest)

    monkeypatch.setattr(measure.Bench, "measure", measure_but_fail_once)
    monkeypatch.setattr(
        measure,
        "ranking_for",
        lambda p, d, rows: ranked.append(set(d.people[rows])) or ranking_for(p, d, rows),
    )
    status, printed = mien("study", name, "-o", tmp_path / "out")
    assert status == 1 and "out of memory" in printed
    assert mien("study", name, "-o", tmp_path / "out")[0] == 0 and measured[-len(wanted) + 2 :] == wanted[2:]
    assert [measured.count(cell) for cell in wanted[:2]] == [1, 1]
    assert [len(people) for people in ranked] == [4] * 6

    table = pd.read_csv(tmp_path / "out/results.csv")
    assert list(table.columns[:8]) == [
        "dataset",
        "method",
        "landmarks",
        "protocol",
        "emotion",
        "identity",
        "psnr",
        "lpips",
    ]
    attackers = table[[f"identity_{a}" for a in ("ignorant", "informed", "retrained", "context")]]
    assert (
        table.method[0] == "clear"
        and table.identity.equals(attackers.max(axis=1))
        and table.lpips.isna().all()
    )
    assert not any(b"who1" in path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))

    own = load_study(study_names()[0])
    report = html_report(own).decode()
    assert own.name == name and name not in report and "&lt;b&gt;" in report and "LPIPS is empty" in report
    assert "photos of the study" not in report and "photos of the study" in html_report(own, True).decode()
    assert not re.search(r'(src|href)="(?!data:)', report)
    withdraw_person(name, "who1")
    assert study_names() == [RECORDED]


def test_the_recorded_study_is_whole_and_its_judges_are_worth_believing():
    recorded = load_study(RECORDED)
    assert recorded.cells == cells_of(["Yale", "London"], quick=False) and recorded.content["commit"]
    assert "subject0" not in json.dumps(recorded.content) and recorded.table.lpips.notna().all()
    clear = tables.points(recorded, "Yale", attacker="ignorant").iloc[0]
    assert clear.method == "clear" and clear.identity >= 90 and clear.emotion >= 65
    assert "two expressions" in " ".join(tables.weaknesses(recorded, "London"))
    assert (
        "Synthetic" in faces_of(RECORDED, Cell("Yale", Protocol.STRICT, "landmarks", "top 12", "London"))[1]
    )


@pytest.mark.parametrize("attacker", ["worst", "ignorant"])
def test_nothing_beats_a_point_of_the_pareto_front(attacker):
    points = tables.points(load_study(RECORDED), "Yale", attacker=attacker)
    for point in points.itertuples():
        better = points[(points.emotion >= point.emotion) & (points.identity <= point.identity)]
        assert point.front == (better[["emotion", "identity"]].nunique().max() == 1)


def test_latex_keeps_text_as_text():
    latex = as_latex(pd.DataFrame({"50 %": [r"[a]\input{x}_&"]})).decode()
    assert r"50 \%" in latex and r"{[a]\textbackslash input\{x\}\_\&}" in latex


def test_a_deleted_run_is_marked_among_the_points():
    content = load_study(RECORDED).content
    runs = [content["cells"][0] | {"method": "run", "selection": f"run {name}"} for name in ("kept", "gone")]
    RUNS.write("kept", {})
    titles = tables.points(Study("mine", content | {"cells": runs}), "Yale").title
    assert list(titles) == ["Run kept", "Run gone (deleted)"]


def test_the_story_follows_the_figures_and_names_their_attacker():
    content = copy.deepcopy(load_study(RECORDED).content)
    assert "little of the identity" in Story(Study("mine", content), "Yale").answer()[0][0]
    portrait = next(cell for cell in content["cells"] if cell["method"] == "default-portrait")
    portrait["identity"]["informed"] = [81, 70, 90]
    claim, figures = Story(Study("mine", content), "Yale").answer()[0]
    assert "most of the identity" in claim and "81%" in figures and "(informed)" in figures
