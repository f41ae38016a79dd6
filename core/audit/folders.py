"""Auditing a folder of anonymized photos and clips against the folder of originals."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from core.audit.attacks import ATTACKS, Attack, attack, stranger_matches
from core.audit.faces import FaceAudit
from core.audit.media import audit_media
from core.audit.recognizers import Recognizer
from core.audit.verdict import Verdict
from core.datasets.entries import Entry
from core.datasets.listing import UnknownLayout, list_photos
from core.errors import MienError, NotMedia
from core.files import digest_of, files_under
from core.media.formats import format_named_by
from core.models import ModelError
from core.pools import Progress, map_each, quietly
from core.study.cells import ATTACKERS

MIN_PEOPLE = 3


class Pair(NamedTuple):
    original: Path
    outputs: list[Path]
    portraits: bool


@dataclass
class Audit:
    faces: dict[str, list[FaceAudit]] = field(default_factory=dict)  # by the original's file name
    unchecked: dict[str, str] = field(default_factory=dict)  # why
    attacks: dict[str, Attack] = field(default_factory=dict)
    stranger_matches: float = 0  # percent of the pairs of an output and another person's original
    steered: bool = False

    @property
    def leaks(self) -> list[str]:
        return [name for name, faces in self.faces.items() if any(face.matches for face in faces)]

    @property
    def verdict(self) -> Verdict:
        if self.leaks or self.unchecked:
            return Verdict.FAILED
        return Verdict.NOT_VERIFIED if self.steered else Verdict.PASSED

    def face_table(self) -> pd.DataFrame:
        rows = [
            (file, f.seconds, f.number, round(f.similarity, 3), f.matches, f.expression)
            for file, faces in self.faces.items()
            for f in faces
        ]
        table = pd.DataFrame(rows, columns=["file", "seconds", "face", "similarity", "matches", "expression"])
        table = table.astype({"seconds": float, "expression": float}).round({"seconds": 3, "expression": 0})
        return table if table.seconds.notna().any() else table.drop(columns="seconds")

    def attack_table(self) -> pd.DataFrame:
        rows = [
            (name, "{:.1f} ({:.1f} to {:.1f})".format(*a.rank_1), a.equal_error_rate, a.linkability)
            for name, a in self.attacks.items()
        ]
        rows.append(("chance", f"{100 / len(set(self.attacks['ignorant'].people)):.1f}", 50.0, 0.0))
        return pd.DataFrame(rows, columns=["attacker", "rank-1 %", "equal error rate %", "linkability"])

    def worst_people(self, count: int = 5) -> dict[str, float]:
        """How often each is named, in percent of all the attackers' tries."""
        tries = pd.concat(
            pd.Series(100 * self.attacks[name].hits, self.attacks[name].people) for name in ATTACKERS
        )
        return dict(tries.groupby(level=0).mean().nlargest(count))

    def summary(self) -> str:
        table = self.face_table()
        text = f"{table.matches.sum():,} of {len(table):,} faces still match their original."
        if "seconds" in table:
            text += " In a clip, each frame's face counts."
        if table.expression.notna().any():
            text += f" The expression agrees {table.expression.mean():.0f}% on the {table.expression.count():,} where it can be read (by Mien's own reader)."
        if self.attacks:
            worst = max(ATTACKERS, key=lambda name: self.attacks[name].rank_1[0])
            text += f" By chance, {self.stranger_matches:.1f}% match another person's original."
            text += f" The worst attacker, {worst}, names {self.attacks[worst].rank_1[0]:.0f}% of the people."
        return text


def audit_folders(
    originals: Path, anonymized: Path, recognizer: Recognizer, progress: Progress = quietly
) -> Audit:
    pairs = _pairs(originals, anonymized)
    try:
        entries = list_photos(originals)[2] if originals.is_dir() else []
    except UnknownLayout:
        entries = []
    audit = audit_pairs(pairs, entries, recognizer, progress)
    if not audit.faces:
        reason = next((f" {name}: {why}." for name, why in audit.unchecked.items()), "")
        raise MienError(
            f"No face in {originals} has a counterpart in {anonymized}. Outputs need their originals' names and folders.{reason}"
        )
    return audit


