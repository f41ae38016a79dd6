"""Whether a lab's tools read Mien's copies as they read the originals.

    python -m benchmarks.fidelity DATA FER.hdf5

DATA holds fairface/, yale/, talking/ and video/. MediaPipe also reads the faces that Mien draws from, so its
figures are necessary and not enough. The two emotion judges have no part in anonymizing.
"""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from benchmarks import fer
from mien.core.base.arrays import Array, Rgb
from mien.core.base.choices import CoverName
from mien.core.base.keys import Key
from mien.core.base.pools import parallel_map
from mien.core.datasets.listing import list_photos
from mien.core.evaluation import splits
from mien.core.evaluation.study import judge_views
from mien.core.faces import geometry
from mien.core.faces.landmarks import Face, find_faces
from mien.core.faces.measures import MEASURES, measures_of
from mien.core.faces.quality import why_unreadable
from mien.core.media.clips import Clip
from mien.core.media.read import read_rgb
from mien.core.methods.base import rest_of
from mien.core.methods.by_name import make_anonymizer
from mien.core.pipeline.clip import anonymize_clip
from mien.core.pipeline.covers import COVERS
from mien.core.pipeline.photo import anonymize_image
from mien.core.pipeline.settings import Settings
from mien.train.study.judges import Judge, Recipe

# Each is the mean of the measures whose names start so.
READINGS = {
    "smile": "mouthSmile", "jaw": "jawOpen", "brow down": "browDown", "inner brow": "browInnerUp",
    "outer brow": "browOuterUp", "blink": "eyeBlink", "squint": "eyeSquint", "pucker": "mouthPucker",
    "press": "mouthPress", "upper lip": "mouthUpperUp", "gaze across": "gaze right", "gaze down": "gaze down",
    "yaw": "yaw", "pitch": "pitch", "roll": "roll",
}  # fmt: skip
MOVES_FROM = np.array(
    [0.05] * 10 + [0.02] * 2 + [2.0] * 3
)  # a standard deviation; below it a series is mostly noise
WINK_FROM, CLOSED_FROM = 0.2, 0.5  # the difference of the eyes' blinks; the lesser of them
SHOWN = (CoverName.FACE, CoverName.PORTRAIT)
_POOLING = np.array([[name.startswith(start) for start in READINGS.values()] for name in MEASURES])


def main(data: Path, fer_weights: Path, keys: int = 3) -> None:
    photos(sorted((data / "fairface/val").iterdir()))
    clips(sorted([*data.glob("talking/*"), *data.glob("video/asl*")]))
    emotions(data / "yale", fer.Fer(fer_weights), keys)
    eyes(data / "yale", keys)


def settings_of(cover: CoverName, key: int = 0) -> Settings:
    return Settings(make_anonymizer(), COVERS[cover], Key(bytes([key])))


def readable(image: Rgb) -> list[Face]:
    """The largest such face. A print on a shirt may be larger still."""
    return [face for face in find_faces(image, thorough=False) if not why_unreadable(face)][:1]


def readings_of(faces: list[Face]) -> Array:
    return (
        measures_of(faces[0].mesh) @ _POOLING / _POOLING.sum(0) if faces else np.full(len(READINGS), np.nan)
    )


def correlations(before: Array, after: Array) -> pd.Series:
    return pd.DataFrame(before, columns=list(READINGS)).corrwith(pd.DataFrame(after, columns=list(READINGS)))


def photos(paths: Iterable[Path]) -> None:
    runs = [settings_of(cover) for cover in SHOWN]

    def read(path: Path) -> list[Array]:
        faces = readable(image := read_rgb(path))
        results = [anonymize_image(image, faces, settings) for settings in runs]
        drawn = [readable(r.picture) if r.faces and r.faces[0].action == "redrawn" else [] for r in results]
        return [readings_of(found) for found in (faces, *drawn)]

    before, *afters = np.array(list(parallel_map(read, paths))).swapaxes(0, 1)
    table = pd.DataFrame(
        {cover: correlations(before, after) for cover, after in zip(SHOWN, afters, strict=True)}
    )
    for cover, after in zip(SHOWN, afters, strict=True):
        table[f"{cover}, offset"] = np.nanmean(after - before, 0)
    print("Photos, r across faces:", *(f"{np.isfinite(x[:, 0]).sum()} read;" for x in (before, *afters)))
    print(pd.concat([table, table.agg(["median", "min"])]).round(2).to_string(), flush=True)


