"""How well clips hide the person and keep the movement, over several keys.

    python -m benchmarks.video FOLDER RECOGNIZER.onnx

The recogniser must have had no part in training or tuning. Movement is measured again on the output
by two landmarkers: the mesh that Mien reads with, and dlib's, which has no part in anonymizing.
"""

import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import typer

from mien.core.base.arrays import Array, Rgb
from mien.core.base.keys import Key
from mien.core.base.pools import parallel_map
from mien.core.evaluation.audit.media import audit_media
from mien.core.evaluation.audit.outputs import Output
from mien.core.evaluation.audit.recognizers import best_recognizer
from mien.core.faces import geometry
from mien.core.faces.detection import CLEAR_SCORE
from mien.core.faces.dlib_landmarks import find_dlib_faces
from mien.core.faces.landmarks import Face, find_faces
from mien.core.media.clips import Clip
from mien.core.methods.by_name import make_anonymizer
from mien.core.pipeline.clip import anonymize_clip
from mien.core.pipeline.outcomes import Action, frames_by_action
from mien.core.pipeline.settings import Settings
from mien.core.synthesis.painter import load_painter

MATCH = 0.6
# Vertical distances between groups of landmarks.
MOVEMENTS = {
    "mouth": ([65, 66, 67], [61, 62, 63]),
    "eyes": ([40, 41, 46, 47], [37, 38, 43, 44]),
    "brows": ([36, 39, 42, 45], [18, 19, 20, 23, 24, 25]),
}
MOVES_FROM = 1.0  # a standard deviation, in pixels of the 192 px crop; below it the series is mostly noise


def main(folder: Path, recognizer: Path, keys: int = 3) -> None:
    attacker = best_recognizer(recognizer)
    print(
        "| Clip | Faces in frames | Redrawn % | Keyframe match | Highest cosine | By the mesh | By dlib |\n|---|---|---|---|---|---|---|"
    )
    for path in sorted(folder.iterdir()):
        clip, actions, cosines = Clip(path), Counter[Action](), []
        before = [_series(clip, find) for find in (find_faces, find_dlib_faces)]
        after = []
        for key in range(keys):
            with tempfile.TemporaryDirectory() as scratch:
                result = anonymize_clip(
                    clip, path.name, Path(scratch), path, Settings(make_anonymizer(), key=Key(bytes([key])))
                )
                output = Clip(content := result.files[path.name].read_bytes())
            actions += frames_by_action(result.tracks)
            audit = audit_media({path.name: path}, [Output(path.name, content, path.name)], attacker)
            cosines += audit.face_table().similarity.dropna().tolist()
            after.append([_series(output, find) for find in (find_faces, find_dlib_faces)])
        redrawn = 100 * actions[Action.REDRAWN] / actions.total()
        agreements = " | ".join(
            _agreement(old, new) for old, new in zip(before, zip(*after, strict=True), strict=True)
        )
        print(
            f"| {path.name} | {actions.total() // keys} | {redrawn:.1f} | {sum(c > MATCH for c in cosines)} | {max(cosines):.2f} | {agreements} |",
            flush=True,
        )


def _series(clip: Clip, find: Callable[[Rgb], list[Face]]) -> Array:
    """(frames, people from left to right, movements), with NaN where someone was not found."""
    template = load_painter().model.template

    def measure(face: Face) -> list[float]:
        y = geometry.transform(geometry.similarity(face.landmarks, template), face.landmarks)[:, 1]
        return [y[lower].mean() - y[upper].mean() for lower, upper in MOVEMENTS.values()]

    found = [
        [
            measure(face)
            for face in sorted(faces, key=lambda f: f.landmarks[30, 0])
            if face.detection.score >= CLEAR_SCORE
        ]
        for faces in parallel_map(lambda frame: find(frame.rgb()), clip.frames())
    ]
    people = Counter(map(len, found)).most_common(1)[0][0]
    return np.array(
        [row if len(row) == people else np.full((people, len(MOVEMENTS)), np.nan) for row in found]
    )


def _agreement(before: Array, afters: tuple[Array, ...]) -> str:
    """The mean correlation of each movement that moves."""
    figures = []
    for person, (movement, name) in ((p, m) for p in range(before.shape[1]) for m in enumerate(MOVEMENTS)):
        old = np.ma.masked_invalid(before[:, person, movement])
        if old.std() >= MOVES_FROM:
            news = (np.ma.masked_invalid(after[:, person, movement]) for after in afters)
            figures.append(f"{name} {np.mean([np.ma.corrcoef(old, new)[0, 1] for new in news]):.2f}")
    return ", ".join(figures) or "nothing moves"


if __name__ == "__main__":
    typer.run(main)
