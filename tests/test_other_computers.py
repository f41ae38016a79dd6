"""Cards, systems and Pythons that the tests' computer does not have, simulated."""

import stat
import subprocess
from pathlib import Path

import onnxruntime
import pytest
import torch

from mien.cli import install
from mien.core.base import runtime
from mien.core.base.choices import Device
from mien.core.base.files import write_privately
from mien.core.base.shelves import RUNS, STUDIES
from mien.core.jobs import queue
from mien.core.jobs.status import Job, State, all_jobs
from mien.train import devices
from mien.train.jobs import worker
from mien.train.learning import loop
from mien.train.learning.compact import CompactTrainee

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def used(monkeypatch):
    """Jobs run in this process beside a card that torch sees, and only note their device."""
    used, ones = [], torch.ones
    monkeypatch.setattr(devices, "_chosen", None)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch, "ones", lambda size, device: ones(size))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "a card")
    monkeypatch.setattr(worker, "_steps", lambda *_: [used.append(devices.best_device().type)])
    monkeypatch.setattr(queue, "ensure_worker", worker.main)
    return used


@pytest.fixture
def old_card(used, monkeypatch):
    working = torch.ones

    def ones(size, device):
        if device.type == "cuda":
            raise torch.AcceleratorError(
                f"{NO_KERNEL}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1"
            )
        return working(size, device)

    monkeypatch.setattr(torch, "ones", ones)


def test_each_job_runs_on_the_device_that_it_asked_for(mien, used):
    for device in ("cpu", "auto", "CPU", "cuda"):
        assert mien("train", "demo", "--device", device)[0] == 0
    assert used == ["cpu", "cuda", "cpu", "cuda"]
    assert mien("jobs", "resume", "run 1")[0] == 0 and used[-1] == "cpu"


def test_a_card_without_kernels_is_passed_over_with_the_reason(mien, used, old_card):
    assert devices.best_device().type == "cpu"
    code, printed = mien("train", "demo")
    assert (code, used) == (0, ["cpu"]) and f"can't run on this GPU ({NO_KERNEL})." in printed


def test_a_card_that_was_asked_for_is_never_passed_over(mien, used, old_card):
    code, printed = mien("train", "demo", "--device", "cuda", "--name", "mine")
    assert (code, used) == (1, []) and NO_KERNEL in printed
    assert mien("jobs", "resume", "mine", "--device", "auto")[0] == 0 and used == ["cpu"]


def test_a_studys_device_reaches_the_worker(mien, used, old_card, tmp_path):
    code, printed = mien("study", "demo", "-o", tmp_path, "--device", "cuda")
    [job] = all_jobs()
    assert (code, job.shelf, job.status().state) == (1, STUDIES, State.FAILED) and NO_KERNEL in printed
    code, printed = mien("study", "demo", "-o", tmp_path, "--device", "cpu", "--cluster", "tls://cluster")
    assert code == 2 and "Leave out --device" in printed


def test_a_run_goes_on_while_windows_holds_its_status_open(used, monkeypatch):
    def refuse(*_):
        raise PermissionError

    def steps(job, status):
        with monkeypatch.context() as reading:
            reading.setattr("os.replace", refuse)
            yield

    monkeypatch.setattr(worker, "_steps", steps)
    RUNS.write("mine", {})
    queue.enqueue(job := Job(RUNS, "mine"), Device.CPU)
    assert job.status().state is State.FINISHED


def test_on_windows_the_worker_gets_a_console_of_its_own(monkeypatch):
    started = []
    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", 0x08000000, raising=False)
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: started.append(options))
    RUNS.write("mine", {})
    queue.enqueue(Job(RUNS, "mine"))
    assert [options["creationflags"] for options in started] == [0x08000000]


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="it reads Linux's list of mapped files")
def test_a_restored_checkpoint_is_not_mapped(batches, tmp_path):
    first, second = (CompactTrainee((8, 16, 16), torch.device("cpu"), 2) for _ in range(2))
    list(loop.train(first, batches, tmp_path / "checkpoint", 2, 2))
    assert loop.restore(second, tmp_path / "checkpoint") == 2
    assert str(tmp_path) not in Path("/proc/self/maps").read_text()


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize("loads", [True, False])
def test_cuda_counts_only_if_it_loads(loads, monkeypatch, capsys):
    providers = ["CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(
        onnxruntime, "preload_dlls", lambda: providers.extend(["CUDAExecutionProvider"] * loads)
    )
    monkeypatch.setattr(onnxruntime.InferenceSession, "get_providers", lambda _: providers)
    assert runtime.on_gpu.__wrapped__() is loads
    assert ("did not load" in capsys.readouterr().err) is not loads


def test_a_private_file_is_new_and_its_owners_alone(tmp_path):
    write_privately(tmp_path / "map.csv", b"names")
    with pytest.raises(FileExistsError):
        write_privately(tmp_path / "map.csv", b"others")
    [file] = tmp_path.iterdir()
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"names", 0o600)


@pytest.mark.parametrize(
    "computer, needs",
    [
        ("3.14.8 Linux x86_64 2.28", ""),
        ("3.14.2 Darwin arm64 26.1", ""),
        ("3.14.2 Windows AMD64 10.0.26100", ""),
        ("3.9.6 Darwin arm64 15.0", "PYTHON=python3.14"),
        ("3.15.0rc1 Linux aarch64 2.41", "PYTHON=python3.14"),
        ("3.14.1 Linux x86_64 2.41", "Python 3.14.2"),
        ("3.13.9 Windows AMD64 10.0.19045", "py -3.14"),
        ("3.14.8 Darwin x86_64 15.2", "Apple silicon"),
        ("3.14.8 Darwin arm64 14.7", "macOS 15"),
        ("3.14.8 Linux x86_64 2.17", "glibc 2.28"),
        ("3.14.8 Linux x86_64 ", "glibc 2.28"),
        ("3.14.8 Windows ARM64 10.0.26100", "(x86-64)"),
    ],
)
def test_set_up_knows_what_has_wheels(computer, needs):
    problem = install.why_unsupported(*computer.split(" "))
    assert needs in problem and bool(problem) == bool(needs)


def test_set_up_refuses_before_it_makes_anything(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "ROOT", tmp_path)
    monkeypatch.setattr("platform.python_version", lambda: "3.15.0")
    with pytest.raises(SystemExit, match=r"this is 3\.15\.0"):
        install.main()
    assert not any(tmp_path.iterdir())
