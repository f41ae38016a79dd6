"""Whole-process time and peak memory of `mien anonymize` beside deface, in one run.

    python -m benchmarks.speed DATA --deface path/to/its/venv/bin/deface

DATA holds london/, fairface/val/, photos/ and video/. Install deface 1.5.0 with onnx and onnxruntime
in a virtual environment of its own. `--only` is a pattern for the names of the rows.
"""

import re
import shutil
import tempfile
from collections.abc import Callable
from multiprocessing.context import ForkProcess
from pathlib import Path
from typing import Annotated

import typer

from .footage import longer_makers, makers
from .timing import MIEN, timed

BACKENDS = ("opencv", "onnxrt")


def main(data: Path, deface: Annotated[Path, typer.Option()], only: str = "", cover: str = "face") -> None:
    print("| Work | Mien, s | deface, s | Times as fast | Mien, MB | deface, MB |\n|---|---|---|---|---|---|")
    for name, make in makers(data).items():
        if re.search(only, name):
            _compare(name, make, deface, cover)
    for name, make in longer_makers(data).items():
        if re.search(only, name):
            _compare(name, make, None, cover)
    print(f"\n`mien --help`: {min(timed([MIEN, '--help'])[0] for _ in range(5)):.2f} s")


def _compare(name: str, make: Callable[[Path], object], deface: Path | None, cover: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "in")).mkdir()
        maker = ForkProcess(target=make, args=[source])  # a child's peak memory starts from its parent's
        maker.start()
        maker.join()
        tries = (
            5 if name in ("one photo", "a crowd") else 1
        )  # the best counts, so files come from the disk cache
        ours = min(
            timed([MIEN, "anonymize", source, "--cover", cover, "-o", Path(folder, f"out {n}")])
            for n in range(tries)
        )
        if deface is None:
            print(f"| {name} | {ours[0]:.2f} | | | {ours[1]:.0f} | |", flush=True)
            return
        runs = []
        for n, backend in enumerate(BACKENDS * tries):  # deface writes beside its inputs
            copy = shutil.copytree(source, Path(folder, f"deface {n}"))
            runs.append(timed([deface, *sorted(copy.iterdir()), "--backend", backend]))
    best = min(runs)
    print(
        f"| {name} | {ours[0]:.2f} | {best[0]:.2f} | {best[0] / ours[0]:.2f} | {ours[1]:.0f} | {best[1]:.0f} |",
        flush=True,
    )


if __name__ == "__main__":
    typer.run(main)
