import copy
import json
import re
import shutil
from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from mien.core.analysis.results import analysis_of
from mien.core.base.choices import ReferenceFrame
from mien.core.base.errors import MienError
from mien.core.base.models import ASSETS, DEFAULT_MODEL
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
from mien.core.evaluation.study.subjects import Subjects, landmark_weights, subjects_of
from mien.core.jobs import queue
from mien.core.jobs.runs import create_run
from mien.core.jobs.status import State, Status
from mien.core.workflows import research
from mien.core.workflows.deletion import withdraw_person
from mien.train.jobs import worker
from mien.train.study import attacking, making, measure, panel, study
from mien.train.study.judges import Judge, Recipe, resnet9

NAME = "<b>&_set"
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


@pytest.mark.slow
def test_the_judge_is_a_resnet9_that_learns():
    assert round(sum(p.numel() for p in resnet9(64, 3, 10).parameters()) / 1e6, 1) == 6.6
    views, classes = np.random.default_rng(0).integers(0, 90, (60, 16, 16, 1), np.uint8), np.arange(60) % 2
    views[classes == 1, 5:11] += 150
    # A hundred steps: after thirty, batch norm's running statistics still lag, and rounding decides.
    assert (Judge(views[:40], classes[:40], Recipe(4, 3200)).predict(views[40:]) == classes[40:]).all()


@pytest.fixture
def small_study(no_lpips, tmp_path, monkeypatch):
    """Six invented people, tiny judges, and a worker in this process. Gives a function that chooses the cells."""
    for person, emotion in product(range(1, 7), ("happy", "sad")):
        shutil.copytree(ASSETS / f"demo/invented-0{person}/{emotion}", tmp_path / f"in/who{person}/{emotion}")
    store.import_dataset(tmp_path / "in", NAME, Options())
    monkeypatch.setattr(queue, "ensure_worker", worker.main)
    monkeypatch.setattr("mien.train.study.adversarial.STEPS", 2)
    monkeypatch.setattr(measure, "FACES", 1)
    monkeypatch.setattr(making, "GAN_TUNING_IMAGES", 12)
    for module in (panel, attacking):
        monkeypatch.setattr(module, "Recipe", lambda *_: Recipe(2, 96))

    def only(*titles):
        wanted = [c for c in cells_of([NAME], True) if c.title.removesuffix(f" from {NAME}") in titles]
        monkeypatch.setattr(study, "cells_of", lambda *_: wanted)
        return wanted

    return only


