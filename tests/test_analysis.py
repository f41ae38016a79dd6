import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif

from mien.core.analysis.curves import accuracy_curves
from mien.core.analysis.fisher import fisher_scores
from mien.core.analysis.frames import coordinates
from mien.core.analysis.landmark_sets import find_landmark_set
from mien.core.analysis.names import NAMES
from mien.core.analysis.ranking import agreement, rank, stability
from mien.core.analysis.results import analysis_of
from mien.core.base.choices import ReferenceFrame
from mien.core.base.errors import MienError
from mien.core.base.models import ASSETS
from mien.core.base.tables import as_csv
from mien.core.datasets.store import load_dataset

PERSON, EMOTION = np.divmod(np.arange(80), 4)
LABELS = PERSON.astype(str), EMOTION.astype(str)


def planted():
    """Landmarks 48 to 50 follow the emotion, 0 to 9 the person, and the rest is noise."""
    rng = np.random.default_rng(1)
    points = rng.normal(size=(80, 68, 2))
    points[:, 48:51] += 4 * rng.normal(size=(4, 3, 2))[EMOTION]
    points[:, :10] += 4 * rng.normal(size=(20, 10, 2))[PERSON]
    return points


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 9), st.floats(0.01, 100))
def test_scores_equal_anova_f_up_to_its_constant_at_any_scale(seed, classes, scale):
    rng = np.random.default_rng(seed)
    features, labels = rng.normal(size=(40, 6)), np.r_[:classes, rng.integers(classes, size=40 - classes)]
    expected = f_classif(features, labels)[0] * (classes - 1) / (40 - classes)
    assert fisher_scores(features * scale + 5, labels) == pytest.approx(expected)


def test_a_weight_counts_as_that_many_copies():
    features, copies = planted()[:, 0], np.arange(80) % 3
    expected = fisher_scores(features.repeat(copies, 0), EMOTION.repeat(copies))
    assert fisher_scores(features, EMOTION, copies.astype(float)) == pytest.approx(expected)


def test_planted_landmarks_are_found_steadily():
    ranking, spread = rank(planted(), *LABELS), stability(planted(), *LABELS)
    assert sorted(ranking.top(3)) == sorted(ranking.above_mean()) == [48, 49, 50]
    assert spread.chosen[2, 48:51].min() > 0.95 and spread.chosen.sum(1) == pytest.approx(np.arange(1, 69))
    assert (spread.interval[48:51, 0] > spread.interval[:48, 1].max()).all()
    assert agreement(ranking, ranking, 3) == ([48, 49, 50], pytest.approx(1))


def test_curves_tell_top_from_bottom():
    curves = accuracy_curves(planted(), *LABELS)
    top, random, bottom = curves.emotion[:, 2]
    assert top > 95 and bottom < 45 and random < 70
    assert curves.identity[0, 2] < 25 < 90 < curves.identity[0, 67] and curves.recommendation()[0] < 58
    assert curves.emotion[:, 67] == pytest.approx(curves.emotion[0, 67]) and list(curves.chance) == [25, 5]


def test_ranking_inside_the_folds_finds_nothing_in_noise():
    noises = np.random.default_rng(0).normal(size=(12, 80, 68, 2))
    assert np.mean([accuracy_curves(noise, *LABELS).emotion[0, 3:15] for noise in noises]) == pytest.approx(
        25, abs=5
    )


@pytest.mark.parametrize(
    "points, people, emotions, message",
    [
        (planted(), LABELS[0], np.full(80, "happy"), "only one emotion: happy"),
        (planted(), np.full(80, "KA"), LABELS[1], "only one person"),
        (planted(), np.arange(80).astype(str), LABELS[1], "two photos or more of a person"),
        (planted(), LABELS[0], np.where(PERSON == 0, "", LABELS[1]), "has 4 photos with none"),
        (np.ones((80, 68, 2)), *LABELS, "no variance"),
    ],
)
def test_a_set_that_has_no_scores_says_why(points, people, emotions, message):
    with pytest.raises(MienError, match=message):
        rank(points, people, emotions)


def test_only_the_image_frame_sees_where_a_face_lies():
    before = load_dataset("demo").measurements[:3]
    moved = before.copy()
    moved["landmarks"], moved["box_xyxy"] = before["landmarks"] * 2 + 9, before["box_xyxy"] * 2 + 9
    same = {
        frame: np.allclose(coordinates(before, frame), coordinates(moved, frame), atol=1e-5)
        for frame in ReferenceFrame
    }
    assert same == {ReferenceFrame.ALIGNED: True, ReferenceFrame.BOX: True, ReferenceFrame.IMAGE: False}


def test_the_command_gives_the_pages_numbers_and_saves_a_set(mien, tmp_path):
    status, printed = mien("rank", ASSETS / "demo", "--json", "--top", 5, "--frame", "box", "--save", "five")
    result, ranking = json.loads(printed.splitlines()[0]), analysis_of("demo", ReferenceFrame.BOX).ranking
    assert status == 0 and result["top"] == ranking.top(5) == find_landmark_set("Five").indices
    assert result["above_mean"] == ranking.above_mean()
    assert [row["emotion"] / row["identity"] for row in result["landmarks"]] == pytest.approx(
        ranking.composite
    )
    status, printed = mien(
        "anonymize", ASSETS / "sample.jpg", "-o", tmp_path, "--method", "landmarks", "--landmarks", "five"
    )
    assert status == 0 and "6 redrawn" in printed and "can still be recognised" in printed
    assert [mien("data", "forget", "five")[0] for _ in range(2)] == [0, 2]


def test_landmark_sets_by_name_and_by_index():
    assert find_landmark_set("48 - 50, 3").indices == [3, 48, 49, 50] and len(set(NAMES)) == 68
    assert find_landmark_set("yale-top12").weights(by_score=True).max() == 1
    for wrong in ("68", "5-2", "nothing", "-"):
        with pytest.raises(MienError):
            find_landmark_set(wrong)


def test_a_table_holds_no_formula():
    assert as_csv(pd.DataFrame({"=a": ["=1+1", "007"], "n": [-1, 2]})).splitlines() == [
        b"'=a,n",
        b"'=1+1,-1",
        b"007,2",
    ]
