"""What each training face is like. FairFace gives gender and age; the rest is model-labelled."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from mien.core.base.arrays import Array
from mien.core.base.pools import parallel_map
from mien.core.synthesis.cues import to_log
from mien.core.synthesis.face_model import TRAITS, apply_map
from mien.core.synthesis.surface import Surface
from mien.train.learning.corpus import Corpus
from mien.train.shipped.fit_face_model import Readings
from mien.train.shipped.least_squares import regression, residual

GLASSES_SHARE = 0.22  # of a corpus is dropped; somewhat more than wear glasses in FairFace
THIN_FRAMES_SHARE = 0.16  # of the rest
CHILDREN_SHARE = 0.17  # of the synthetic faces
# Synthetic faces that look like children. Their likenesses are found from these.
CHILDREN = (
    1, 8, 9, 18, 52, 83, 86, 87, 89, 91, 93, 95, 97, 100, 102, 133, 135, 442, 485, 487, 490, 537, 539, 543, 545, 547,
    549, 551, 560, 601,
)  # fmt: skip


def traits_of(corpus: Corpus, readings: Readings, photos: list[Path], labels: pd.DataFrame) -> Array:
    """A column for each of TRAITS. `labels` are FairFace's, by path."""
    table, count = labels.reindex(photos), len(corpus)
    synthetic = table.gender.isna().to_numpy()
    surface = Surface(readings.reference)
    rims, beards = np.array(list(parallel_map(lambda i: _rims_and_beard(corpus, surface, i), range(count)))).T
    seeds = synthetic & np.isin([photo.stem for photo in photos], [f"{number:04}" for number in CHILDREN])
    child = np.zeros(count)
    child[synthetic] = _spread(corpus.embeddings[synthetic], seeds[synthetic], CHILDREN_SHARE) > 0
    looks = np.c_[corpus.embeddings, readings.folds[:count], readings.pattern[:count]]
    traits = {
        "male": table.gender.map({"Male": 1, "Female": 0}),
        "age": table.age.str.extract(r"(\d+)")[0].astype(float),
        "child": child,
        "tone": readings.light[:count, :3].mean(1) - readings.light[:count, -2],
        "beard": residual(readings.light[:count], beards),
        # The edges miss thin frames. A regression taught by them learns what else glasses look like.
        "glasses": _spread(looks, rims > np.quantile(rims, 0.88), 0.13),
    }
    return np.array([traits[name] for name in TRAITS], float).T


def without_glasses(corpus: Corpus, surface: Surface, traits: Array) -> Array:
    """Which faces to keep. Even a few thin frames teach the generator to draw a ghost of glasses."""
    likelihood = traits[:, TRAITS.index("glasses")]
    kept = likelihood <= np.quantile(likelihood, 1 - GLASSES_SHARE)

    def edges(index: int) -> Array:
        green = cv2.GaussianBlur(to_log(surface.flatten(*corpus.face(index)))[..., 1], (0, 0), 0.8)
        strengths = np.abs(np.dstack(np.gradient(green)))
        usual, eyes = strengths[100:170, 40:150].mean() + 0.004, int(surface.reference[168, 1])
        band = cv2.resize(strengths[eyes - 20 : eyes + 52], (32, 18), interpolation=cv2.INTER_AREA)
        return np.log(0.3 + np.minimum(band, band[:, ::-1])[:, :16] / usual).ravel()

    signs = np.c_[corpus.embeddings, list(parallel_map(edges, range(len(corpus))))]
    # Those dropped so far teach a second sieve, which looks at the edges around the eyes.
    likelihood = _spread(signs, ~kept, 0.1)
    return np.asarray(kept & (likelihood <= np.quantile(likelihood[kept], 1 - THIN_FRAMES_SHARE)))


def _spread(signs: Array, marked: Array, share: float) -> Array:
    """Above 0 for the `share` of the faces that are most like the marked ones."""
    for _ in range(3):
        likeness = apply_map(regression(signs, marked, 1e-4), signs)
        likeness -= np.quantile(likeness, 1 - share)
        marked = likeness > 0
    return likeness


def _rims_and_beard(corpus: Corpus, surface: Surface, index: int) -> tuple[float, float]:
    grey = cv2.cvtColor(to_log(surface.flatten(*corpus.face(index))), cv2.COLOR_RGB2GRAY)
    (x, bridge), (_, lid), (_, chin) = np.rint(surface.reference[[168, 145, 199]]).astype(int)
    down, under_eyes = np.abs(cv2.Sobel(grey, -1, 0, 1)), np.r_[x - 58 : x - 24, x + 24 : x + 58]
    across_nose = down[bridge - 8 : bridge + 16, x - 6 : x + 7].mean(1).max()
    rims = down[lid + 9 : lid + 27, under_eyes].max(0).mean()
    lenses = grey[lid + 32 : lid + 40, under_eyes].mean() - grey[lid + 3 : lid + 11, under_eyes].mean()
    return across_nose + rims / 2 + 2 * max(0, lenses), -grey[chin - 8 : chin + 8, x - 30 : x + 30].mean()
