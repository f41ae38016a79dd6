import bz2
import hashlib

import pytest

from core.faces.converted import converted
from core.models import ASSETS, Model, ModelError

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


def test_the_assets_stay_under_25_megabytes():
    assert sum(path.stat().st_size for path in ASSETS.rglob("*")) < 25e6
