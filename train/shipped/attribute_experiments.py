"""Fit the shipped attribute model and repeat the slides' experiments with it.

    python -m mien.train.shipped.attribute_experiments FAIRFACE RECOGNIZER.onnx

Two fifths of FairFace's training people go into the fit. The others train the change detectors, which
are ResNet9s on pixels and so share no features with it.
"""

import json
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import typer

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.files import write_atomically
from mien.core.base.pools import parallel_map
from mien.core.datasets.dataset import Dataset, Options, read_dataset
from mien.core.evaluation.audit.recognizers import best_recognizer
from mien.core.evaluation.study import judge_views
from mien.core.faces import geometry
from mien.core.methods.alter import Alter
from mien.core.methods.attribute_edits import Edit
from mien.core.methods.attribute_models import (
    SHIPPED,
    attribute_labels,
    fit_attributes,
    read_photo,
    write_attributes,
)
from mien.core.methods.base import CannotRedraw
from mien.core.workflows.attribute_results import INTENSITIES, MODES, RECORDED
from mien.train.study.judges import Judge, Recipe


def main(fairface: Path, recognizer: Path, faces: int = 1000, detector_images: int = 48_000) -> None:
    training, validation = (read_dataset(fairface / part, part, Options()) for part in ("train", "val"))
    fitted, others = np.split(
        np.random.default_rng(0).permutation(len(training.photos)), [2 * len(training.photos) // 5]
    )
    mmda = fit_attributes(training, MODES, fitted)
    write_attributes(mmda, SHIPPED)
    seen = np.array(list(parallel_map(partial(_clear_view, training), others)))
    detectors = {
        mode: Judge(seen, attribute_labels(training, mode)[others], Recipe(16, detector_images))
        for mode in MODES
    }

    rows, attacker = range(min(faces, len(validation.photos))), best_recognizer(recognizer)
    tested = list(parallel_map(partial(read_photo, validation), rows))
    truth = {mode: attribute_labels(validation, mode)[rows] for mode in MODES}

    def altered(modes: tuple[str, ...], identity: bool, intensity: float) -> list[Array]:
        def draw(row: int) -> Array:
            real, rng = tested[row], np.random.default_rng(row)
            other = {
                mode: str(rng.choice([name for name in mmda.codes_[mode] if name != truth[mode][row]]))
                for mode in MODES
            }
            alter = Alter(mmda, Edit({mode: other[mode] for mode in modes}, identity, intensity))
            try:
                return alter.choose_stand_in(real, True, rng)[1].over(real.crop)
            except CannotRedraw:
                return np.full_like(real.crop, 128)

        return list(parallel_map(draw, rows))

    def verdicts(crops: list[Array]) -> dict[str, Array]:
        shown = np.array([_view(crop, real.shape) for crop, real in zip(crops, tested, strict=True)])
        return {mode: detector.predict(shown) for mode, detector in detectors.items()}

    def embeddings(crops: list[Array]) -> Array:
        return np.array(
            list(
                parallel_map(
                    lambda row: attacker.embed(crops[row], geometry.five_points(tested[row].shape)), rows
                )
            )
        )

    originals = [real.crop for real in tested]
    before, round_trip, clear = verdicts(originals), verdicts(altered((), False, 0)), embeddings(originals)
    rates = {
        mode: {
            "accuracy": float((before[mode] == truth[mode]).mean()),
            "true_positive": float(
                (before[mode][:, None] != before[mode])[truth[mode][:, None] != truth[mode]].mean()
            ),
            "false_positive": float((round_trip[mode] != before[mode]).mean()),
        }
        for mode in MODES
    }
    results: dict[str, Any] = {
        "format": 1,
        "faces": len(rows),
        "detectors": rates,
        "attributes": [],
        "identity": [],
    }
    for intensity in INTENSITIES:
        similarity = (embeddings(altered((), True, intensity)) * clear).sum(1)
        matched = float((similarity >= attacker.threshold).mean())
        results["identity"].append(
            {"intensity": intensity, "matched": matched, "similarity": float(similarity.mean())}
        )
    for modes in (chosen for count in (1, 2, 3) for chosen in combinations(MODES, count)):
        for intensity in INTENSITIES:
            after = verdicts(altered(modes, False, intensity))
            alpha = {mode: float((after[mode] != before[mode]).mean()) for mode in MODES}
            beta = {
                mode: corrected_rate(alpha[mode], rates[mode]["true_positive"], rates[mode]["false_positive"])
                for mode in MODES
            }
            results["attributes"].append(
                {"edit": " + ".join(modes), "intensity": intensity, "alpha": alpha, "beta": beta}
            )
    write_atomically(RECORDED, json.dumps(results).encode())


def corrected_rate(observed: float, true_positive: float, false_positive: float) -> float:
    """The slides' β, held between 0 and 1."""
    return float(np.clip((observed - false_positive) / (true_positive - false_positive), 0, 1))


def _clear_view(dataset: Dataset, row: int) -> Array:
    return _view(dataset.image(row), dataset.measurements["landmarks"][row].astype(float))


def _view(image: Rgb, landmarks: Points) -> Array:
    return judge_views.identity_view(geometry.crop(image, judge_views.to_head(landmarks), judge_views.HEAD))


if __name__ == "__main__":
    typer.run(main)
