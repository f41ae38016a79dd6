import bz2
import hashlib
import socket
from dataclasses import replace

import pytest

from mien import MienError
from mien.core.base.converted import converted
from mien.core.base.models import ASSETS, Model, ModelError
from mien.core.synthesis.face_model import FaceModel, load_face_model

WEIGHTS = b"weights" * 100


@pytest.fixture
def model(served, tmp_path, monkeypatch):
    folder, url = served
    monkeypatch.setenv("MIEN_MODELS", str(tmp_path / "models"))
    (folder / "m.dat.bz2").write_bytes(bz2.compress(WEIGHTS))
    return Model("m.dat", f"{url}/m.dat.bz2", hashlib.sha256(WEIGHTS).hexdigest())


def test_a_model_is_fetched_once_and_unpacked(model, served):
    assert model.path().read_bytes() == WEIGHTS
    (served[0] / "m.dat.bz2").unlink()
    assert model.path().read_bytes() == WEIGHTS


def test_a_failed_download_says_how_to_go_on(model, served):
    (served[0] / "m.dat.bz2").unlink()
    with pytest.raises(ModelError, match="MIEN_MODELS"):
        model.path()


def test_a_damaged_model_is_refused(model):
    model.path().write_bytes(b"other")
    with pytest.raises(ModelError, match="damaged"):
        model.path()


def test_a_damaged_conversion_is_made_again(model, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    assert converted(model, bytes.upper) == WEIGHTS.upper()
    [cached] = (tmp_path / "cache").iterdir()
    cached.write_bytes(cached.read_bytes()[:-1])
    assert converted(model, bytes.upper) == WEIGHTS.upper()


def test_the_assets_stay_under_40_megabytes():
    assert sum(path.stat().st_size for path in ASSETS.rglob("*")) < 40e6


@pytest.mark.parametrize("name", ["m.dat", "m.dat.bz2"])
def test_a_proxys_error_page_is_never_kept_as_a_model(model, served, name):
    model, right = (
        replace(model, url=f"{served[1]}/{name}"),
        bz2.compress(WEIGHTS) if "bz2" in name else WEIGHTS,
    )
    (served[0] / name).write_text("<html>Please log in</html>")
    with pytest.raises(ModelError, match="could not be fetched"):
        model.path()
    (served[0] / name).write_bytes(right)
    assert model.path().read_bytes() == WEIGHTS


def test_a_download_that_hangs_ends_with_a_message(model, monkeypatch):
    monkeypatch.setattr("mien.core.base.models.DOWNLOAD_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ModelError, match="Timeout"):
        replace(model, url=f"http://127.0.0.1:{silent.getsockname()[1]}/m.dat").path()


def test_a_face_model_of_another_code_is_refused(tmp_path):
    load_face_model().save(tmp_path / "faces.npz")
    assert FaceModel.load(tmp_path / "faces.npz").crop_size == 256
    replace(load_face_model(), code_names=("smile",)).save(tmp_path / "faces.npz")
    with pytest.raises(MienError, match="another version"):
        FaceModel.load(tmp_path / "faces.npz")
