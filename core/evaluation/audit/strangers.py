"""What counts as a match: a likeness that strangers would not reach in as many tries."""

from dataclasses import dataclass
from statistics import NormalDist, median

import numpy as np
from scipy.stats import binom

from mien.core.base.arrays import Array, Rgb
from mien.core.base.models import ASSETS
from mien.core.base.pools import parallel_map
from mien.core.base.runtime import once
from mien.core.evaluation.audit.gallery import Gallery
from mien.core.evaluation.audit.outputs import Searched
from mien.core.faces.detect import detect
from mien.core.media.read import read_rgb

FALSE_ALARM = 1e-5  # that strangers fail an audit if their similarities are normal; real tails are heavier
CLOSE = 0.01  # the share of strangers who resemble a face closely


@dataclass(frozen=True)
class Strangers:
    mean: float
    deviation: float

    def level(self, share: float) -> float:
        """The similarity that this share of them exceeds."""
        return self.mean - self.deviation * NormalDist().inv_cdf(share)


def strangers_to(gallery: Gallery) -> Strangers:
    """Mien's invented people are strangers to everyone. A set's own faces may all be one person's, or leaks."""
    recognizer = gallery.recognizer
    invented = np.array(list(parallel_map(lambda face: recognizer.embed(*face), _invented_faces())))
    similarities = recognizer.similarity(invented, gallery.embeddings)
    return Strangers(float(similarities.mean()), float(similarities.std()))


def mark_matches(outputs: list[Searched], gallery: Gallery) -> tuple[Strangers, float]:
    """Gives the strangers' similarities, and the one from which a single face is a match."""
    strangers, recognizer = strangers_to(gallery), gallery.recognizer
    findings = [f for searched in outputs for f in searched.findings if f.highest is not None]
    tries = max(1, len(findings)) * len(gallery.names)
    bar = float(np.clip(strangers.level(FALSE_ALARM / tries), recognizer.threshold, recognizer.certain))
    for finding in findings:
        # Recognisers find ears, hair and patterns like any face that they can't read.
        finding.matches = (finding.highest or 0) >= (recognizer.same_picture if finding.doubtful else bar)
    _mark_weak_method(outputs, strangers.level(CLOSE))
    return strangers, bar


def _mark_weak_method(outputs: list[Searched], close: float) -> None:
    """A blur leaves no face beyond doubt, but most of them close to their own: a sign test over the files."""
    files = [
        [
            (finding, finding.own.similarity)
            for finding in searched.findings
            if finding.own and not finding.own.doubtful
        ]
        for searched in outputs
    ]
    shown = [kept for file in files if (kept := [(f, own) for f, own in file if own is not None])]
    alike = [file for file in shown if median(own for _, own in file) > close]
    if binom.sf(len(alike) - 1, len(shown), 0.5) < FALSE_ALARM:
        for finding, own in (pair for file in alike for pair in file):
            finding.matches |= own > close


@once
def _invented_faces() -> list[tuple[Rgb, Array]]:
    images = [read_rgb(path) for path in sorted(ASSETS.glob("demo/*/[hn]*/1.jpg"))]  # happy and neutral
    return [(image, detect(image, thorough=False)[0].keypoints) for image in images]
