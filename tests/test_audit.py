import shutil

import numpy as np
import pytest
from onnx import TensorProto, helper
from PIL import Image

from mien.core.base.models import ASSETS
from mien.core.evaluation.audit import recognizers
from mien.core.evaluation.audit.attacks import attack
from mien.core.evaluation.audit.folders import audit_folders
from mien.core.faces.recognizer import embed_keypoints

DLIB = recognizers.Recognizer("dlib", embed_keypoints, 0.4, steered=True)
COSINE = recognizers.Recognizer("cosine", None, 0.4)


@pytest.fixture
def originals(tmp_path):
    for person in range(1, 5):
        for emotion in ("happy", "neutral"):
            (folder := tmp_path / f"in/p{person}/{emotion}").mkdir(parents=True)
            shutil.copy(ASSETS / f"demo/invented-0{person}/{emotion}/1.jpg", folder / "a.jpg")
    return tmp_path / "in"


@pytest.mark.parametrize("name", ["ignorant", "informed", "retrained"])
@pytest.mark.parametrize("signal, rank_1, error, linkability", [(9, 100, 0, 1), (0, 2.5, 50, 0)])
def test_attacks_find_a_planted_identity_and_nothing_in_noise(name, signal, rank_1, error, linkability):
    rng, (people, emotions) = np.random.default_rng(0), np.divmod(np.arange(160), 4)
    own = rng.normal(size=(40, 64))[people]
    raw = {
        "clear": 9 * own + rng.normal(size=own.shape),
        "anonymized": signal * own + rng.normal(size=own.shape),
    }
    result = attack(
        name,
        {k: v / np.linalg.norm(v, axis=1, keepdims=True) for k, v in raw.items()},
        people,
        emotions,
        COSINE,
    )
    assert result.rank_1[0] == pytest.approx(rank_1, abs=4) and result.equal_error_rate == pytest.approx(
        error, abs=6
    )
    assert result.linkability == pytest.approx(linkability, abs=0.08)


@pytest.mark.parametrize("cover", ["face", "portrait"])
def test_miens_output_is_paired_with_its_originals(mien, originals, tmp_path, cover, monkeypatch):
    monkeypatch.setenv("MIEN_KEY", "test")
    mien("anonymize", originals, "-o", tmp_path / "out", "--cover", cover)
    audit = audit_folders(originals, tmp_path / "out", DLIB)
    table = audit.face_table()
    assert len(table) == 8 and table.similarity.mean() < 0.4 and table.expression.mean() > 60
    assert audit.attacks["clear photos"].rank_1[0] == 100 > audit.attacks["ignorant"].rank_1[0]


def test_another_tools_leak_fails_the_audit(mien, originals, tmp_path, monkeypatch):
    monkeypatch.setattr(recognizers, "SFACE", type(recognizers.SFACE)("none", "unreachable", ""))
    (tmp_path / "out/p1/happy").mkdir(parents=True)
    Image.open(originals / "p1/happy/a.jpg").reduce(2).save(tmp_path / "out/p1/happy/a_anonymized.png")
    status, printed = mien("audit", originals, tmp_path / "out")
    assert status == 1 and "1 of 1 faces still match" in printed and "this same recogniser" in printed
    assert "Match: p1/happy/a_anonymized.png shows a face of p1/happy/a.jpg" in printed
    assert "Not checked" not in printed  # the other originals were withheld


def test_a_users_recogniser_is_used_or_refused(mien, originals, tmp_path):
    ports = [
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, s)]
        for n, s in (("x", [1, 3, 112, 112]), ("y", None))
    ]
    graph = helper.make_graph([helper.make_node("Flatten", ["x"], ["y"])], "pixels", *ports)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (tmp_path / "pixels.onnx").write_bytes(model.SerializeToString())
    status, printed = mien("audit", originals, originals, "--recognizer", tmp_path / "pixels.onnx")
    assert (
        status == 1 and "8 of 8" in printed and "pixels.onnx" in printed and "same recogniser" not in printed
    )
    assert mien("audit", originals, originals, "--recognizer", originals / "p1/happy/a.jpg")[0] == 2
