"""Whether stand-ins are nearer to the training faces than real strangers are.

python -m benchmarks.copies FAIRFACE RECOGNIZER.onnx
"""

from pathlib import Path

import numpy as np
import typer

from core.anonymize.image import anonymize_image
from core.anonymize.settings import Key, Settings
from core.anonymizers.methods import make_anonymizer
from core.arrays import Array, Rgb
from core.audit.recognizers import best_recognizer
from core.choices import Cover
from core.faces.detect import detect
from core.faces.landmarks import find_faces
from core.media.read import read_rgb
from core.pools import parallel_map

MATCH = 0.6


def main(fairface: Path, recognizer: Path) -> None:
    attacker = best_recognizer(recognizer)

    def embeddings(part: str, cover: Cover | None = None) -> Array:
        settings = cover and Settings(make_anonymizer(), cover, Key(b"copies"))

        def embed(path: Path) -> list[Array]:
            shown: list[Rgb] = [read_rgb(path)]
            if settings:
                result = anonymize_image(shown[0], find_faces(shown[0]), settings)
                shown = result.portraits[:1] if cover is Cover.PORTRAIT else [result.rgb]
            return [attacker.embed(image, face.keypoints) for image in shown for face in detect(image)[:1]]

        return np.array(
            [e for found in parallel_map(embed, sorted((fairface / part).iterdir())) for e in found]
        )

    training = embeddings("train")
    print(
        f"| Validation faces | Cosine to the nearest training face, mean | Above {MATCH}, % |\n|---|---|---|"
    )
    for cover in (None, *Cover):
        nearest = (embeddings("val", cover) @ training.T).max(1)
        print(f"| {cover or 'clear'} | {nearest.mean():.2f} | {100 * (nearest > MATCH).mean():.1f} |")


if __name__ == "__main__":
    typer.run(main)
