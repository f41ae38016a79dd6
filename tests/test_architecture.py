import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CORE = [
    "base",
    "media",
    "faces",
    "synthesis",
    "datasets",
    "analysis",
    "jobs",
    "methods",
    "pipeline",
    "evaluation",
    "workflows",
]
LADDER = [*(f"core/{package}" for package in CORE), "train"]
ON_TOP = ["cli", "pages"]


def imported_by(folder):
    """Also inside functions, and for type checking only."""
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def printed_by(code, folder, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=folder, env=os.environ | environment, text=True).split()


def test_core_holds_the_ladder_and_nothing_else():
    assert {path.relative_to(ROOT / "core").parts[0] for path in ROOT.glob("core/**/*.py")} == {
        *CORE,
        "__init__.py",
    }


@pytest.mark.parametrize("folder", LADDER + ON_TOP)
def test_each_package_imports_only_those_before_it(folder):
    below = LADDER[: LADDER.index(folder)] if folder in LADDER else LADDER[:-1]
    allowed = ("mien.__version__.", *(f"mien.{other.replace('/', '.')}." for other in (*below, folder)))
    names = set(imported_by(folder))
    assert {name for name in names if name.startswith("mien") and not f"{name}.".startswith(allowed)} == set()
    homes = {
        "torch": ["train"],
        "torchvision": ["train"],
        "streamlit": ON_TOP,
        "core": [],
        "train": [],
        "pages": [],
    }
    assert {name for name in names if folder not in homes.get(name.split(".")[0], [folder])} == set()


@pytest.mark.parametrize(
    "arguments, forbidden",
    [(["--help"], "numpy"), (["anonymize", "assets/sample.jpg", "-o", "{out}"], "torch")],
)
def test_commands_import_only_what_they_need(arguments, forbidden, tmp_path):
    command = [sys.executable, "-X", "importtime", "-c", "import mien.cli; mien.cli.main()"]
    arguments = [argument.format(out=tmp_path) for argument in arguments]
    run = subprocess.run(command + arguments, cwd=ROOT, capture_output=True, text=True, check=True)
    modules = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "typer" in modules and forbidden not in modules


def test_importing_mien_silences_onnx_runtime_and_loads_nothing(tmp_path):
    code = "import os, sys, mien; print(os.environ['ORT_DISABLE_TELEMETRY'], 'numpy' in sys.modules)"
    assert printed_by(code, tmp_path, ORT_DISABLE_TELEMETRY="0") == ["1", "False"]


def test_the_api_works_beside_a_users_own_train_and_core_and_without_torch(tmp_path):
    (tmp_path / "core").mkdir()
    for name in ("train.py", "cli.py", "core/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('the user\\'s own was imported')")
    code = f"""
import sys, mien
path = list(sys.path)
for name in mien.__all__:
    getattr(mien, name)
print(mien.anonymize_files({str(ROOT / "assets/sample.jpg")!r}, "out").complete, "torch" in sys.modules, path == sys.path)
"""
    assert printed_by(code, tmp_path) == ["True", "False", "True"]
