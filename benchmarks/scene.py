"""What the scene cover gives away, and what a lab's trackers still read of it.

    python -m benchmarks.scene DATA RECOGNIZER.onnx

DATA holds london/ and video/. The trackers are the ones that Mien draws by, run afresh on each frame.
"""

import tempfile
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import typer

from mien.core.base.arrays import Array, Rgb
from mien.core.base.pools import parallel_map
from mien.core.datasets.listing import list_photos
from mien.core.evaluation.audit.attacks import attack
from mien.core.evaluation.audit.faces import embed, greyed
from mien.core.evaluation.audit.recognizers import Recognizer, best_recognizer
from mien.core.faces import bodies, hands, limbs
from mien.core.faces.detect import detect_faces
from mien.core.faces.landmarks import find_faces
from mien.core.media.clips import Clip
from mien.core.media.read import read_rgb
from mien.core.pipeline.photo import anonymize_image
from mien.core.workflows.anonymizing import anonymize_files, make_settings

ARMS = bodies.SHOULDERS + bodies.ELBOWS + bodies.WRISTS
EVERY = 3  # frames


def main(data: Path, recognizer: Path, keys: int = 3, only: str = "") -> None:
    if only in "attackers":
        attackers(data / "london", best_recognizer(recognizer), keys)
    if only in "trackers":
        trackers(sorted(data.glob("video/asl_*")))


def attackers(folder: Path, recognizer: Recognizer, keys: int) -> None:
    entries = [entry for entry in list_photos(folder)[2] if not entry.dropped]
    people, emotions = np.array([(entry.person, entry.emotion) for entry in entries]).T
    runs = [make_settings("face", "0"), *(make_settings("scene", str(key)) for key in range(keys))]

    def views(file: str) -> list[dict[str, Array]]:
        faces = find_faces(image := read_rgb(folder / file))
        pictures = [image, *(anonymize_image(image, faces, settings).picture for settings in runs)]
        return [_views(picture, recognizer) for picture in pictures]

    seen = list(parallel_map(views, [entry.file for entry in entries]))
    print(f"London front, rank-1 % (chance {100 / len(set(people)):.1f})")
    print("| Matches | Attacker | Face cover | Scene cover |\n|---|---|---|---|")
    for view in seen[0][0]:
        clear, *outputs = np.array([[picture[view] for picture in photo] for photo in seen]).swapaxes(0, 1)
        if view in ("pixels", "silhouette"):
            clear, *outputs = map(_centred, (clear, *outputs))
        for name in ("ignorant", "informed", "retrained"):
            face, *scenes = (
                attack(name, {"clear": clear, "anonymized": x}, people, emotions, recognizer).rank_1[0]
                for x in outputs
            )
            print(f"| {view} | {name} | {face:.1f} | {np.mean(scenes):.1f} |", flush=True)


def _views(image: Rgb, recognizer: Recognizer) -> dict[str, Array]:
    face, small = find_faces(image, False)[0], cv2.resize(image, (48, 48), interpolation=cv2.INTER_AREA)
    figure = np.abs(image.astype(np.int16) - image[4, 4]).max(2) > 16
    return {
        "the face": embed(image, face.detection.keypoints, recognizer),
        "all but the face": greyed(image, face, recognizer),
        "pixels": small.ravel(),
        "silhouette": cv2.resize(figure.astype(np.float32), (48, 48), interpolation=cv2.INTER_AREA).ravel(),
    }


def _centred(rows: Array) -> Array:
    centred = rows - rows.mean(0)
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))


def trackers(clips: list[Path]) -> None:
    found, arms, fingers = [], [], []
    with tempfile.TemporaryDirectory() as out:
        anonymize_files(clips, out, cover="scene", key="trackers")
        for path in clips:
            pairs = islice(
                zip(Clip(path).frames(), Clip(Path(out, path.name)).frames(), strict=True), 0, None, EVERY
            )
            for (size, old, old_hands), (_, new, new_hands) in parallel_map(
                lambda pair: [_read(frame.rgb()) for frame in pair], pairs
            ):
                found += [new is not None] if old else []
                if old and new:
                    off = np.linalg.norm(old.points - new.points, axis=1)[ARMS] / size
                    arms += list(off[old.visible[ARMS] > 0.5])
                for hand in old_hands:
                    off = [np.linalg.norm((hand - other)[:, :2], axis=1).mean() for other in new_hands]
                    fingers.append(min(off, default=np.inf) / hands.size_of(hand))
    again = np.array(fingers)[np.array(fingers) < 1]
    print(f"Bodies found again: {100 * np.mean(found):.0f}% of {len(found)}.", end=" ")
    print(f"Shoulders, elbows and wrists lie {np.median(arms):.2f} faces off (median).")
    print(f"Hands found again: {100 * len(again) / len(fingers):.0f}% of {len(fingers)}.", end=" ")
    print(f"Their joints lie {np.median(again):.2f} palms off (median).")


def _read(image: Rgb) -> tuple[float, bodies.Body | None, list[Array]]:
    if not (face := max(detect_faces(image, False), key=lambda face: face.score, default=None)):
        return 1, None, []
    body = bodies.body_of(image, face)
    return face.size, body, limbs.hands_of(image, face, body)


if __name__ == "__main__":
    typer.run(main)
