"""What the Attributes page shows."""

import json
from functools import lru_cache

import numpy as np
import pandas as pd

from mien.core.base.models import ASSETS
from mien.core.media.previews import jpeg
from mien.core.methods.alter import Alter
from mien.core.methods.attribute_edits import Edit
from mien.core.methods.base import Patch
from mien.core.methods.mmda import MMDA
from mien.core.methods.paste import on_plain_ground

RECORDED = ASSETS / "recorded/attributes.json"
SLIDES = "T. Sim and L. Zhang, Controllable Face Privacy, 2015"
INTENSITIES = (0.5, 1.0, 1.5, 2.0, 2.5)
MODES = ("gender", "race", "age")
# Changed rates in percent by the gender, race and age detectors, for each edit and intensity.
_PUBLISHED = {
    "gender": dict(
        zip(INTENSITIES, [(50, 31, 56), (63, 31, 19), (75, 31, 38), (88, 31, 38), (100, 31, 19)], strict=True)
    ),
    "race": dict(
        zip(INTENSITIES, [(38, 57, 19), (31, 64, 19), (44, 70, 47), (38, 76, 66), (31, 89, 28)], strict=True)
    ),
    "age": dict(
        zip(
            INTENSITIES,
            [(31, 25, 66), (38, 25, 84), (31, 12, 100), (38, 12, 100), (19, 25, 100)],
            strict=True,
        )
    ),
    "gender + race": {1.0: (45, 52, 23), 2.0: (60, 60, 68)},
    "gender + age": {1.0: (55, 26, 71), 2.0: (53, 25, 82)},
    "race + age": {1.0: (39, 54, 77), 2.0: (33, 72, 88)},
    "gender + race + age": {1.0: (36, 47, 72), 2.0: (50, 71, 82)},
}
_PUBLISHED_CONFIDENCE = {0.5: 0.9137, 1.0: 0.943, 1.5: 0.951, 2.0: 0.966}


@lru_cache(maxsize=8)
def semantic_faces(mmda: MMDA) -> dict[str, dict[str, bytes]]:
    alter = Alter(mmda, Edit())
    return {
        mode: {
            name: jpeg(on_plain_ground(Patch(*alter.semantic_face(mode, name)[:2], np.eye(2, 3))))
            for name in classes
        }
        for mode, classes in mmda.codes_.items()
    }


def experiment_tables() -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """Changed rates and identity matches, measured beside published, and how they were measured."""
    recorded = json.loads(RECORDED.read_bytes())
    rates = pd.DataFrame(
        {"Edit": row["edit"], "Intensity": row["intensity"]}
        | {f"{mode.capitalize()} β, %": round(100 * row["beta"][mode]) for mode in MODES}
        | {
            "Published: gender / race / age": " / ".join(
                map(str, _PUBLISHED[row["edit"]].get(row["intensity"], ()))
            )
        }
        for row in recorded["attributes"]
    )
    identity = pd.DataFrame(
        {
            "Intensity": row["intensity"],
            "Still match their original, %": round(100 * row["matched"], 1),
            "Mean similarity": round(row["similarity"], 2),
            "Published: Face++ confidence": str(_PUBLISHED_CONFIDENCE.get(row["intensity"], "")),
        }
        for row in recorded["identity"]
    )
    detectors = "; ".join(
        "{}: accuracy {accuracy:.0%}, true positives {true_positive:.0%}, false positives {false_positive:.0%}".format(
            mode, **figures
        )
        for mode, figures in recorded["detectors"].items()
    )
    return (
        rates,
        identity,
        f"Recorded on {recorded['faces']} FairFace validation faces. Detectors: {detectors}. Published figures are from {SLIDES}. Identity is measured by an independent MobileFaceNet.",
    )
