"""Whole-process time and peak memory of `mien anonymize` beside deface, in one run.

    python -m benchmarks.speed DATA --deface path/to/its/venv/bin/deface

DATA holds london/, fairface/val/ and photos/. Install deface 1.5.0 with onnx and onnxruntime in a
virtual environment of its own.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from PIL import Image

from benchmarks.timing import MIEN, timed


def main(data: Path, deface: Annotated[Path, typer.Option()]) -> None:
    portraits = sorted((data / "london/smiling_front").iterdir())
    with tempfile.TemporaryDirectory() as folder:
        work = {
            name: Path(folder, name)
            for name in (
                "one photo",
                "a crowd",
                "48 megapixels",
                "40 portraits of 2 megapixels",
                "1,000 small crops",
            )
        }
        one, crowd, huge, large, small = work.values()
        for path in (one, crowd, huge, large):
            path.mkdir()
        shutil.copyfile(data / "photos/pilots.jpg", one / "a.jpg")
        shutil.copyfile(data / "photos/city.jpg", crowd / "a.jpg")
        Image.open(data / "photos/meeting.jpg").resize((8484, 5656)).save(huge / "a.jpg", quality=92)
        for path in portraits[:40]:
            Image.open(path).resize((1414, 1414)).save(large / path.name, quality=92)
        shutil.copytree(data / "fairface/val", small, copy_function=shutil.copyfile)
        small.chmod(0o700)

        timed(
            [MIEN, "anonymize", one, "-o", Path(folder, "warm")]
        )  # so that both find their files in the disk cache
        print(
            "| Work | Mien, s | deface, s | Times as fast | Mien, MB | deface, MB |\n|---|---|---|---|---|---|"
        )
        backends = ["onnxrt", "opencv"]
        for name, source in work.items():
            ours = timed([MIEN, "anonymize", source, "-o", Path(folder, "out", name)])
            theirs = {}
            for backend in backends:  # deface writes beside its inputs
                copy = shutil.copytree(source, Path(folder, backend, name))
                theirs[backend] = timed([deface, *sorted(copy.iterdir()), "--backend", backend])
            best = min(theirs.values())
            if source == crowd:  # from here on, only its faster backend
                backends = [min(theirs, key=theirs.__getitem__)]
            print(
                f"| {name} | {ours[0]:.2f} | {best[0]:.2f} | {best[0] / ours[0]:.2f} | {ours[1]:.0f} | {best[1]:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
