"""Re-identification and redraw rates of the default anonymizer.

    python -m benchmarks.privacy DATA RECOGNIZER.onnx

DATA holds london/ and fairface/. The recogniser must have had no part in training or tuning.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import CoverName
from mien.core.base.keys import Key
from mien.core.base.pools import parallel_map
from mien.core.datasets.listing import list_photos
from mien.core.evaluation.audit.attacks import ATTACKS, attack
from mien.core.evaluation.audit.faces import embed, greyed
from mien.core.evaluation.audit.recognizers import Recognizer, best_recognizer
from mien.core.evaluation.scores import unweighted_accuracy
from mien.core.faces.detect import detect
from mien.core.faces.landmarks import Face, find_faces
from mien.core.media.read import read_rgb
from mien.core.methods.alter import Alter
from mien.core.methods.attribute_edits import Edit
from mien.core.methods.attribute_models import load_attributes
from mien.core.methods.by_name import make_anonymizer
from mien.core.pipeline.covers import COVERS
from mien.core.pipeline.outcomes import Action
from mien.core.pipeline.photo import anonymize_image
from mien.core.pipeline.settings import Settings


def main(data: Path, recognizer: Path, keys: int = 3, only: str = "") -> None:
    attacker = best_recognizer(recognizer)
    if only in "london":
        london(data / "london", attacker, keys)
    if only in "fairface":
        fairface(data / "fairface/val", attacker, 1)  # its thousand faces vary enough


def settings_of(cover: CoverName, keys: int) -> list[Settings]:
    return [Settings(make_anonymizer(), COVERS[cover], Key(bytes([key]))) for key in range(keys)]


def london(folder: Path, recognizer: Recognizer, keys: int) -> None:
    entries = [entry for entry in list_photos(folder)[2] if not entry.dropped]
    people, emotions = np.array([(entry.person, entry.emotion) for entry in entries]).T
    runs = [*settings_of(CoverName.FACE, keys), *settings_of(CoverName.PORTRAIT, keys)]
    runs += [
        replace(settings, anonymizer=Alter(load_attributes(), Edit(identity=True)))
        for settings in runs[:keys]
    ]

    def embeddings(file: str) -> list[dict[str, Array]]:
        faces = find_faces(image := read_rgb(folder / file))[:1]
        results = [anonymize_image(image, faces, settings) for settings in runs]
        clear = _views(image, faces[0], recognizer)
        shown = [r.picture for r in results]
        anonymized = [_views(x, (find_faces(x, False) or faces)[0], recognizer) for x in shown]
        kinds = ("clear", "grey mask", "anonymized", "context")
        return [dict(zip(kinds, clear + views, strict=True)) for views in anonymized]

    by_photo = list(parallel_map(embeddings, [entry.file for entry in entries]))
    by_run = [
        {kind: np.array([photo[r][kind] for photo in by_photo]) for kind in by_photo[0][0]}
        for r in range(len(runs))
    ]
    print(
        f"London front, rank-1 % (chance {100 / len(set(people)):.1f})\n| Attacker | Face | Portrait | alter --identity |\n|---|---|---|---|"
    )
    for name in ATTACKS:
        figures = []
        for of_cover in (by_run[start : start + keys] for start in range(0, len(runs), keys)):
            attacks = [attack(name, run, people, emotions, recognizer) for run in of_cover]
            hits, whose = np.mean([a.hits for a in attacks], 0), attacks[0].people
            figures.append("{:.1f} ({:.1f} to {:.1f})".format(*unweighted_accuracy(hits, whose, whose)))
        print(f"| {name} | {' | '.join(figures)} |", flush=True)


def _views(image: Rgb, face: Face, recognizer: Recognizer) -> list[Array]:
    return [embed(image, face.detection.keypoints, recognizer), greyed(image, face, recognizer)]


def fairface(folder: Path, recognizer: Recognizer, keys: int) -> None:
    entries, runs = list_photos(folder)[2], settings_of(CoverName.FACE, keys)

    def measure(file: str) -> tuple[Array, float, float] | None:
        if not (faces := find_faces(image := read_rgb(folder / file))):
            return None
        views, redrawn, refound = [recognizer.embed(image, faces[0].detection.keypoints)], [], []
        for result in (anonymize_image(image, faces, settings) for settings in runs):
            again = detect(result.picture)
            views.append(
                recognizer.embed(result.picture, (again[0] if again else faces[0].detection).keypoints)
            )
            redrawn.append(result.faces[0].action is Action.REDRAWN)
            refound.append(redrawn[-1] and bool(again))
        return np.array(views), 100 * np.mean(redrawn), 100 * np.mean(refound)

    measured = [
        (e, m) for e, m in zip(entries, parallel_map(measure, [e.file for e in entries]), strict=True) if m
    ]
    views = np.array([m[0] for _, m in measured])
    matched = 100 * ((views[:, 1:] @ views[:, 0].T).argmax(2) == np.arange(len(views))[:, None]).mean(1)
    table = pd.DataFrame([e.attributes | {"redrawn": m[1], "found again": m[2]} for e, m in measured]).assign(
        matched=matched
    )
    interval = unweighted_accuracy(matched / 100, np.zeros(len(views)), np.arange(len(views)))
    print(
        f"\nFairFace val: a face found in {len(measured)} of {len(entries)}; matched to its own original % and interval: {interval}"
    )
    print("| Group | Faces | Redrawn % | And found again % | Matched % |\n|---|---|---|---|---|")
    table["age"] = pd.cut(
        table.age.str.extract(r"(\d+)")[0].astype(int),
        [0, 29, 49, 200],
        labels=["20 to 29", "30 to 49", "50 and over"],
    )
    for name, group in [
        ("All", table),
        *(pair for by in ("gender", "age", "race") for pair in table.groupby(by)),
    ]:
        print(
            "| {} | {} | {:.1f} | {:.1f} | {:.1f} |".format(
                name, len(group), *group[["redrawn", "found again", "matched"]].mean()
            )
        )


if __name__ == "__main__":
    typer.run(main)
