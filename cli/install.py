"""Set-up: `make setup`, or `py cli/install.py` on Windows. It runs on old Pythons too, to say what it needs."""

import platform
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).absolute().parents[1]
# The oldest release of each system for which all of requirements.txt has wheels.
OLDEST = {
    ("Linux", "x86_64"): (2, 28),  # of glibc
    ("Linux", "aarch64"): (2, 28),
    ("Darwin", "arm64"): (15,),
    ("Windows", "AMD64"): (10,),
}


def why_unsupported(python: str, system: str, machine: str, release: str) -> str:
    if (system, machine) not in OLDEST or _numbers(release) < OLDEST[system, machine]:
        return (
            "Mien needs Linux with glibc 2.28 or newer (x86-64 or ARM), macOS 15 or newer on Apple silicon, or "
            f"Windows 10 or newer (x86-64). This Python runs on {system} {release}, {machine}."
        )
    # LiteRT and ONNX Runtime have no build for 3.15, and torchvision bars 3.14.1.
    if not (3, 14, 2) <= _numbers(python) < (3, 15):
        command = "py -3.14 cli/install.py" if system == "Windows" else "make setup PYTHON=python3.14"
        return (
            f"Mien needs Python 3.14.2 or a later 3.14, and this is {python}. Install it, and run: {command}"
        )
    return ""


def _numbers(version: str) -> "tuple[int, ...]":
    return tuple(int(part) for part in version.split(".") if part.isdigit())


def main() -> None:
    system, venv = platform.system(), ROOT / ".venv"
    python = venv / ("Scripts/python.exe" if system == "Windows" else "bin/python")
    installed, made_for = venv / "installed", venv / "python-3.14"
    if not made_for.exists():
        releases = {"Linux": platform.libc_ver()[1], "Darwin": platform.mac_ver()[0]}
        release = releases.get(system, platform.version())
        problem = why_unsupported(platform.python_version(), system, platform.machine(), release)
        if problem:
            sys.exit(problem)
        _run(sys.executable, "-m", "venv", "--clear", venv)
        made_for.touch()
    changed = max((ROOT / name).stat().st_mtime for name in ("requirements.txt", "pyproject.toml"))
    if not installed.exists() or installed.stat().st_mtime < changed:
        print("Installing the packages, which takes a few minutes.", flush=True)
        _run(python, "-m", "pip", "install", "--quiet", "-r", "requirements.txt")
        _run(python, "-m", "pip", "install", "--quiet", "--no-deps", "--editable", ".")
        installed.touch()
    _run(python, "-m", "compileall", "-q", "cli", "core")
    _run(python, "-m", "tests.fetch_models")


def _run(*command: object) -> None:
    if subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit("Set-up stopped at the error above. Running it again goes on from there.")


if __name__ == "__main__":
    main()
