"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import dask
import pytest
import requests
from distributed import Client

from mien.core.base import pools
from mien.core.base.models import ASSETS
from mien.core.base.shelves import STUDIES
from mien.core.datasets import store
from mien.core.datasets.dataset import Options
from mien.core.evaluation.study.cells import Cell, Protocol
from mien.core.pipeline.batch import run_batch
from mien.core.pipeline.plan import plan
from mien.train.jobs import worker
from mien.train.study import study
from tests.footage import head, scene, write_clip

DASK = Path(sys.executable).with_name("dask")


def certified(folder):
    """Dask's configuration, made by the manual's own commands with `folder` as the home."""
    manual = (ASSETS.parent / "docs/cluster.md").read_text(encoding="utf-8")
    [commands] = [block for block in manual.split("```") if "openssl req" in block]
    subprocess.run(["bash", "-ec", commands], env=os.environ | {"HOME": str(folder)}, check=True)
    return dask.config.collect([str(folder / ".config/dask")], env={})


@pytest.fixture
def cluster(request, tmp_path):
    """The scheduler's address and the workers, started as the manual says, outside the checkout."""
    protocol = getattr(request, "param", "tls")
    configuration = certified(tmp_path) if protocol == "tls" else {}

    def start(*arguments):
        private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(
            [DASK, *arguments, "--protocol", protocol, "--scheduler-file", "scheduler.json", *private],
            cwd=tmp_path,
            env=os.environ | {"DASK_CONFIG": str(tmp_path / ".config/dask")},
            stderr=subprocess.DEVNULL,
        )

    processes = [start("scheduler", "--port", "0")]
    try:
        processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with dask.config.set(dask.config.merge(dask.config.config, configuration)):
            with Client(scheduler_file=tmp_path / "scheduler.json", timeout=60) as client:
                client.wait_for_workers(2, 60)
                address = client.scheduler.address
            yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.slow
def test_a_cluster_writes_what_a_local_run_does_though_a_worker_is_killed(
    cluster, settings, tmp_path, monkeypatch
):
    (address, workers), source = cluster, Path("work/in")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ASSETS / "demo/invented-01", source)
    write_clip(source / "surprised/z.mp4", [scene((head(), 60))] * 40)
    (source / "broken.png").write_bytes(b"\x89PNG")
    local = [outcome.status for outcome in run_batch(plan([source], Path("local")), settings)]
    remote = []
    for outcome in run_batch(plan([source], Path("remote")), settings, cluster=address):
        remote.append(outcome.status)
        if len(remote) == 3:
            workers[0].kill()
    assert remote == local and local.count("written") == 9
    assert contents(Path("remote")) == contents(Path("local"))


@pytest.mark.parametrize("cluster", ["tcp"], indirect=True)
@pytest.mark.slow
def test_a_studys_cells_run_on_the_cluster_as_they_do_here(
    no_lpips, cluster, mien, home, tmp_path, monkeypatch
):
    from mien.core.evaluation.study.results import create_study
    from mien.core.jobs import queue

    for person in range(1, 7):
        for emotion in ("happy", "sad"):
            shutil.copytree(
                ASSETS / f"demo/invented-0{person}/{emotion}", tmp_path / f"in/{person}/{emotion}"
            )
    dataset = store.import_dataset(tmp_path / "in", "set", Options())
    monkeypatch.setattr(study, "cells_of", lambda *_: [Cell("set", Protocol.STRICT, "blur")])
    monkeypatch.setattr(queue, "ensure_worker", worker.main)
    results = []
    for address in (cluster[0], None):
        queue.enqueue(job := create_study([dataset], True, address))
        results.append(json.loads((job.folder / "results.json").read_bytes()))
        job.shelf.delete(job.name)
    [remote], [local] = (result["cells"] for result in results)
    assert results[0]["hardware"] == "a Dask cluster" and remote["psnr"] == local["psnr"]
    assert remote["identity"]["ignorant"][0] == pytest.approx(local["identity"]["ignorant"][0], abs=15)


def test_an_address_with_no_scheduler_is_named(mien, tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        status, printed = mien("anonymize", ASSETS / "sample.jpg", "-o", tmp_path, "--cluster", address)
    assert status == 2 and f"No Dask scheduler answers at {address}" in printed


def test_an_encrypted_cluster_serves_only_the_holder_of_its_certificate(cluster, mien, tmp_path):
    address, _ = cluster
    with Client(address) as client:
        assert [worker[:6] for worker in client.nthreads()] == ["tls://"] * 2
        port = client.scheduler_info()["services"]["dashboard"]
    assert requests.get(f"http://127.0.0.1:{port}/info/main/workers.html").status_code == 404
    command = ["anonymize", ASSETS / "sample.jpg", "-o", tmp_path / "out", "--cluster", address]
    stranger = certified(tmp_path / "stranger")["distributed"]["comm"]["tls"]
    for tls, why in [
        ({"client": stranger["client"]}, "not that cluster's"),
        ({"ca-file": stranger["ca-file"]}, "not that cluster's"),
        ({"ca-file": str(tmp_path / "missing.pem")}, "unreadable"),
        ({"ca-file": None}, "names no certificates"),
    ]:
        with dask.config.set({f"distributed.comm.tls.{key}": value for key, value in tls.items()}):
            status, printed = mien(*command)
        assert status == 2 and why in printed
    assert mien(*command)[0] == 0


@pytest.mark.parametrize(
    "address", ["tcp://node.invalid:8786", "node.invalid:8786", "ws://node.invalid", "127.0.0.1.invalid:8786"]
)
def test_nothing_goes_to_another_host_unencrypted(address, mien, tmp_path, monkeypatch):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("it tried to connect"))
    monkeypatch.setattr("mien.core.jobs.queue.enqueue", lambda _: pytest.fail("it queued the study"))
    for command in (["anonymize", ASSETS / "sample.jpg"], ["study", "demo"]):
        status, printed = mien(*command, "-o", tmp_path, "--cluster", address)
        assert status == 2 and "tls://" in printed
    assert not STUDIES.names()
