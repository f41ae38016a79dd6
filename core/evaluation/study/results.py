"""A study's results: the one recorded in assets/, and the user's own."""

import hashlib
import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mien.core.analysis.fisher import check_labels
from mien.core.base.errors import MienError
from mien.core.base.files import write_atomically
from mien.core.base.models import ASSETS
from mien.core.base.shelves import MAX_NAME, STUDIES
from mien.core.base.tables import as_csv
from mien.core.datasets.dataset import Dataset
from mien.core.evaluation.study.cells import ATTACKERS, FACE_ATTACKERS, Cell, Protocol
from mien.core.jobs.status import Job

if TYPE_CHECKING:
    from mien.core.evaluation.study.compared import Tool

FORMAT = 1
RECORDED = "Recorded: Yale and London"
RECOGNIZER_FILE = "recognizer.onnx"
MIN_PEOPLE = 6


@dataclass(frozen=True)
class Study:
    name: str
    content: dict[str, Any]

    @cached_property
    def cells(self) -> list[Cell]:
        return [
            Cell(
                c["dataset"], Protocol(c["protocol"]), c["method"], c["selection"], c["source"], c["privacy"]
            )
            for c in self.content["cells"]
        ]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each cell. Accuracies are percentages, `identity` is the worst attacker's, and `identity_face` that on the face alone."""
        return pd.DataFrame(
            [self._row(*pair) for pair in zip(self.cells, self.content["cells"], strict=True)]
        )

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(cell.dataset for cell in self.cells))

    def provenance(self) -> str:
        content = self.content
        minutes = sum(cell["seconds"] for cell in content["cells"]) / 60
        return " ".join(
            [
                "Recorded by Mien's authors, not measured on your data:"
                if self.name == RECORDED
                else "Your own study:",
                f"{shlex.join(content['command'])}, Mien {content['mien']}"
                + (f" at commit {content['commit']}" if content["commit"] else ""),
                f"on {content['hardware']}, in {minutes:.0f} min.",
                *[
                    "It is a quick study: narrow judges, one key, no fine-tuning of the GAN, and no attacker that trains on outputs."
                ]
                * content["quick"],
                *(f"{name} is synthetic, and its figures prove nothing." for name in content["synthetic"]),
                content["why_no_lpips"] and f"LPIPS is empty. {content['why_no_lpips']}",
            ]
        ).strip()

    def confusion(self, index: int, attacker: str | None) -> pd.DataFrame | None:
        """Of the emotions, or of the people by one attacker. Rows are the truth, in percent."""
        cell = self.content["cells"][index]
        matrix = cell.get("identity_confusion", {}).get(attacker) if attacker else cell["emotion_confusion"]
        if matrix is None:
            return None
        counts = np.array(matrix["counts"])
        return pd.DataFrame(
            100 * counts / counts.sum(1, keepdims=True).clip(1), matrix["labels"], matrix["labels"]
        )

    def save(self, folder: Path) -> None:
        """Aggregate results only, so the folder can be shared: no face, and no person's label."""
        cells = [
            {k: v for k, v in cell.items() if k != "identity_confusion"} for cell in self.content["cells"]
        ]
        write_atomically(folder / "results.json", json.dumps(self.content | {"cells": cells}).encode())
        write_atomically(folder / "results.csv", as_csv(self.table))

    def _row(self, cell: Cell, figures: dict[str, Any]) -> dict[str, Any]:
        attacks, matrix = figures["identity"], figures["emotion_confusion"]
        worst = max(attacks, key=lambda name: attacks[name][0])
        row = {
            "dataset": cell.dataset,
            "method": cell.method + f"-privacy-{cell.privacy:g}" * bool(cell.privacy),
            "landmarks": cell.landmarks,
            "protocol": str(cell.protocol),
        }
        row |= {
            "emotion": figures["emotion"][0],
            "identity": attacks[worst][0],
            "psnr": figures["psnr"],
            "lpips": figures["lpips"],
        }
        alone = [name for name in FACE_ATTACKERS if name in attacks and self.content.get("face_alone")]
        of_face = max(alone, key=lambda name: attacks[name][0], default=None)
        accuracies = {"emotion": figures["emotion"], "identity": attacks[worst]}
        accuracies["identity_face"] = attacks.get(of_face, [None] * 3)
        for name, values in (
            accuracies | {f"identity_{a}": attacks.get(a, [None] * 3) for a in ATTACKERS}
        ).items():
            row |= dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
        recalls = {
            f"recall_{name}": round(100 * line[i] / max(1, sum(line)), 2)
            for i, (name, line) in enumerate(zip(matrix["labels"], matrix["counts"], strict=True))
        }
        return row | {
            "worst_attacker": worst,
            "face_attacker": of_face,
            "emotion_chance": round(100 / len(matrix["labels"]), 2),
            "identity_chance": round(100 / figures["people"], 2),
            **{key: figures[key] for key in ("k", "people", "photos", "selection", "source", "privacy")},
            "title": cell.title,
            "quick": self.content["quick"],
            "synthetic": cell.dataset in self.content["synthetic"],
            **recalls,
        }


