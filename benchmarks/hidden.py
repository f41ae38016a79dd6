"""What is done to turned heads, and how often a hand is seen on a face that has none.

python -m benchmarks.hidden LONDON
"""

from collections import Counter
from pathlib import Path

import typer

from mien.core.base.pools import parallel_map
from mien.core.faces import limbs
from mien.core.faces.landmarks import find_faces
from mien.core.media.read import read_rgb
from mien.core.pipeline.outcomes import Action
from mien.core.pipeline.photo import anonymize_image
from mien.core.synthesis.canvas import GROUND
from mien.core.workflows.anonymizing import make_settings


def main(london: Path) -> None:
    settings = make_settings(key="hidden")

    def outcomes(path: Path) -> list[str]:
        faces = find_faces(image := read_rgb(path))[:1]
        result, found = anonymize_image(image, faces, settings), faces[0].detection
        done = str(result.faces[0].action)
        if done == Action.FILLED:
            done = "grey box" if (result.picture[result.covered] == GROUND).all() else "plain head"
        return [done, *["with a hand"] * bool(limbs.hands_of(image, found, None))]

    for view in ("front", "3quarter", "profile"):
        paths = sorted(london.glob(f"*_{view}/*.jpg"))
        counts = Counter(outcome for of_photo in parallel_map(outcomes, paths) for outcome in of_photo)
        print(f"{view}, {len(paths)} photos: {', '.join(f'{n} {what}' for what, n in counts.most_common())}")


if __name__ == "__main__":
    typer.run(main)
