"""These run where MIEN_TEST_DATA is set."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from mien.core.analysis.results import analysis_of
from mien.core.base.choices import ReferenceFrame, Verdict
from mien.core.base.pools import parallel_map
from mien.core.evaluation.audit.folders import audit_folders
from mien.core.evaluation.audit.recognizers import best_recognizer
from mien.core.faces.detect import detect
from mien.core.faces.dlib_landmarks import find_dlib_faces
from mien.core.faces.landmarks import find_faces
from mien.core.media.read import read_rgb
from mien.core.pipeline.outcomes import Action
from mien.core.pipeline.photo import anonymize_image


@pytest.mark.slow
def test_faces_in_the_wild_are_found(real):
    found = list(
        parallel_map(lambda path: bool(detect(read_rgb(path))), (real / "data/fairface/val").iterdir())
    )
    assert sum(found) >= 0.99 * len(found) > 0


def test_profiles_are_filled_and_three_quarter_views_redrawn(real, settings):
    for view, action in (("profile", Action.FILLED), ("3quarter", Action.REDRAWN)):
        for path in sorted((real / f"data/london/smiling_left_{view}").iterdir())[:8]:
            image = read_rgb(path)
            assert anonymize_image(image, find_faces(image), settings).faces[0].action is action


@pytest.mark.slow
def test_london_is_not_recognised_by_an_ignorant_attacker(real, mien, tmp_path, monkeypatch):
    monkeypatch.setenv("MIEN_KEY", "test")
    for folder in ("neutral_front", "smiling_front"):
        shutil.copytree(real / "data/london" / folder, tmp_path / "in" / folder)
    assert mien("anonymize", tmp_path / "in", "-o", tmp_path / "out")[0] == 0
    audit = audit_folders(
        tmp_path / "in", tmp_path / "out", best_recognizer(real / "models/mobilefacenet.onnx")
    )
    assert audit.attacks["clear photos"].rank_1[0] > 98 and audit.attacks["ignorant"].rank_1[0] <= 8
    assert audit.verdict is Verdict.PASSED


@pytest.mark.slow
def test_filled_profiles_are_no_match_and_a_leaked_one_is(real, mien, tmp_path):
    profiles = real / "data/london/smiling_left_profile"
    mien("anonymize", profiles, "-o", tmp_path / "out")
    recognizer = best_recognizer(real / "models/mobilefacenet.onnx")
    assert audit_folders(profiles, tmp_path / "out", recognizer).verdict is Verdict.PASSED
    leaked = min(profiles.iterdir())
    Image.open(leaked).save(tmp_path / "out" / leaked.name, quality=70)
    assert audit_folders(profiles, tmp_path / "out", recognizer).leaks == [leaked.name]


@pytest.mark.slow
def test_one_leak_among_a_thousand_sound_faces_is_the_only_match(real, mien, tmp_path, monkeypatch):
    monkeypatch.setenv("MIEN_KEY", "test")
    faces = real / "data/fairface/val"
    mien("anonymize", faces, "-o", tmp_path / "out")
    Image.fromarray(read_rgb(min(faces.iterdir()))[:, ::-1]).save(tmp_path / "out/leak.png")
    audit = audit_folders(faces, tmp_path / "out", best_recognizer(real / "models/mobilefacenet.onnx"))
    assert audit.leaks == [min(faces.iterdir()).name] and len(audit.match_lines()) == 1


def test_yales_ranking_is_the_recorded_one_and_the_thesis_mouth(real, mien):
    result = json.loads(mien("rank", real / "data/yale", "--frame", "image", "--json")[1].splitlines()[0])
    recorded = analysis_of("Yale (recorded)", ReferenceFrame.IMAGE).ranking
    assert [row["composite"] for row in result["landmarks"]] == pytest.approx(recorded.composite, rel=0.1)
    assert len(set(result["top"]) & {48, *range(54, 61), *range(64, 68)}) >= 11
    assert len(result["above_mean"]) == pytest.approx(24, abs=2)


@pytest.mark.slow
def test_portraits_of_one_person_cant_be_linked_and_keep_the_smile(real, mien, tmp_path, monkeypatch):
    monkeypatch.setenv("MIEN_KEY", "test")
    for folder in ("neutral_front", "smiling_front"):
        shutil.copytree(real / "data/london" / folder, tmp_path / "in" / folder)
    assert mien("anonymize", tmp_path / "in", "-o", tmp_path / "out", "--cover", "portrait")[0] == 0
    audit = audit_folders(
        tmp_path / "in", tmp_path / "out", best_recognizer(real / "models/mobilefacenet.onnx")
    )
    assert max(audit.attacks[name].rank_1[0] for name in ("ignorant", "informed", "retrained")) < 10

    def mouth_width(path):
        """By dlib's landmarker, which has no part in drawing."""
        points = find_dlib_faces(read_rgb(path))[0].landmarks
        return np.linalg.norm(points[54] - points[48]) / np.linalg.norm(points[45] - points[36])

    neutral, smiling = (
        np.array(list(parallel_map(mouth_width, sorted((tmp_path / "out" / folder).iterdir()))))
        for folder in ("neutral_front", "smiling_front")
    )
    assert (smiling > neutral).mean() > 0.9
