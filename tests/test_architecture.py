import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def imported_by(folder):
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.split(".")[0]


@pytest.mark.parametrize(
    "folder, forbidden",
    [
        ("core", {"train", "pages", "cli", "torch", "torchvision", "streamlit"}),
        ("train", {"pages", "cli", "streamlit"}),
        ("pages", {"cli", "torch"}),
    ],
)
def test_imports_run_one_way(folder, forbidden):
    assert not forbidden & set(imported_by(folder))


@pytest.mark.parametrize(
    "arguments, forbidden",
    [(["--help"], "numpy"), (["anonymize", "assets/sample.jpg", "-o", "{out}"], "torch")],
)
def test_commands_import_only_what_they_need(arguments, forbidden, tmp_path):
    command = [sys.executable, "-X", "importtime", "-c", "import launch; launch.main()"]
    arguments = [argument.format(out=tmp_path) for argument in arguments]
    run = subprocess.run(command + arguments, cwd=ROOT, capture_output=True, text=True, check=True)
    modules = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "typer" in modules and forbidden not in modules


def test_onnx_runtime_is_reached_only_through_packages_that_silence_it_first():
    for folder in ("benchmarks", "cli", "pages"):
        assert not {"onnxruntime", "onnxscript"} & set(imported_by(folder))
    for package in ("core", "train"):
        check = f"import os, sys, {package}; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
        environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
        printed = subprocess.check_output([sys.executable, "-c", check], cwd=ROOT, env=environment, text=True)
        assert printed.split() == ["1", "False"]
