"""A study's results as people read them, beside the published ones."""

import re

import numpy as np
import pandas as pd

from mien.core.base.shelves import RUNS
from mien.core.evaluation.study import cells
from mien.core.evaluation.study.cells import ATTACKERS, CLEAR, Protocol
from mien.core.evaluation.study.results import Study

WORST, FACE_ALONE = "worst", "face"
LABELS = {FACE_ALONE: "Face alone, worst attacker", WORST: "Whole picture, worst attacker"}
THESIS = "R. Ramesh, Emotion Detection with Privacy Preservation Using Adversarial Learning, MS thesis, Texas A&M University, 2021"
GENERATORS = {
    cells.THESIS_GAN: "the thesis's GAN, which a full study fine-tunes on the set that was ranked (for all 68, on the one tested)",
    "landmarks": "Mien's generator, which saw neither set",
}
_ACROSS = (CLEAR, "default", cells.PORTRAIT, cells.THESIS_GAN)
_COLUMNS = ("Clear", "All 68", "Above the mean", "Top 12")
# Emotion and identity accuracy by data set and the set that the landmarks came from: tables 4.1 to 4.4.
_PUBLISHED: dict[tuple[str, str], list[tuple[float, float] | None]] = {
    ("Yale", "Yale"): [(83.71, 48.44), (38.84, 30.36), (71.88, 27.34), (55.47, 10.74)],
    ("JAFFE", "JAFFE"): [(89.66, 99.55), (20.54, 88.17), (32.37, 79.32), (25.74, 47.77)],
    ("Yale", "JAFFE"): [(83.71, 48.44), None, (51.54, 27.34), (62.48, 0.0)],
    ("JAFFE", "Yale"): [(89.66, 99.55), None, (26.34, 95.31), (30.12, 47.29)],
}
WHY_NOT_CLOSER = "A higher PSNR and a lower LPIPS mean closer to the original. That is not better here: the closest picture is the real face."


def attackers_of(study: Study) -> list[str]:
    return [name for name in ATTACKERS if study.table[f"identity_{name}"].notna().any()]


def views_of(study: Study) -> list[str]:
    """Whose identity figure can be shown: the worst on the face alone, on the whole picture, or one attacker's."""
    return [*[FACE_ALONE] * bool(study.content.get("face_alone")), WORST, *attackers_of(study)]


def sweeps(study: Study, dataset: str, attacker: str) -> pd.DataFrame:
    """The landmark sets that differ in k alone, with their `way`. All 68 end each."""
    table = points(study, dataset, attacker=attacker)
    table = table[(table.method == "landmarks") & table.source.isin(["", dataset])]
    ways = table.selection.map(lambda selection: (cells.sweep_of(selection) or [None])[0])
    curves = [table[(ways == way) | (table.selection == cells.ALL)].assign(way=way) for way in cells.SWEEPS]
    return pd.concat([curve.sort_values("k") for curve in curves if len(curve) > 1])


def points(
    study: Study, dataset: str, protocol: str = Protocol.STRICT, attacker: str = WORST
) -> pd.DataFrame:
    """The methods of one data set, with `identity` by that attacker, and whether each is on the Pareto front."""
    table = study.table[(study.table.dataset == dataset) & (study.table.protocol == protocol)]
    if attacker != WORST:
        table = table.assign(
            **{f"identity{end}": table[f"identity_{attacker}{end}"] for end in ("", "_low", "_high")}
        )
    worth = np.c_[table.emotion, -table.identity]
    beaten = ((worth[None] >= worth[:, None]).all(2) & (worth[None] > worth[:, None]).any(2)).any(1)
    runs = {f"Run {name}{end}" for name in RUNS.names() for end in ("", ", repeated in each fold")}
    deleted = (table.method == cells.RUN) & ~table.title.isin(runs)
    return table.assign(front=~beaten, title=table.title.mask(deleted, table.title + " (deleted)"))


def method_table(study: Study, dataset: str, protocol: str = Protocol.STRICT) -> pd.DataFrame:
    table = points(study, dataset, protocol)

    def figure(column: str, digits: int = 0) -> pd.Series:
        return table[column].map(lambda value: "" if pd.isna(value) else f"{value:.{digits}f}")

    def with_interval(column: str) -> pd.Series:
        return figure(column) + " (" + figure(f"{column}_low") + " to " + figure(f"{column}_high") + ")"

    return pd.DataFrame(
        {
            "Method": table.title,
            "Emotion %": with_interval("emotion"),
            "Named %, whole picture": with_interval("identity"),
        }
        | ({"Named %, face alone": with_interval("identity_face")} if FACE_ALONE in views_of(study) else {})
        | {name.capitalize(): figure(f"identity_{name}") for name in attackers_of(study)}
        | {"PSNR, dB": figure("psnr", 1), "LPIPS": figure("lpips", 3)}
    )