def audit_pairs(
    pairs: dict[str, Pair], entries: list[Entry], recognizer: Recognizer, progress: Progress = quietly
) -> Audit:
    """`entries` label the originals, by the names that `pairs` has them under."""
    audit = Audit(steered=recognizer.steered)

    def check(pair: Pair) -> list[FaceAudit] | str | None:
        try:
            return audit_media(*pair, recognizer, bool(entries), progress if len(pairs) == 1 else quietly)
        except ModelError:
            raise
        except (MienError, OSError) as error:
            return None if isinstance(error, NotMedia) and not pair.outputs else str(error)

    outcomes = map_each(check, list(pairs.values()))
    for outcome, name in zip(progress(outcomes, len(pairs), "Auditing"), pairs, strict=True):
        if isinstance(outcome, str):
            audit.unchecked[name] = outcome
        elif outcome:
            audit.faces[name] = outcome
    if labelled := _labelled(entries, pairs, audit):
        firsts = [audit.faces[entry.file][0].embeddings for entry in labelled]
        embeddings = {kind: np.array([first[kind] for first in firsts]) for kind in firsts[0]}
        people, emotions = np.array([(entry.person, entry.emotion) for entry in labelled]).T
        audit.attacks = {name: attack(name, embeddings, people, emotions, recognizer) for name in ATTACKS}
        audit.stranger_matches = stranger_matches(embeddings, people, recognizer)
    return audit


def _pairs(originals: Path, anonymized: Path) -> dict[str, Pair]:
    """By name, whatever the format. deface's `_anonymized` and Mien's portrait numbers are understood."""
    for path in (originals, anonymized):
        if not path.exists():
            raise MienError(f"{path} does not exist.")
    if originals.is_file() and anonymized.is_file():
        return {originals.name: Pair(originals, [anonymized], False)}
    if not (originals.is_dir() and anonymized.is_dir()):
        raise MienError("Give two folders, or two files.")

    def stem(path: Path, root: Path) -> str:
        return (path.with_suffix("") if format_named_by(path) else path).relative_to(root).as_posix()

    whole: dict[str, list[Path]] = defaultdict(list)
    numbered: dict[str, dict[int, Path]] = defaultdict(dict)
    for path in files_under(anonymized):
        whole[stem(path, anonymized).removesuffix("_anonymized")].append(path)
        if match := re.fullmatch(r"(.+)_([1-9]\d*)", stem(path, anonymized)):
            numbered[match[1]][int(match[2])] = path
    sources = [
        path
        for path in files_under(originals)
        if originals.samefile(anonymized) or not path.is_relative_to(anonymized)
    ]
    # With a.jpg and a_1.jpg among the originals, the name a_1 alone does not tell a portrait from a photo.
    portraits = sum(stem(path, originals) in numbered for path in sources) > sum(
        stem(path, originals) in whole for path in sources
    )
    pairs = {}
    for path in sources:
        name = stem(path, originals)
        outputs = (
            [p for _, p in sorted(numbered[name].items())]
            if portraits
            else sorted(whole[name], key=lambda p: p.suffix != path.suffix)
        )
        pairs[path.relative_to(originals).as_posix()] = Pair(path, outputs, portraits)
    return pairs


def _labelled(entries: list[Entry], pairs: dict[str, Pair], audit: Audit) -> list[Entry]:
    """The audited photos, without copies, of people who have two or more."""
    usable = [
        e
        for e in entries
        if e.person and not e.dropped and e.file in audit.faces and audit.faces[e.file][0].embeddings
    ]
    distinct = list({digest_of(pairs[entry.file].original): entry for entry in reversed(usable)}.values())
    photos = pd.Series([entry.person for entry in distinct]).value_counts()
    return (
        [entry for entry in distinct if photos[entry.person] > 1] if (photos > 1).sum() >= MIN_PEOPLE else []
    )
