import os
import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mien import cli
from mien.core.base import models
from mien.core.base.keys import Key
from mien.core.base.models import ASSETS
from mien.core.methods.by_name import make_anonymizer
from mien.core.pipeline.settings import Settings
from mien.core.synthesis.face_model import load_face_model


def pytest_configure():
    # A run in the background ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MIEN_HOME", str(folder))
    monkeypatch.delenv("MIEN_KEY", raising=False)
    return folder


@pytest.fixture
def face():
    """One invented person."""
    return np.array(Image.open(ASSETS / "demo/invented-01/happy/1.jpg"))


@pytest.fixture
def group():
    """Six invented people."""
    return np.array(Image.open(ASSETS / "sample.jpg"))


@pytest.fixture
def settings():
    return Settings(make_anonymizer(), key=Key(b"test", given=True))


@pytest.fixture
def mien(capsys, monkeypatch):
    """Run the command in this process. Gives its exit status and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["mien", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def real():
    """A folder with `data/` (london, yale, fairface, photos) and `models/mobilefacenet.onnx`."""
    if not os.environ.get("MIEN_TEST_DATA"):
        pytest.skip("MIEN_TEST_DATA is not set")
    return Path(os.environ["MIEN_TEST_DATA"])


@pytest.fixture
def served(tmp_path_factory):
    """A folder, and the address on loopback that serves it."""
    folder = tmp_path_factory.mktemp("served")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def no_lpips(tmp_path_factory, monkeypatch):
    """A models folder that leaves nothing to download: VGG-16 (553 MB) and what is not at hand are unusable."""
    from mien.train import quality

    folder = tmp_path_factory.mktemp("models")
    for model in (model for model in vars(models).values() if isinstance(model, models.Model)):
        at_hand = (models.models_folder() / model.name).absolute()
        if at_hand.exists() and model is not models.VGG16:
            (folder / model.name).symlink_to(at_hand)
        else:
            (folder / model.name).touch()
    monkeypatch.setenv("MIEN_MODELS", str(folder))
    quality._network.cache_clear()


@pytest.fixture(scope="session")
def corpus():
    from mien.train.learning.corpus import align, find_training_faces

    return align(find_training_faces(sorted(ASSETS.glob("demo/*-01/*/1.jpg"))), load_face_model().crop_size)


@pytest.fixture(scope="session")
def batches(corpus):
    from mien.train.learning.batches import Batches

    return Batches(corpus, load_face_model())