@pytest.mark.slow
def test_a_study_resumes_reports_and_keeps_test_people_unseen(mien, small_study, tmp_path, monkeypatch):
    name, others = (
        NAME,
        ("MMDA, new identity", "Adversarial transform (Narula)", "All 68", "Above the mean", "Top 12"),
    )
    wanted = small_study("Clear photos", "Blur", "Mien, face", "Mien, portrait", *others)
    measured, ranked, measuring, ranking_for = [], [], measure.Bench.measure, making.ranking_for
    drawn_for, anonymized = defaultdict(set), Subjects.anonymized

    def measure_but_fail_once(bench, task, check):
        measured.append(task.cell)
        if measured == wanted[:3]:
            raise MemoryError
        return measuring(bench, task, check)

    def rank_and_note(protocol, dataset, rows):
        ranked.append(set(dataset.people[rows]))
        return ranking_for(protocol, dataset, rows)

    def make_and_note(cell, weights, make=making.untrained_anonymizer):
        anonymizer = make(cell, weights)
        if cell.source:
            anonymizer.ranked_on = frozenset(ranked[-1])
        return anonymizer

    def draw_and_note(subjects, index, settings):
        if hasattr(settings and settings.anonymizer, "ranked_on") and settings.key.secret.startswith(
            b"probe"
        ):
            drawn_for[settings.anonymizer.ranked_on].add(subjects.people[index])
        return anonymized(subjects, index, settings)

    monkeypatch.setattr(measure.Bench, "measure", measure_but_fail_once)
    monkeypatch.setattr(making, "ranking_for", rank_and_note)
    monkeypatch.setattr(making, "untrained_anonymizer", make_and_note)
    monkeypatch.setattr(Subjects, "anonymized", draw_and_note)
    status, printed = mien("study", name, "-o", tmp_path / "out")
    assert status == 1 and "out of memory" in printed
    assert mien("study", name, "-o", tmp_path / "out")[0] == 0 and measured[-len(wanted) + 2 :] == wanted[2:]
    assert [measured.count(cell) for cell in wanted[:2]] == [1, 1]
    assert len(drawn_for) == 3 and all(
        len(tested) == 2 and not tested & seen for seen, tested in drawn_for.items()
    )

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
    attackers = table[[f"identity_{a}" for a in ("ignorant", "informed", "retrained", "reversal", "context")]]
    assert (
        table.method[0] == "clear"
        and table.identity.equals(attackers.max(axis=1))
        and table.identity_face.equals(attackers.iloc[:, :4].max(axis=1))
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


@pytest.mark.slow
def test_runs_of_different_recipes_get_different_points(small_study):
    small_study("Clear photos")
    for name, start in (("tuned", "default"), ("new", "scratch")):
        job = create_run(name, store.load_dataset(NAME), start=start, images=12)
        (job.folder / "model").mkdir()
        for file in ("faces.npz", "generator.onnx"):
            (job.folder / "model" / file).symlink_to(DEFAULT_MODEL / file)
        job.report(Status(State.FINISHED))
    runs = research.study(NAME, quick=True).query("method == 'run'")
    assert len(runs) == 2 and abs(runs.psnr.iloc[0] - runs.psnr.iloc[1]) > 0.01


def test_another_tools_outputs_are_judged_in_any_size_and_a_missing_one_counts_against_it(
    small_study, tmp_path
):
    small_study("Clear photos")
    for path in sorted((tmp_path / "in").rglob("*.jpg")):
        target = (tmp_path / "copies" / path.relative_to(tmp_path / "in")).with_name(
            f"{path.stem}_anonymized.PNG"
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        Image.open(path).crop((20, 20, 270, 290)).resize((500, 540)).save(target)
    first = iter([True])
    tools = {"copier": tmp_path / "copies", "lazy": lambda image: image if next(first, False) else None}
    table = research.study(NAME, quick=True, compare=tools).set_index("title")
    assert table.psnr["copier"] > 20 > table.psnr["lazy"]
    assert table.identity_ignorant["lazy"] == pytest.approx(table.identity_ignorant["Clear photos"], abs=5)
    with pytest.raises(MienError, match="is named like a photo"):
        research.study(NAME, quick=True, compare={"empty": ASSETS / "detector"})


def test_each_sweep_takes_its_own_landmarks():
    ranking = analysis_of("Yale (recorded)", ReferenceFrame.ALIGNED).ranking
    top, bottom = (np.flatnonzero(landmark_weights(f"{way} 8", lambda: ranking)) for way in ("top", "bottom"))
    assert len(top) == len(bottom) == 8 and ranking.composite[top].min() > ranking.composite[bottom].max()


@pytest.mark.parametrize("people", [15, 68])
def test_identity_intervals_cover_the_truth(people):
    rng, who, covered = np.random.default_rng(0), np.repeat(np.arange(people), 10), []
    for _ in range(300):
        _, low, high = unweighted_accuracy(rng.random(len(who)) < rng.beta(2, 3, people)[who], who, who)
        covered.append(low <= 40 <= high)
    assert 0.92 <= np.mean(covered) <= 0.985


def test_the_recorded_study_is_whole_and_its_judges_are_worth_believing():
    recorded = load_study(RECORDED)
    assert (
        set(recorded.cells) >= set(cells_of(["Yale", "London"], quick=False)) and recorded.content["commit"]
    )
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
