"""How many hard faces get covered, and how many phantoms are seen.

    python -m benchmarks.coverage GROUNDS FACES...

GROUNDS is a folder of pictures without people. FACES are folders of portraits, each used equally often.
None of them may have trained the detector or set its thresholds.
"""

import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
import typer

from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import Method
from mien.core.base.keys import Key
from mien.core.base.pools import parallel_map
from mien.core.faces.landmarks import find_faces
from mien.core.faces.yunet import scan
from mien.core.media.clips import Clip
from mien.core.media.previews import resized
from mien.core.media.read import read_rgb
from mien.core.methods.by_name import make_anonymizer
from mien.core.pipeline.clip import anonymize_clip
from mien.core.pipeline.photo import anonymize_image
from mien.core.pipeline.settings import Settings
from mien.core.synthesis.canvas import GROUND

from .compositions import SIZES, Composition, Planted, Portrait, compose

PORTRAITS_EACH, FRAMES = 300, 24


def main(grounds: Path, faces: list[Path], photos: int = 2000, clips: int = 50, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    paths = [
        path
        for folder in faces
        for path in rng.choice(np.array(sorted(folder.rglob("*.jpg"))), PORTRAITS_EACH)
    ]
    portraits = [portrait for portrait in parallel_map(_portrait, paths) if portrait]
    scenery = [resized(x := read_rgb(path), min(1, 2000 / len(x))) for path in sorted(grounds.iterdir())]

    def composed(kind: int, number: int) -> tuple[str, Composition]:
        hardship = list(SIZES)[number % len(SIZES)]
        return hardship, compose(hardship, portraits, scenery, np.random.default_rng([seed, kind, number]))

    stills = pd.DataFrame(parallel_map(lambda n: _photo(*composed(0, n)), range(photos)))
    frames = pd.DataFrame(row for n in range(clips) for row in _clip(*composed(1, n), rng))
    print("| Hardship | Photos | Covered % | Phantoms | Frames | Covered % |\n|---|---|---|---|---|---|")
    for name in (*SIZES, "all"):
        a, b = (table[(table.hardship == name) | (name == "all")] for table in (stills, frames))
        print(
            f"| {name} | {len(a)} | {a.covered.mean() * 100:.1f} | {a.phantoms.sum()} | {len(b)} | {b.covered.mean() * 100:.1f} |"
        )


def _portrait(path: Path) -> Portrait | None:
    """Where the face is, by YuNet on the clear original. A portrait that shows a second face is left out."""
    image = read_rgb(path)
    points, scores = scan(image, 0.5)
    if not len(scores) or np.ptp(points[:, :2].mean(1), axis=0).max() > len(image) / 5:
        return None
    return Portrait(image, points[scores.argmax(), :2].ravel(), points[scores.argmax(), 2:])


def _photo(hardship: str, composition: Composition) -> dict[str, object]:
    """Any further box on a planted face is a phantom too. A withheld photo does not count as covered."""
    image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", composition.rendered())[1], cv2.IMREAD_COLOR))
    result = anonymize_image(image, find_faces(image), Settings(make_anonymizer(), key=Key(b"coverage")))
    boxes = np.reshape([face.box for face in result.faces], (-1, 2, 2))
    found = sum(
        (np.abs(boxes.mean(1) - face.centre).max(1) < 0.6 * face.size).any() for face in composition.faces
    )
    covered = all(_hidden(face, result.covered) for face in composition.faces)
    return {"hardship": hardship, "covered": covered, "phantoms": max(0, len(boxes) - found)}


def _clip(hardship: str, composition: Composition, rng: np.random.Generator) -> list[dict[str, object]]:
    """With grey masks, which show where they lie after compression too. A wholly grey frame counts as covered."""
    moments = list(composition.in_motion(FRAMES, rng))
    with tempfile.TemporaryDirectory() as folder:
        with av.open(source := Path(folder, "a.mp4"), "w") as container:
            stream = container.add_stream("libx264", 25, {"preset": "superfast", "crf": "17"})
            stream.cctx.height, stream.cctx.width = composition.ground.shape[:2]
            for moment in moments:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(moment.rendered(), "rgb24")))
            container.mux(stream.encode())
        result = anonymize_clip(
            Clip(source), "", Path(folder), source, Settings(make_anonymizer(Method.GREY))
        )
        greys = [_grey(frame.rgb()) for path in result.files.values() for frame in Clip(path).frames()]
    return [
        {
            "hardship": hardship,
            "covered": bool(greys) and all(_hidden(face, greys[i]) for face in moment.faces),
        }
        for i, moment in enumerate(moments)
    ]


def _grey(image: Rgb) -> Array:
    return cv2.inRange(image, np.full(3, GROUND - 12), np.full(3, GROUND + 12)) > 0


def _hidden(face: Planted, covered: Array) -> bool:
    x, y = face.features_in_view(covered.shape[::-1]).T
    return bool(covered[y, x].all())


if __name__ == "__main__":
    typer.run(main)
