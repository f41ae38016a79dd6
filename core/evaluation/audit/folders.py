"""Auditing a folder of anonymized photos and clips against the folder of originals."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mien.core.base.arrays import Array
from mien.core.base.errors import MienError
from mien.core.base.files import digest_of, files_under
from mien.core.base.pools import Progress, quietly
from mien.core.datasets.entries import Entry
from mien.core.datasets.listing import UnknownLayout, list_photos
from mien.core.evaluation.audit import measures_attack
from mien.core.evaluation.audit.attacks import ATTACKS, Attack, attack
from mien.core.evaluation.audit.media import audit_media
from mien.core.evaluation.audit.outputs import Output
from mien.core.evaluation.audit.recognizers import Recognizer
from mien.core.evaluation.audit.results import Audit as Audit
from mien.core.media.formats import RECORDER_SUFFIXES, as_mp4, format_named_by
from mien.core.pipeline import measures_file

MIN_PEOPLE = 3
Habits = dict[str, tuple[Array, Array]]  # by original: as its output gives them away, and as it does itself


class Pair(NamedTuple):
    original: Path
    outputs: list[Path]
    portraits: bool


def audit_folders(
    originals: Path, anonymized: Path, recognizer: Recognizer, progress: Progress = quietly
) -> Audit:
    """Every file under `anonymized` is searched, whether or not its name leads to an original."""
    pairs = _pairs(originals, anonymized)
    try:
        entries = list_photos(originals)[2] if originals.is_dir() else []
    except UnknownLayout:
        entries = []
    root = anonymized if anonymized.is_dir() else anonymized.parent
    outputs = [
        output._replace(name=Path(output.name).relative_to(root).as_posix()) for output in _outputs(pairs)
    ]
    paired = {output.source for output in outputs}
    outputs += [
        Output(path.relative_to(root).as_posix(), path)
        for path in (files_under(anonymized) if anonymized.is_dir() else [])
        if path not in paired
    ]
    audit = _audit(pairs, outputs, entries, recognizer, progress)
    if not audit.unchecked and not audit.searched:
        raise MienError(f"{anonymized} holds no photo or video.")
    if not audit.unchecked and not audit.strangers:
        raise MienError(f"No face was found in {originals}, so there is nobody to look for.")
    return audit


def audit_pairs(
    pairs: dict[str, Pair], entries: list[Entry], recognizer: Recognizer, progress: Progress = quietly
) -> Audit:
    """`entries` label the originals, by the names that `pairs` has them under."""
    outputs = [output._replace(name=Path(output.name).name) for output in _outputs(pairs)]
    return _audit(pairs, outputs, entries, recognizer, progress)


def _outputs(pairs: dict[str, Pair]) -> list[Output]:
    return [
        Output(str(path), path, name, index if pair.portraits else None)
        for name, pair in pairs.items()
        for index, path in enumerate(pair.outputs)
    ]


def _audit(
    pairs: dict[str, Pair],
    outputs: list[Output],
    entries: list[Entry],
    recognizer: Recognizer,
    progress: Progress,
) -> Audit:
    labels = any(entry.person for entry in entries)
    audit = audit_media(
        {name: pair.original for name, pair in pairs.items()}, outputs, recognizer, progress, labels
    )
    faces = {str(s.output.original): s.for_attacks for s in audit.searched if s.for_attacks}
    if labelled := _labelled(entries, pairs, faces):
        firsts = [faces[entry.file] for entry in labelled]
        embeddings = {kind: np.array([first[kind] for first in firsts]) for kind in firsts[0]}
        people, emotions = np.array([(entry.person, entry.emotion) for entry in labelled]).T
        audit.attacks = {name: attack(name, embeddings, people, emotions, recognizer) for name in ATTACKS}
    if labels:
        audit.attacks_on_measures = _attack_habits(_in_measures_files(audit), pairs, entries)
        audit.attacks_on_movement = _attack_habits(_in_movement(audit), pairs, entries)
    return audit


def _read_outputs(audit: Audit) -> Iterator[tuple[Output, pd.DataFrame]]:
    """The main output of each original, with the readings of its person who is read most often."""
    by_output = dict(list(audit.readings.groupby(level="output")))
    for output in (searched.output for searched in audit.searched):
        if output.original and not output.portrait and output.name in by_output:
            yield output, max((x for _, x in by_output[output.name].groupby(level="person")), key=len)


def _in_measures_files(audit: Audit) -> Habits:
    return {
        str(output.original): (measures_attack.summary(written), measures_attack.summary(read["original"]))
        for output, read in _read_outputs(audit)
        for written in [measures_attack.written_readings(Path(f"{output.source!s}{measures_file.SUFFIX}"))]
        if written is not None
    }


def _in_movement(audit: Audit) -> Habits:
    return {
        str(output.original): (
            measures_attack.movement(read["copy"]),
            measures_attack.movement(read["original"]),
        )
        for output, read in _read_outputs(audit)
        if read.index.get_level_values("seconds").notna().sum() >= measures_attack.MIN_FRAMES
    }


def _attack_habits(habits: Habits, pairs: dict[str, Pair], entries: list[Entry]) -> dict[str, Attack]:
    if not (labelled := _labelled(entries, pairs, habits)):
        return {}
    people, emotions = np.array([(entry.person, entry.emotion) for entry in labelled]).T
    given, raw = ([habits[entry.file][side] for entry in labelled] for side in (0, 1))
    return measures_attack.attack_measures(given, raw, people, emotions)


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
    inner = anonymized.resolve()
    nested = originals.resolve() in inner.parents
    sources = [path for path in files_under(originals) if not (nested and inner in path.resolve().parents)]
    taken, stems = {str(path).casefold() for path in sources}, {stem(path, originals) for path in sources}

    def name_of(path: Path) -> str:
        """What its outputs are called. Of a.mts, Mien makes a.mts.mp4, and other tools a.mp4."""
        names = [stem(path, originals)]
        if not format_named_by(path):
            names.insert(0, stem(as_mp4(path, taken), originals))
        if path.suffix.lower() in RECORDER_SUFFIXES:
            names += {path.with_suffix("").relative_to(originals).as_posix()} - stems
        return next((name for name in names if name in whole or name in numbered), names[0])

    names = {path: name_of(path) for path in sources}
    # With a.jpg and a_1.jpg among the originals, the name a_1 alone does not tell a portrait from a photo.
    portraits = sum(name in numbered for name in names.values()) > sum(
        name in whole for name in names.values()
    )
    pairs = {}
    for path, name in names.items():
        outputs = (
            [p for _, p in sorted(numbered[name].items())]
            if portraits
            else [p for p in whole[name] if p.suffix == path.suffix] or whole[name]
        )
        pairs[path.relative_to(originals).as_posix()] = Pair(path, outputs, portraits)
    return pairs


def _labelled(entries: list[Entry], pairs: dict[str, Pair], audited: Container[str]) -> list[Entry]:
    """The audited files, without copies, of people who have two or more."""
    usable = [e for e in entries if e.person and not e.dropped and e.file in audited]
    distinct = list({digest_of(pairs[entry.file].original): entry for entry in reversed(usable)}.values())
    photos = pd.Series([entry.person for entry in distinct]).value_counts()
    return (
        [entry for entry in distinct if photos[entry.person] > 1] if (photos > 1).sum() >= MIN_PEOPLE else []
    )
