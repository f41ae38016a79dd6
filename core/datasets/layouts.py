"""Published face sets, recognised by how their files are named."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

import numpy as np

from mien.core.datasets.entries import Entry, emotion_name, is_emotion

SIDE_VIEW = "not a front view"
_CK_EMOTIONS = ("neutral", "anger", "contempt", "disgust", "fear", "happy", "sadness", "surprise")
Layout = Callable[[Path, list[str]], Iterator[Entry]]


def _matches(pattern: str, files: list[str]) -> Iterator[tuple[str, re.Match[str]]]:
    compiled = re.compile(f"(?:.*/)?{pattern}", re.IGNORECASE)
    return ((file, match) for file in files if (match := compiled.fullmatch(file)))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def yale(root: Path, files: list[str]) -> Iterator[Entry]:
    conditions = "happy|sad|normal|surprised|sleepy|wink|(?:no)?glasses|(?:center|left|right)light"
    for file, match in _matches(rf"(subject\d\d)\.({conditions})(?:\.\w+)?", files):
        person, condition = match[1].lower(), match[2].lower()
        dropped = "" if is_emotion(condition) else "not one of Yale's four expressions"
        yield Entry(file, person, "" if dropped else emotion_name(condition), dropped=dropped)


def jaffe(root: Path, files: list[str]) -> Iterator[Entry]:
    for file, match in _matches(r"([A-Z]{2})[.-](AN|DI|FE|HA|NE|SA|SU)\d\.\d+\.\w+", files):
        yield Entry(file, match[1].upper(), emotion_name(match[2]))


def kdef(root: Path, files: list[str]) -> Iterator[Entry]:
    for file, match in _matches(r"[AB]([FM])(\d\d)(AF|AN|DI|HA|NE|SA|SU)(FL|HL|S|HR|FR)\.\w+", files):
        gender, number, emotion, view = (group.upper() for group in match.groups())
        attributes = {"gender": "female" if gender == "F" else "male", "view": view}
        yield Entry(
            file, gender + number, emotion_name(emotion), attributes, "" if view == "S" else SIDE_VIEW
        )


def ck_plus(root: Path, files: list[str]) -> Iterator[Entry]:
    labels = {match[1].upper(): file for file, match in _matches(r"(S\d{3}_\d{3}_\d{8})_emotion\.txt", files)}
    for file, match in _matches(r"((S\d{3})_\d{3}_\d{8})\.(?:png|jpg)", files):
        if label := labels.get(match[1].upper()):
            yield Entry(
                file, match[2].upper(), emotion_name(_CK_EMOTIONS[round(float((root / label).read_bytes()))])
            )
        else:
            yield Entry(file, match[2].upper(), dropped="CK+ gives this frame no emotion")


def london(root: Path, files: list[str]) -> Iterator[Entry]:
    info = {
        row["face_id"].zfill(3): row
        for file, _ in _matches(r"london\w*_info\.csv", files)
        for row in _rows(root / file)
    }
    names = {"face_age": "age", "face_gender": "gender", "face_eth": "ethnicity"}
    for file, match in _matches(
        r"(neutral|smiling)_(front|(?:left|right)_\w+)/(\d{3})_\d\d\.(?:jpe?g|png)", files
    ):
        emotion, view, person = (group.lower() for group in match.groups())
        attributes = {names[key]: value for key, value in info.get(person, {}).items() if key in names}
        yield Entry(
            file,
            person,
            emotion_name(emotion),
            attributes | {"view": view},
            "" if view == "front" else SIDE_VIEW,
        )


def fairface(root: Path, files: list[str]) -> Iterator[Entry]:
    """Every photo is another person. The labels of `train/` or `val/` alone lie one folder up."""
    tables = [root / file for file, _ in _matches(r"fairface_label_\w+\.csv", files)]
    present = {root / file: file for file in files}
    for table in tables or root.parent.glob(f"fairface_label_{root.name}.csv"):
        for row in _rows(table):
            if file := present.get(table.parent / row["file"]):
                yield Entry(
                    file, row["file"], attributes={key: row[key] for key in ("age", "gender", "race")}
                )


def fdf(root: Path, files: list[str]) -> Iterator[Entry]:
    boxes: dict[str, list[float]] = {}
    for file, _ in _matches(r"fdf_metainfo\.json", files):
        folder = PurePosixPath(file).parent / "images/128"
        boxes |= {
            f"{folder}/{i}.png": meta["bounding_box"]
            for i, meta in json.loads((root / file).read_bytes()).items()
        }
    for file, _ in _matches(r"bounding_box\.npy", files):
        folder = PurePosixPath(file).parent / "images"
        boxes |= {f"{folder}/{i}.png": box for i, box in enumerate(np.load(root / file).tolist())}
    return (Entry(file, file, box=boxes[file]) for file in files if file in boxes)


PUBLISHED: dict[str, Layout] = {
    "Yale": yale,
    "JAFFE": jaffe,
    "KDEF": kdef,
    "CK+": ck_plus,
    "London": london,
    "FairFace": fairface,
    "FDF": fdf,
}