def clips(paths: Iterable[Path]) -> None:
    rows = []
    for path in paths:
        with tempfile.TemporaryDirectory() as scratch:
            result = anonymize_clip(
                Clip(path), path.name, Path(scratch), path.with_suffix(".mkv"), settings_of(SHOWN[0])
            )
            before, after = (
                np.array(
                    list(parallel_map(lambda frame: readings_of(readable(frame.rgb())), Clip(file).frames()))
                )
                for file in (path, next(iter(result.files.values())))
            )
        offsets = np.abs(np.nanmean(after - before, 0))
        moves = np.nanstd(before, 0) >= MOVES_FROM
        rows.append(pd.DataFrame({"r": correlations(before, after).where(moves), "offset": offsets}))
    table = pd.concat(rows)
    by_reading = table.groupby(level=0, sort=False).agg(
        {"r": ["count", "median", "min"], "offset": ["mean", "max"]}
    )
    print(f"\nClips, r over time: median {table.r.median():.2f}, lowest {table.r.min():.2f},", end=" ")
    print(
        f"{(table.r < 0.8).sum()} of {table.r.count()} under 0.80\n{by_reading.round(2).to_string()}",
        flush=True,
    )


def emotions(folder: Path, judge: fer.Fer, keys: int) -> None:
    entries = [
        entry for entry in list_photos(folder)[2] if not entry.dropped and entry.emotion in fer.EMOTIONS
    ]
    entries = list({read_rgb(folder / entry.file).tobytes(): entry for entry in entries}.values())
    people, truth = np.array([(entry.person, entry.emotion) for entry in entries]).T
    images = [read_rgb(folder / entry.file) for entry in entries]
    faces = [find_faces(image)[:1] for image in images]
    observed = np.array(
        [make_anonymizer().observe(image, found[0]) for image, found in zip(images, faces, strict=True)]
    )
    classes = [fer.EMOTIONS.index(name) for name in np.unique(truth)]

    def views(picture: Rgb, found: list[Face]) -> tuple[Array, Array]:
        landmarks = (find_faces(picture, thorough=False) or found)[0].landmarks
        head = geometry.crop(picture, judge_views.to_head(landmarks), judge_views.HEAD)
        return fer.fer_view(picture, landmarks), judge_views.emotion_view(head)

    def copies(settings: Settings, as_set: bool) -> list[tuple[Array, Array]]:
        def copy(i: int) -> tuple[Array, Array]:
            rest = rest_of(list(observed[people == people[i]])) if as_set else None
            return views(anonymize_image(images[i], faces[i], replace(settings, rest=rest)).picture, faces[i])

        return list(parallel_map(copy, range(len(images))))

    clear = list(map(views, images, faces, strict=True))
    folds = [
        (Judge(np.array([clear[i][1] for i in train]), truth[train], Recipe(16, 4800), mixed=True), test)
        for train, test in splits.by_people(people)
    ]

    def hits(shown: list[tuple[Array, Array]]) -> pd.DataFrame:
        for_fer, for_own = map(np.array, zip(*shown, strict=True))
        guesses = {
            "FER-2013": np.unique(truth)[judge.label(for_fer)[:, classes].argmax(1)],
            "ResNet9": truth.copy(),
        }
        for own, test in folds:
            guesses["ResNet9"][test] = own.predict(for_own[test])
        return 100 * pd.DataFrame(guesses).eq(truth, axis=0).groupby(truth).mean().T

    tables = {"clear": hits(clear)}
    for cover in SHOWN:
        for as_set in (False, True):
            runs = [hits(copies(settings_of(cover, key), as_set)) for key in range(keys)]
            tables[f"{cover}, {'as a set' if as_set else 'single photos'}"] = sum(runs) / keys
    table = pd.concat(tables).assign(mean=lambda recalls: recalls.mean(axis=1))
    table["kept"] = 100 * table["mean"].div(table["mean"]["clear"], level=1)
    print(
        f"\nYale, recall %\n{table.swaplevel().sort_index(level=0, sort_remaining=False).round(0).to_string()}",
        flush=True,
    )


def eyes(folder: Path, keys: int) -> None:
    """Of the winks and closed eyes that MediaPipe sees in the originals, how many it sees in the copies."""
    blinks = [MEASURES.index(f"eyeBlink{side}") for side in ("Left", "Right")]
    tests = {"wink": lambda both: np.ptp(both) > WINK_FROM, "sleepy": lambda both: both.min() > CLOSED_FROM}
    for condition, shows in tests.items():
        images = [read_rgb(path) for path in sorted(folder.glob(f"*.{condition}"))]
        pairs = [
            (image, faces)
            for image in images
            if (faces := readable(image)) and shows(measures_of(faces[0].mesh)[blinks])
        ]
        for cover in SHOWN:
            copies = (
                anonymize_image(*pair, settings_of(cover, key)).picture
                for pair in pairs
                for key in range(keys)
            )
            kept = sum(
                bool(shows(measures_of(face.mesh)[blinks])) for copy in copies for face in readable(copy)
            )
            print(f"{condition}, {cover}: {kept} of {keys} times {len(pairs)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
