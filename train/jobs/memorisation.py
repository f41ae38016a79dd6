"""The check that a trained model does not give strangers the faces of the people it was trained on."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from mien.core.base.arrays import Array, Rgb
from mien.core.base.keys import Key
from mien.core.base.pools import parallel_map
from mien.core.faces import recognizer
from mien.core.faces.landmarks import find_faces
from mien.core.methods.base import Anonymizer
from mien.core.pipeline.photo import anonymize_image
from mien.core.pipeline.settings import Settings

DRAWS = 60
MATCH_DISTANCE = 0.5
ALLOWED_SHARE = 0.1


@dataclass(frozen=True)
class Memorisation:
    matches: int
    draws: int
    by_chance: int = 0  # the matches of a model that never saw those people

    @property
    def excess(self) -> int:
        return self.matches - self.by_chance

    @property
    def passed(self) -> bool:
        return self.draws > 0 and self.excess <= ALLOWED_SHARE * self.draws

    def __str__(self) -> str:
        text = f"{self.matches} of {self.draws} faces drawn for held-out people look like a training person"
        return text + f", and {self.by_chance} by chance" * bool(self.by_chance)


def check(
    anonymizer: Anonymizer, untrained: Anonymizer, strangers: list[Rgb], trained_on: Array
) -> Memorisation:
    """`trained_on` holds embeddings. Look-alikes exist, so a match is nearer than real strangers come."""
    probes = [(image, faces[:1]) for image in strangers if (faces := find_faces(image))]

    def nearest(image: Rgb, landmarks: Array) -> float:
        return float(cdist([recognizer.embed(image, landmarks)], trained_on).min())

    def redrawn(artist: Anonymizer, draw: int) -> float:
        image, faces = probes[draw % len(probes)]
        return nearest(
            anonymize_image(image, faces, Settings(artist, key=Key(bytes([draw])))).picture,
            faces[0].landmarks,
        )

    if not probes:
        return Memorisation(0, 0)
    limit = min(
        MATCH_DISTANCE,
        float(np.quantile([nearest(image, faces[0].landmarks) for image, faces in probes], 0.05)),
    )

    def matches(artist: Anonymizer) -> int:
        return sum(distance < limit for distance in parallel_map(partial(redrawn, artist), range(DRAWS)))

    found = matches(anonymizer)
    return Memorisation(found, DRAWS, matches(untrained) if found else 0)
