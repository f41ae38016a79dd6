"""Whether clips hide the person, by the audit's own bar, and what their movement gives away.

    python -m benchmarks.video DATA RECOGNIZER.onnx

DATA holds video/ and talking/. The recogniser must have had no part in training or tuning.
"""

import tempfile
from pathlib import Path

import numpy as np
import typer

from mien.core.evaluation.audit.folders import audit_folders
from mien.core.evaluation.audit.recognizers import Recognizer, best_recognizer
from mien.core.media.clips import Clip
from mien.core.workflows.anonymizing import anonymize_files

from .footage import write_clip

PARTS = 3


def main(data: Path, recognizer: Path, only: str = "") -> None:
    attacker, talking = best_recognizer(recognizer), sorted(data.glob("talking/*"))
    if only in "matches":
        matches([*sorted(data.glob("video/asl_*")), *talking], attacker)
    if only in "movement":
        movement(talking, attacker)


def matches(paths: list[Path], attacker: Recognizer) -> None:
    """Each clip is audited alone, where the bar is lowest."""
    print("| Clip | Verdict | Faces | Still match | Highest | A match from |\n|---|---|---|---|---|---|")
    for path in paths:
        with tempfile.TemporaryDirectory() as out:
            anonymize_files([path], out, key="video")
            audit = audit_folders(path, next(Path(out).glob(f"{path.name}*")), attacker)
        faces = audit.face_table()
        figures = f"{len(faces)} | {faces.matches.sum()} | {faces.highest.max():.2f} | {audit.bar:.2f}"
        print(f"| {path.name} | {audit.verdict} | {figures} |", flush=True)


def movement(paths: list[Path], attacker: Recognizer) -> None:
    """Each person's clip is cut into parts, and each part is sought among the others."""
    with tempfile.TemporaryDirectory() as scratch:
        source, out = Path(scratch, "in"), Path(scratch, "out")
        for path in paths:
            (folder := source / path.stem / "neutral").mkdir(parents=True)
            frames = np.array([frame.rgb() for frame in Clip(path).frames()])
            for number, part in enumerate(np.array_split(frames, PARTS)):
                write_clip(folder / f"{number}.mp4", iter(part))
        anonymize_files([source], out, cover="portrait", key="video")
        attacks = audit_folders(source, out, attacker).attacks_on_movement
    print(f"Portraits, named by movement, % (chance {100 / len(paths):.0f})")
    for name, attack in attacks.items():
        print("{}: {:.0f} ({:.0f} to {:.0f})".format(name, *attack.rank_1))


if __name__ == "__main__":
    typer.run(main)
