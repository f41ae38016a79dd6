"""Whether each person of a clip is one track, and what is filled, in single clips and in joined ones.

python -m benchmarks.people DATA OUT

DATA holds video/ and talking/. OUT gets the composed clips and every output, to look at.
"""

from collections.abc import Iterator
from itertools import chain, cycle
from pathlib import Path

import numpy as np
import typer

from mien.core.base.arrays import Rgb
from mien.core.media.clips import Clip
from mien.core.workflows.anonymizing import anonymize_files

from .footage import write_clip


def main(data: Path, out: Path, cover: str = "face") -> None:
    signing, talking = sorted(data.glob("video/asl_*")), sorted(data.glob("talking/*"))
    (composed := out / "composed").mkdir(parents=True, exist_ok=True)
    write_clip(composed / "signing joined.mp4", chain(*map(_frames, signing)))
    write_clip(composed / "talking joined.mp4", chain(*map(_frames, talking)))
    left, right = (data / f"video/asl_{name}.mkv" for name in ("book", "thanks"))
    both = zip(_frames(left), cycle(_frames(right)))
    write_clip(composed / "two people.mp4", (np.hstack([a[:, 140:480], b[:, 140:480]]) for a, b in both))

    report = anonymize_files(
        [data / "video", data / "talking", composed], out / cover, cover=cover, key="people"
    )
    print("| Clip | People | Frames of each |\n|---|---|---|")
    for file in report.files:
        each = (
            ", ".join(f"{count} {what}" for what, count in (track.frames | unseen).items())
            for track in file.tracks
            for unseen in [{f"{part} unseen": count for part, count in track.unseen.items()}]
        )
        print(f"| {Path(file.input).name} | {len(file.tracks)} | {'; '.join(each)} |")


def _frames(path: Path) -> Iterator[Rgb]:
    return (frame.rgb() for frame in Clip(path).frames())


if __name__ == "__main__":
    typer.run(main)