def create_study(
    datasets: list[Dataset],
    quick: bool,
    cluster: str | None = None,
    compare: Mapping[str, Tool] | None = None,
    recognizer: Path | None = None,
) -> Job:
    """The same data sets give the same study, with whatever it had finished."""
    names = list(dict.fromkeys(dataset.name for dataset in datasets))
    if not names:
        raise MienError("Choose at least one data set.")
    for dataset in datasets:
        try:
            check_labels(dataset.people, dataset.emotions)
        except MienError as error:
            raise MienError(f"{dataset.name}: {error}") from None
        if (np.unique(dataset.people, return_counts=True)[1] > 1).sum() < MIN_PEOPLE:
            raise MienError(
                f"{dataset.name}: a study needs {MIN_PEOPLE} people or more with two photos each."
            )
    name = " and ".join(names) + ", quick" * quick
    if len(name) > MAX_NAME:
        name = f"{name[: MAX_NAME - 12]}… {hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
    if compare and cluster:
        raise MienError(
            "A cluster's workers can't read the compared folders. Run such a study without --cluster."
        )
    from mien.core.evaluation.audit.recognizers import from_onnx  # these are slow, and pages only read
    from mien.core.evaluation.study.compared import folders_of

    folders = folders_of(compare or {}, datasets, STUDIES.folder(name) / "compared")
    if recognizer:
        from_onnx(content := recognizer.read_bytes(), recognizer.name)  # refuses any other file
        write_atomically(STUDIES.folder(name) / RECOGNIZER_FILE, content)
    given = {"cluster": cluster, "compare": folders, "recognizer": recognizer and recognizer.name}
    STUDIES.write(name, {"datasets": names, "quick": quick} | given)
    return Job(STUDIES, name)


def study_names() -> list[str]:
    """The user's newest first, and the recorded one last."""
    finished = {
        name: path for name in STUDIES.names() if (path := STUDIES.folder(name) / "results.json").exists()
    }
    return [*sorted(finished, key=lambda name: -finished[name].stat().st_mtime), RECORDED]


def load_study(name: str) -> Study:
    path = (ASSETS / "recorded/study" if name == RECORDED else STUDIES.folder(name)) / "results.json"
    return _load(name, path, path.stat().st_mtime_ns)


def faces_path(study: str, cell: Cell) -> Path:
    """A strip of the cell's faces: originals above, anonymized below. The recorded study has none."""
    return STUDIES.folder(study) / f"faces/{hashlib.sha256(ascii(cell).encode()).hexdigest()[:24]}.jpg"


@lru_cache(maxsize=4)
def _load(name: str, path: Path, modified: int) -> Study:
    try:
        return Study(name, json.loads(path.read_bytes()))
    except ValueError:
        raise MienError(f"{path} is damaged. Run the study again; its finished cells are kept.") from None
