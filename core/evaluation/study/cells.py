"""The cells of a study: each method, with each landmark set, on each data set, under each protocol."""

from dataclasses import dataclass
from enum import StrEnum
from functools import partial

CLEAR, PORTRAIT, RUN, COMPARED = "clear", "default-portrait", "run", "compared"
ALL, ABOVE_MEAN, TOP, WEIGHTED, RANDOM, POSE = (
    "all 68",
    "above the mean",
    "top 12",
    "weighted",
    "random 12",
    "pose only",
)
# How many of the best, of random and of the worst landmarks are tried. All 68 end each curve.
SWEEPS = {"top": (4, 8, 12, 24, 40), "random": (4, 12, 40), "bottom": (4, 12, 40)}
FACE_ATTACKERS = ("ignorant", "informed", "retrained", "reversal")  # they see the face alone
ATTACKERS = {
    "ignorant": "knows clear photos of everyone",
    "informed": "anonymizes those photos too, with another key",
    "retrained": "trains on anonymized photos",
    "reversal": "trains a network to undo the method, and knows clear photos",
    "context": "greys out the face and goes by hair, outline and background",
}
_TITLES = {
    CLEAR: "Clear photos",
    "grey": "Grey mask",
    "blur": "Blur",
    "pixelate": "Pixelation",
    "default": "Mien, face",
    PORTRAIT: "Mien, portrait",
}
MMDA, PROXY, ADVERSARIAL, THESIS_GAN = "mmda", "proxy", "adversarial", "thesis-gan"
OTHER_SYSTEMS = {
    MMDA: "MMDA, new identity",
    PROXY: "Proxy faces (Agarwal)",
    ADVERSARIAL: "Adversarial transform (Narula)",
}


class Protocol(StrEnum):
    STRICT = "strict"
    THESIS = "thesis"


@dataclass(frozen=True)
class Cell:
    dataset: str
    protocol: Protocol
    method: str
    selection: str = ""  # for the method "landmarks" and THESIS_GAN; for RUN and COMPARED, which one
    source: str = ""  # the data set that was ranked for it, and that THESIS_GAN was fine-tuned on
    privacy: float = 0  # for the default anonymizer

    @property
    def landmarks(self) -> str:
        return f"{self.selection} from {self.source}" if self.source else self.selection

    @property
    def title(self) -> str:
        if self.privacy:
            return f"{_TITLES[self.method]}, privacy {self.privacy:g}"
        if self.method == COMPARED:
            return self.selection
        if self.method == THESIS_GAN:
            return f"Thesis's GAN, {self.landmarks}"
        return (_TITLES | OTHER_SYSTEMS).get(self.method) or self.landmarks[0].upper() + self.landmarks[1:]


def sweep_of(selection: str) -> tuple[str, int] | None:
    """Such as ("top", 12)."""
    way, _, count = selection.partition(" ")
    return (way, int(count)) if way in SWEEPS and count.isdigit() else None


def cells_of(datasets: list[str], quick: bool) -> list[Cell]:
    """The thesis protocol has only the cells of the published tables."""
    tabled = [(ALL, ""), *((selection, source) for source in datasets for selection in (ABOVE_MEAN, TOP))]
    cells = []
    for dataset in datasets:
        strict = partial(Cell, dataset, Protocol.STRICT)
        sets = [*tabled, (WEIGHTED, dataset), (RANDOM, ""), (POSE, "")]
        sets += [(f"{way} {k}", dataset * (way != "random")) for way, ks in SWEEPS.items() for k in ks]
        cells += [strict(method) for method in _TITLES]
        cells += [strict(method, privacy=p) for method in ("default", PORTRAIT) for p in (0.5, 1)]
        cells += [strict(method) for method in OTHER_SYSTEMS]
        cells += [strict("landmarks", *chosen) for chosen in dict.fromkeys(sets)]
        cells += [strict(THESIS_GAN, *chosen) for chosen in tabled]
    for dataset in [] if quick else datasets:
        cells.append(Cell(dataset, Protocol.THESIS, CLEAR))
        cells += [Cell(dataset, Protocol.THESIS, THESIS_GAN, *chosen) for chosen in tabled]
    return cells
