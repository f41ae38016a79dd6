import errno
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from safetensors.torch import load_file

from mien.core.base.choices import Method, Preset
from mien.core.base.errors import MienError
from mien.core.base.models import ASSETS, VGG16
from mien.core.base.shelves import RUNS
from mien.core.datasets import store
from mien.core.datasets.dataset import Options
from mien.core.faces import geometry, recognizer
from mien.core.faces.landmarks import find_faces
from mien.core.jobs import queue, tasks
from mien.core.jobs.runs import create_run, samples_of, usable_runs
from mien.core.jobs.status import State, Status
from mien.core.methods.base import Patch
from mien.core.methods.by_name import make_anonymizer
from mien.core.workflows.anonymizing import anonymize_files
from mien.core.workflows.deletion import delete_dataset, withdraw_person
from mien.train import quality
from mien.train.jobs import memorisation, run, worker
from mien.train.learning import loop


@pytest.fixture
def job(no_lpips, monkeypatch):
    """A short run that is not yet in any queue."""
    monkeypatch.setattr(run, "EPOCH_IMAGES", (12, 12))
    monkeypatch.setattr(run, "_publish", lambda *_: memorisation.Memorisation(0, 1))
    job = create_run("short", store.import_dataset(ASSETS / "demo", "set", Options()), images=36)
    job.report(Status())
    return job


def at_second_checkpoint(monkeypatch, act):
    save, calls = loop.save, []

    def saving(trainee, seen, path):
        calls.append(seen)
        if len(calls) == 2:
            act()
        save(trainee, seen, path)

    monkeypatch.setattr(loop, "save", saving)


@pytest.mark.slow
def test_a_killed_job_resumes_and_its_model_anonymizes(mien, no_lpips, home, tmp_path):
    job = create_run("mine", store.load_dataset("demo"), landmarks="yale-top12", weighted=True, images=264)
    job.report(Status())
    process = subprocess.Popen([sys.executable, "-m", "mien.train.jobs.worker"], cwd=ASSETS.parent)
    while not (job.folder / "checkpoint.safetensors").exists():
        assert process.poll() is None, job.status()
        time.sleep(0.02)
    os.kill(process.pid, signal.SIGKILL)
    process.wait()
    assert job.status().state is State.RUNNING and not usable_runs()
    saved = job.status().epochs

    *_, status = queue.follow(job)
    assert status.state is State.FINISHED and "The model is ready" in status.message
    assert [epoch["images"] for epoch in status.epochs] == [240, 264] and status.epochs[: len(saved)] == saved
    assert status.epochs[0]["lpips"] is None and "LPIPS is left empty" in status.message
    assert status.epochs[0]["psnr"] > 15 and len(samples_of("mine")) == 2
    code, printed = mien(
        "anonymize", ASSETS / "sample.jpg", "-o", tmp_path, "--model", "MINE", "--method", "landmarks"
    )
    assert code == 0 and "6 redrawn" in printed


