"""Whether stand-ins are nearer to the training faces than real strangers are.

python -m benchmarks.copies FAIRFACE RECOGNIZER.onnx
"""

from pathlib import Path

import numpy as np
import typer

from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import CoverName
from mien.core.base.keys import Key
from mien.core.base.pools import parallel_map
from mien.core.evaluation.audit.recognizers import best_recognizer
from mien.core.faces.detect import detect
from mien.core.faces.landmarks import find_faces
from mien.core.media.read import read_rgb
from mien.core.methods.by_name import make_anonymizer
from mien.core.pipeline.covers import COVERS
from mien.core.pipeline.photo import anonymize_image
from mien.core.pipeline.settings import Settings

MATCH = 0.6


def main(fairface: Path, recognizer: Path) -> None:
    attacker = best_recognizer(recognizer)

    def embeddings(part: str, cover: CoverName | None = None) -> Array:
        settings = cover and Settings(make_anonymizer(), COVERS[cover], Key(b"copies"))

        def embed(path: Path) -> list[Array]:
            shown: list[Rgb] = [read_rgb(path)]
            if settings:
                result = anonymize_image(shown[0], find_faces(shown[0]), settings)
                shown = result.portraits[:1] if result.image is None else [result.image]
            return [attacker.embed(image, face.keypoints) for image in shown for face in detect(image)[:1]]

        return np.array(
            [e for found in parallel_map(embed, sorted((fairface / part).iterdir())) for e in found]
        )

    training = embeddings("train")
    print(
        f"| Validation faces | Cosine to the nearest training face, mean | Above {MATCH}, % |\n|---|---|---|"
    )
    for cover in (None, *CoverName):
        nearest = (embeddings("val", cover) @ training.T).max(1)
        print(f"| {cover or 'clear'} | {nearest.mean():.2f} | {100 * (nearest > MATCH).mean():.1f} |")


if __name__ == "__main__":
    typer.run(main)
