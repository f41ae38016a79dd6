import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from PIL import Image

from mien.core.base.errors import MienError
from mien.core.base.keys import Key
from mien.core.base.models import ASSETS
from mien.core.base.shelves import ATTRIBUTE_MODELS
from mien.core.datasets.store import load_dataset
from mien.core.faces.landmarks import find_faces
from mien.core.methods.alter import Alter
from mien.core.methods.attribute_edits import Edit, parse_edit
from mien.core.methods.attribute_models import load_attributes, vector_of
from mien.core.methods.guarantees import Guarantee, SharedResiduals, achieved_by, partition
from mien.core.methods.mmda import MMDA
from mien.core.synthesis.code import POSE
from mien.core.synthesis.drawing import Drawn
from mien.core.synthesis.face_model import load_face_model
from mien.core.synthesis.reader import read_face
from mien.core.synthesis.stand_ins import draw_stand_in
from mien.core.workflows.attribute_results import experiment_tables
from mien.train.shipped.attribute_experiments import corrected_rate

GRID = np.array(list(product("fm", "abc", "xyz")))
SLIDES = np.random.default_rng(0).normal(size=(18, 200))


def fitted(samples, grid):
    return MMDA().fit(samples, dict(zip(("gender", "race", "age"), grid.T, strict=True)))


def test_the_slides_18_faces_give_1_2_2_and_12_orthogonal_dimensions():
    mmda = fitted(SLIDES, GRID)
    coefficients = mmda.transform(SLIDES)
    assert [part.stop - part.start for part in mmda.slices.values()] == [1, 2, 2] and coefficients.shape[
        1
    ] - mmda.modal == 12
    assert coefficients.T @ coefficients / 18 == pytest.approx(np.eye(17), abs=1e-9)
    assert mmda.inverse_transform(coefficients) == pytest.approx(SLIDES)
    for face, race in zip(coefficients, GRID[:, 1], strict=True):
        assert face[mmda.slices["race"]] == pytest.approx(mmda.codes_["race"][race])
    corners = np.array(list(mmda.codes_["race"].values()))
    assert corners @ corners.T == pytest.approx(3 * np.eye(3) - 1)  # a regular simplex


@pytest.mark.parametrize("count, width", [(18, 200), (500, 20)])
def test_editing_one_mode_leaves_all_other_coefficients(count, width):
    rng = np.random.default_rng(1)
    mmda = fitted(rng.normal(size=(count, width)), GRID[np.r_[:18, rng.integers(18, size=count - 18)]])
    face = rng.normal(size=width)
    expected = mmda.transform(face)
    expected[0], expected[3:5] = 0, 2 * mmda.codes_["age"]["z"]
    assert mmda.transform(mmda.altered(face, {"age": "z", "gender": None}, 2)) == pytest.approx(expected)
    assert mmda.altered(face, {}, 2) == pytest.approx(face)


def test_a_crowded_cell_counts_like_any_other():
    rows = np.r_[:18, [4] * 50]
    edits = [
        m.altered(SLIDES[0], {"race": "c"}, 2)
        for m in (fitted(SLIDES, GRID), fitted(SLIDES[rows], GRID[rows]))
    ]
    assert edits[0] == pytest.approx(edits[1])


def test_a_missing_cell_is_named():
    with pytest.raises(MienError, match="none has gender m, race c, age z"):
        fitted(SLIDES[:-1], GRID[:-1])


def test_wishes_are_understood_or_refused():
    mmda = load_attributes()
    wishes = {"gender": "MALE", "age": "old", "race": "East Asian", "expression": "neutral"}
    assert list(parse_edit(mmda, wishes, False, 1).targets.values()) == [
        "Male",
        "50+",
        "East or Southeast Asian",
        "neutral",
    ]
    assert parse_edit(mmda, {"gender": "neutralise", "age": "keep", "race": None}, False, 1).targets == {
        "gender": None
    }
    for wrong in ({"race": "or"}, {"hair": "red"}):
        with pytest.raises(MienError):
            parse_edit(mmda, wrong, False, 1)


def test_an_edit_reaches_the_other_class_on_the_drawn_face(face):
    model, mmda = load_face_model(), load_attributes()
    real, reached = read_face(model, face, find_faces(face)[0]), {}
    for name in ("Female", "Male"):
        shown = (
            Alter(mmda, Edit({"gender": name}))
            .choose_stand_in(real, True, np.random.default_rng(0))[1]
            .over(real.crop)
        )
        seen = read_face(model, shown, find_faces(shown)[0])
        [reached[name]] = mmda.transform(vector_of(seen.traits.identity, seen.state.code))[
            mmda.slices["gender"]
        ]
    [male] = mmda.codes_["gender"]["Male"]
    assert reached["Male"] / male > 0.5 and reached["Female"] / male < -0.5