@pytest.mark.slow
def test_a_full_disk_is_named_and_loses_no_epoch(job, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    at_second_checkpoint(monkeypatch, full)
    worker.execute(job)
    failed = job.status()
    assert failed.state is State.FAILED and failed.message.startswith("The disk is full")
    monkeypatch.setattr(queue, "ensure_worker", worker.main)
    queue.enqueue(job)
    assert job.status().state is State.FINISHED and job.status().epochs[0] == failed.epochs[0]
    assert [epoch["images"] for epoch in job.status().epochs] == [12, 24, 36]


def test_a_job_can_be_cancelled(job, monkeypatch):
    at_second_checkpoint(monkeypatch, lambda: queue.cancel(job))
    worker.execute(job)
    assert job.status().state is State.CANCELLED and len(job.status().epochs) == 2


def test_a_withdrawal_during_a_run_leaves_nothing_of_it(job, monkeypatch):
    at_second_checkpoint(monkeypatch, lambda: withdraw_person("set", "invented-01"))
    worker.execute(job)
    assert not job.folder.exists()


@pytest.mark.slow
def test_a_set_deleted_under_a_running_worker_leaves_nothing(no_lpips, home):
    job = create_run("long", store.import_dataset(ASSETS / "demo", "set", Options()), images=10**6)
    job.report(Status())
    with subprocess.Popen([sys.executable, "-m", "mien.train.jobs.worker"], cwd=ASSETS.parent) as process:
        try:
            while not job.status().done:
                assert process.poll() is None, job.status()
                time.sleep(0.05)
            delete_dataset("set")
            assert process.wait(300) == 0
        finally:
            process.kill()
    assert not [*home.glob("runs/*"), *home.glob("datasets/*"), *home.glob("landmark-cache/*")]


def test_a_deletion_stops_a_copy_that_is_being_written(tmp_path):
    dataset, begun = store.import_dataset(ASSETS / "demo", "set", Options()), threading.Event()

    def write(progress):
        def held(items, total, label):
            begun.set()
            while not tasks.tasks_of("copy")[0].cancelled:
                time.sleep(0.01)
            return progress(items, total, label)

        return anonymize_files(dataset, tmp_path / "out", progress=held)

    task = tasks.start("copy", "a copy", write, "set")
    assert begun.wait(300) and tasks.start("copy", "a copy", write, "set") is task
    withdraw_person("SET", "invented-01")
    tasks.dismiss(task)
    assert not task.active and (task.result, task.error) == (None, "") and not any(tmp_path.iterdir())


def test_a_cancelled_job_says_that_it_is_stopping(job):
    job.report(Status(State.RUNNING, seconds_left=60))
    with queue.worker_lock():
        queue.cancel(job)
    assert job.status().summary().startswith("Stopping")


def test_a_job_that_keeps_being_killed_gives_up(job):
    job.report(Status(State.RUNNING, deaths=2))
    worker.execute(job)
    assert job.status().state is State.FAILED and "memory" in job.status().message
    assert "ran out of memory" in worker.in_plain_words(RuntimeError("CUDA out of memory. Tried to allocate"))


@pytest.mark.parametrize(
    "errors, expected", [([9, 8, 7, 6, 5, 4, 3], False), ([9, 3, 4, 3, 3, 4, 3], True), ([3, 3, 3], False)]
)
def test_convergence(errors, expected):
    assert (
        run._converged([{"images": i + 1, "lpips": None, "l1": e} for i, e in enumerate(errors)], 0)
        is expected
    )


@pytest.mark.slow
def test_a_model_that_redraws_a_training_person_fails_the_check(face):
    demo, [learned] = store.load_dataset("demo"), find_faces(face)

    class Parrot:
        invents, patch_size = True, 150

        def replace(self, image, found, rng, in_place):
            pixels = geometry.crop(face, recognizer.to_chip(learned.landmarks), 150)
            return Patch(pixels, np.ones((150, 150), np.float32), recognizer.to_chip(found.landmarks))

    strangers, trained_on = (
        [demo.image(i) for i in (20, 40, 60)],
        recognizer.embed(face, learned.landmarks)[None],
    )
    assert not memorisation.check(Parrot(), make_anonymizer(), strangers, trained_on).passed
    assert memorisation.check(make_anonymizer(), Parrot(), strangers, trained_on).matches <= 6
    assert memorisation.check(Parrot(), Parrot(), strangers, trained_on).passed  # it did not learn that face


def test_wrong_requests_make_no_run():
    demo = store.load_dataset("demo")
    for wrong in (
        {"start": "nothing"},
        {"preset": Preset.THESIS, "start": "default"},
        {"weighted": True},
        {"images": 0},
    ):
        with pytest.raises(MienError):
            create_run("x", demo, **wrong)
    assert RUNS.names() == []
    with pytest.raises(MienError, match="no model to use"):
        make_anonymizer(Method.DEFAULT, create_run("x", demo).name)


def test_asking_again_for_a_run_gives_that_run_and_any_difference_a_new_one():
    demo = store.load_dataset("demo")
    asked = [("", 9), ("", 9), ("", 10), ("mine", 9), ("MINE", 9)]
    names = [create_run(name, demo, images=images, reuse=True).name for name, images in asked]
    assert names == ["run 1", "run 1", "run 2", "mine", "mine"]
    with pytest.raises(MienError, match="already"):
        create_run("mine", demo, images=10, reuse=True)


def test_lpips_is_the_real_metric(real, face):
    quality._network.cache_clear()
    noisy = (face + np.random.default_rng(0).normal(0, 4, face.shape)).clip(0, 255).astype(np.uint8)
    near, far = (quality.image_quality(other[None], face[None]) for other in (noisy, face[::-1]))
    assert near["psnr"] == pytest.approx(36, abs=0.5) and 0 < near["lpips"] < 0.2 < far["lpips"] < 1
    assert all((layer.model[1].weight >= 0).all() for layer in quality._network().lins)  # as calibrated
    published = load_file(VGG16.path())
    for name, weight in quality._network().net.state_dict().items():
        assert weight.cpu().equal(published[f"features.{name.split('.', 1)[1]}"])
