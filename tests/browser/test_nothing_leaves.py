"""Mien contacts nobody, stores no device id, and keeps uploads off the disk."""

import json
import os
import shutil
import socketserver
import subprocess
import sys
import threading

import numpy as np
import pytest
import typer
from playwright.sync_api import expect

from mien import cli
from mien.core.base.models import ASSETS, DETECTOR
from tests.browser.test_anonymize_page import as_upload, download
from tests.footage import head, scene, write_clip

# One process for all, since imports are slow. The run has a worker process; the study has one small cell.
RUN_COMMANDS = """
import json, sys, mien.cli

for arguments in json.loads(sys.argv[1]):
    if arguments[0] == "study":
        from mien.core.jobs import queue
        from mien.core.evaluation.study import results
        from mien.train.jobs import worker
        from mien.train.study import judges, measure, panel, study
        measure.FACES, panel.Recipe = 1, lambda *_: judges.Recipe(2, 320)
        cells, queue.ensure_worker = study.cells_of, worker.main
        study.cells_of = lambda *given: [cell for cell in cells(*given) if cell.method == "default"][:1]
        recorded = results.load_study(results.RECORDED)  # a report needs all the cells
        results.load_study = lambda _: recorded
        with queue.worker_lock().acquire(timeout=300):
            pass  # the run's worker has ended
    sys.argv = ["mien", *arguments]
    try:
        mien.cli.main()
    except SystemExit as stop:
        assert not stop.code or (arguments[0], stop.code) == ("audit", 3), arguments  # 3: without SFace
"""


@pytest.fixture
def proxy():
    """On loopback. It notes what it is asked for, and refuses."""

    class Refusal(socketserver.StreamRequestHandler):
        def handle(self):
            server.attempts.append(self.rfile.readline())
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refusal) as server:
        server.attempts = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def server_environment(no_lpips, proxy, tmp_path):
    """A new user's, without this process's switches or a build machine's, which silence some telemetry."""
    for name in ("user", "temporary"):
        (tmp_path / name).mkdir()
    kept = {name: os.environ[name] for name in ("PATH", "MIEN_HOME", "MIEN_MODELS")}
    proxies = ["http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]
    folders = {"HOME": str(tmp_path / "user"), "TMPDIR": str(tmp_path / "temporary")}
    kept["OMP_NUM_THREADS"] = "1"  # torch's threads crawl on a busy machine
    return kept | folders | dict.fromkeys(proxies, f"http://127.0.0.1:{proxy.server_address[1]}")


def run_commands(commands, environment):
    arguments = json.dumps([list(map(str, command)) for command in commands])
    return subprocess.run([sys.executable, "-c", RUN_COMMANDS, arguments], cwd=ASSETS.parent, env=environment)


def test_the_dashboard_each_command_and_a_job_contact_nobody(visit, server_environment, proxy, tmp_path):
    page = visit("anonymize")
    page.get_by_role("button", name="Try a sample").click()
    download(page, "Download this photo")

    faces, sample = tmp_path / "faces", ASSETS / "sample.jpg"
    for person in range(1, 7):
        for emotion in ("happy", "sad"):
            shutil.copytree(ASSETS / f"demo/invented-0{person}/{emotion}", faces / f"who{person}/{emotion}")
    clip = write_clip(tmp_path / "visit.mp4", [scene((head(), 60))] * 5)
    commands = [
        ["anonymize", sample, clip, "-o", tmp_path / "out"],
        ["audit", sample, tmp_path / "out/sample.jpg"],
        ["alter", sample, "--identity", "-o", tmp_path / "altered"],
        ["data", "import", faces],
        ["rank", "faces"],
        ["train", "faces", "--name", "run", "--images", 12],
        ["jobs", "delete", "run", "--yes"],
        ["study", "faces", "--quick", "-o", tmp_path / "results"],
    ]
    assert {"app", *(command[0] for command in commands)} == set(typer.main.get_command(cli.app).commands)
    assert run_commands(commands, server_environment).returncode == 0
    assert proxy.attempts == []
    written = [path.relative_to(tmp_path) for path in (tmp_path / "user").rglob("*") if path.is_file()]
    assert [path for path in written if "mien" not in path.parts] == []  # but for Mien's converted models


def test_the_proxy_sees_an_attempt(server_environment, proxy, tmp_path):
    without_models = server_environment | {"MIEN_MODELS": str(tmp_path / "none")}
    run_commands([["anonymize", ASSETS / "sample.jpg", "-o", tmp_path / "out"]], without_models)
    assert any(DETECTOR.url.split("/")[2].encode() in attempt for attempt in proxy.attempts)


def test_a_large_upload_never_touches_the_disk(visit, tmp_path):
    def upload(name):
        noise = as_upload(name, np.random.default_rng(0).integers(0, 256, (700, 700, 3), np.uint8))
        assert len(noise["buffer"]) > 2**20
        page.locator("input[type=file]").set_input_files(noise)

    page = visit("anonymize")
    upload("first.png")
    expect(page.get_by_text("is withheld: no face was found")).to_have_count(1)
    # A temporary file has no name to be found by. But Python has chosen the folder by now, and can't make one there.
    shutil.rmtree(tmp_path / "temporary")
    upload("second.png")
    expect(page.get_by_text("is withheld: no face was found")).to_have_count(2)