def test_a_shared_identity_keeps_only_the_modes_and_an_own_one_the_expression_too(face):
    model, mmda, rng = load_face_model(), load_attributes(), np.random.default_rng(0)
    real, donor = read_face(model, face, find_faces(face)[0]), draw_stand_in(model, rng)
    other = real._replace(
        traits=replace(real.traits, identity=rng.normal(size=48)),
        state=replace(real.state, code=rng.normal(size=real.state.code.shape)),
    )
    alter = Alter(mmda, Edit(identity=True), donor)
    before, first, second = (
        mmda.transform(alter.vector(*pair)) for pair in ((real, None), (real, donor), (other, donor))
    )
    assert first[: mmda.modal] == pytest.approx(before[: mmda.modal], abs=1e-3)
    assert first[mmda.modal :] == pytest.approx(second[mmda.modal :], abs=1e-3)
    code = real.state.code[POSE:]
    alone = Alter(mmda, Edit(identity=True)).vector(real, donor)
    assert np.abs(alone[48:] - code).mean() < 0.5 * np.abs(alter.vector(real, donor)[48:] - code).mean()


@pytest.mark.slow
def test_a_guarantee_is_verified_on_what_is_drawn(monkeypatch):
    def groups():
        shared = SharedResiduals(
            load_dataset("demo"), load_attributes(), Edit(), Guarantee(4), None, Key(b"k")
        )
        shared.verify()
        return len(list(shared.by_group()))

    assert groups() == 3
    monkeypatch.setattr(
        Alter, "wearing", lambda _, real, *__: Drawn(real.crop, np.ones((256, 256), "f"), real.mesh)
    )
    with pytest.raises(MienError, match="can't be met"):
        groups()


@pytest.mark.parametrize(
    "wanted, groups", [(Guarantee(4), 5), (Guarantee(2, 2), 4), (Guarantee(3, 1, 0), 4), (Guarantee(20), 1)]
)
def test_people_are_grouped_as_finely_as_the_guarantee_allows(wanted, groups):
    values = np.array(["ill"] * 4 + ["well"] * 16)
    found = partition(values, wanted, np.random.default_rng(0))
    assert len(set(found)) == groups and wanted.met_by(achieved_by(found, values))
    assert achieved_by(np.arange(20) // 4, values) == Guarantee(4, 1, pytest.approx(0.8))


def test_the_command_alters_and_says_that_it_does_not_anonymize(mien, tmp_path, group):
    status, printed = mien("alter", ASSETS / "sample.jpg", "-o", tmp_path / "a.png", "--age", "old")
    assert status == 0 and "not anonymization" in printed and "6 redrawn" in printed
    assert np.array_equal(np.array(Image.open(tmp_path / "a.png"))[:40], group[:40])
    assert "not anonymization" not in mien("alter", ASSETS / "sample.jpg", "-o", tmp_path, "--identity")[1]
    assert mien("alter", ASSETS / "sample.jpg", "-o", tmp_path)[0] == 2


def test_an_own_model_and_guarantees_for_a_set(mien, tmp_path):
    folder, rows = tmp_path / "clinic", ["file,person,emotion,Ward"]
    folder.mkdir()
    for person, emotion in product(range(1, 7), ("happy", "sad")):
        shutil.copy(ASSETS / f"demo/invented-0{person}/{emotion}/1.jpg", folder / f"{person}{emotion}.jpg")
        rows.append(f"{person}{emotion}.jpg,p{person},{emotion},{'AB'[person % 2]}")
    (folder / "labels.csv").write_text("\n".join(rows))
    assert mien("data", "fit-attributes", folder, "ward", "--name", "mine") == (
        0,
        "ward: a, b\nexpression: happy, sad\n",
    )

    alter = [
        "alter",
        "clinic",
        "-o",
        tmp_path / "out",
        "--model",
        "mine",
        "--set",
        "ward=neutralise",
        "--sensitive",
        "ward",
    ]
    assert (
        "the set has 6 people" in mien(*alter, "--k", 7)[1]
        and "has 2 value" in mien(*alter, "--k", 2, "--l", 3)[1]
    )
    status, printed = mien(*alter, "--k", 2, "--l", 2, "--t", 0.1)
    assert status == 0 and "3 groups with k = 2, l = 2, t = 0.00" in printed and "does not cover" in printed
    assert len(list((tmp_path / "out").iterdir())) == 12
    assert mien(*alter, "--k", 2)[0] == 2 and mien(*alter, "--k", 2, "--overwrite")[0] == 0
    status, printed = mien(*alter, "--k", 2, "--overwrite", "-o", folder)
    assert status == 2 and "is an input" in printed
    mien("data", "delete", "clinic", "-y")
    assert ATTRIBUTE_MODELS.names() == []


def test_the_recorded_experiments_are_whole():
    rates, identity, _ = experiment_tables()
    assert len(rates) == 35 and len(identity) == 5 and corrected_rate(0.5, 0.9, 0.1) == pytest.approx(0.5)
