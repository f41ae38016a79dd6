"""How the commands grow from 300 faces to 3,000: `python -m benchmarks.commands FOLDER_OF_FACES`."""

import shutil
import tempfile
from pathlib import Path

import typer

from .timing import MIEN, timed

COUNTS = (300, 3000)
EMOTIONS = ("happy", "sad", "neutral", "surprised")


def main(faces: Path) -> None:
    small, large = (_measure(sorted(faces.iterdir())[:count]) for count in COUNTS)
    print(
        "| Command | {:,} faces, s | {:,} faces, s | Time grows by | Memory grows by | MB |\n|---|---|---|---|---|---|".format(
            *COUNTS
        )
    )
    for name in small:
        (seconds, megabytes), (longer, more) = small[name], large[name]
        print(
            f"| {name} | {seconds:.1f} | {longer:.1f} | {longer / seconds:.1f} | {more / megabytes:.2f} | {more:.0f} |"
        )


def _measure(photos: list[Path]) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        source, home, shared, altered = (Path(folder, name) for name in ("set", "home", "shared", "altered"))
        for i, photo in enumerate(photos):  # the labels are arbitrary
            (place := source / f"person {i // 8}" / EMOTIONS[i % 4]).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, place / photo.name)
        commands: dict[str, list[str | Path]] = {
            "data import": ["data", "import", source, "--name", "imported"],
            "rank": ["rank", "imported"],
            "anonymize, a set with its audit": ["anonymize", "imported", "-o", shared],
            "alter": ["alter", source, "-o", altered, "--age", "old"],
            "audit": ["audit", source, altered],
        }
        # Status 1 is a finding: a face that can't be shared, or one that still matches. 3 is not verified.
        return {name: timed([MIEN, *command], home, {0, 1, 3}) for name, command in commands.items()}


if __name__ == "__main__":
    typer.run(main)
