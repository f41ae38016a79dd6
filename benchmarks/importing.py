"""How importing grows from 1,000 faces to 10,000: `python -m benchmarks.importing FOLDER_OF_FACES`."""

import shutil
import tempfile
from pathlib import Path

import typer

from benchmarks.timing import MIEN, timed


def main(faces: Path) -> None:
    photos, results = sorted(faces.iterdir()), []
    for count in (1000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            for i, photo in enumerate(photos[:count]):  # the labels are arbitrary
                (place := Path(folder, f"person {i // 8}", f"emotion {i % 4}")).mkdir(
                    parents=True, exist_ok=True
                )
                shutil.copyfile(photo, place / photo.name)
            results.append(timed([MIEN, "data", "import", folder]))
        print("{:,} faces: {:.1f} s, {:.0f} MB".format(count, *results[-1]), flush=True)
    print(
        "Ten times the faces: {:.1f} times the time, {:.2f} times the memory".format(
            *(b / a for a, b in zip(*results, strict=True))
        )
    )


if __name__ == "__main__":
    typer.run(main)