def about(study: Study, dataset: str, protocol: str) -> str:
    """What every table and export states beside its figures."""
    first = points(study, dataset, protocol).iloc[0]
    return (
        f"{dataset}, {protocol} protocol{', quick' * study.content['quick']}; "
        f"chance is {first.emotion_chance:.0f}% for the emotion and {first.identity_chance:.1f}% for the person"
    )


def about_transfer(study: Study, pair: list[str], protocol: str, attacker: str, generator: str) -> str:
    who = LABELS.get(attacker, f"The {attacker} attacker")
    sets = ". ".join(about(study, dataset, protocol) for dataset in pair)
    return f"Emotion % / identity %. Drawn by {GENERATORS[generator]}. {who}. {sets}"


def about_across(study: Study, dataset: str, other: str) -> str:
    quick = ", quick" * study.content["quick"]
    return f"Emotion read on {dataset}, by judges trained on other people of it and on {other}. Strict protocol{quick}"


def generators_of(study: Study, protocol: str) -> list[str]:
    """The methods that draw from landmarks."""
    return [
        method for method in GENERATORS if method in set(study.table.method[study.table.protocol == protocol])
    ]


def transfer(study: Study, pair: list[str], protocol: str, attacker: str, generator: str) -> pd.DataFrame:
    """The thesis's tables 4.1 to 4.4 for a pair of data sets, a row for each figure."""
    rows = []
    for dataset, source in sorted(((d, s) for d in pair for s in pair), key=lambda both: both[0] != both[1]):
        table = points(study, dataset, protocol, attacker)
        drawn = table[(table.method == generator) & table.source.isin(["", source])].set_index("selection")
        wanted = (
            table.set_index("method").loc[CLEAR],
            *(drawn.loc[selection] for selection in (cells.ALL, cells.ABOVE_MEAN, cells.TOP)),
        )
        rows += [
            (dataset, source, column, row.emotion, row.identity)
            for column, row in zip(_COLUMNS, wanted, strict=True)
        ]
    return pd.DataFrame(rows, columns=["dataset", "source", "column", "emotion", "identity"])


def across_table(study: Study, dataset: str, other: str) -> pd.DataFrame:
    """The emotions that two sets share, read by judges of each. Empty where they share fewer than two."""
    rows = []
    for cell, figures in zip(study.cells, study.content["cells"], strict=True):
        read = figures.get("emotion_across", {}).get(other)
        if read and cell.dataset == dataset and not cell.privacy and cell.method in _ACROSS:
            emotions = read["emotions"]
            rows.append(
                {"Method": cell.title, "Tested on": dataset, "Emotions": ", ".join(emotions)}
                | {"Chance %": f"{100 / len(emotions):.0f}"}
                | {
                    f"Judge trained on {name}, %": "{:.0f} ({:.0f} to {:.0f})".format(*read[side])
                    for name, side in ((dataset, "own"), (other, "foreign"))
                }
            )
    return pd.DataFrame(rows)


def published_transfer() -> pd.DataFrame:
    rows = [
        (*pair, column, *both)
        for pair, row in _PUBLISHED.items()
        for column, both in zip(_COLUMNS, row, strict=True)
        if both
    ]
    return pd.DataFrame(rows, columns=["dataset", "source", "column", "emotion", "identity"])


def transfer_table(figures: pd.DataFrame) -> pd.DataFrame:
    """Cells read emotion / identity."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for dataset, source, column, emotion, identity in figures.itertuples(index=False):
        row = rows.setdefault(
            (dataset, source), {"Data": dataset, "Landmarks from": source} | dict.fromkeys(_COLUMNS, "")
        )
        row[column] = f"{emotion:.0f} / {identity:.0f}"
    return pd.DataFrame(rows.values())


def file_name(study: Study, *parts: str) -> str:
    """Without an ending. A set's name may be in any script, and its number keeps two sets apart."""
    numbered = [f"{study.datasets.index(p) + 1}-{p}" if p in study.datasets else p for p in parts]
    return re.sub(r"\W+", "-", " ".join([*numbered, *["quick"] * study.content["quick"]])).strip("-").lower()


def weaknesses(study: Study, dataset: str) -> list[str]:
    """Why this data set's figures are weak evidence."""
    clear = points(study, dataset, attacker="ignorant").set_index("method").loc[CLEAR]
    reasons = {
        "is synthetic": clear.synthetic,
        "has only two expressions, so a smile alone decides the emotion": clear.emotion_chance >= 50,
        f"has only {clear.people} people, so intervals are wide": clear.people < 20,
        "gives a weak emotion judge, under 65% on clear photos": clear.emotion < 65,
        "gives a weak identity judge, under 90% on clear photos": clear.identity < 90,
    }
    return [f"{dataset} {reason}." for reason, holds in reasons.items() if holds]
