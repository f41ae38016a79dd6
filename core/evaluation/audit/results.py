"""What an audit found, as a verdict, tables and sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from mien.core.base.choices import Verdict
from mien.core.base.tables import as_html
from mien.core.evaluation.audit import agreement
from mien.core.evaluation.audit.attacks import ATTACKERS, Attack
from mien.core.evaluation.audit.measures_attack import RAW
from mien.core.evaluation.audit.outputs import Finding, Likeness, Output, Searched
from mien.core.evaluation.audit.recognizers import Recognizer
from mien.core.evaluation.audit.strangers import Strangers

_COLUMNS = ["file", "seconds", "face", "similarity", "matches", "expression", "output", "nearest", "highest"]
_DECIMALS = {"seconds": 3, "similarity": 3, "expression": 0, "highest": 3}
_CONCLUSIONS = {
    Verdict.PASSED: "Passed.",
    Verdict.FAILED: "Failed.",
    Verdict.NOT_VERIFIED: "Not verified: this recogniser can fail an output, but can't clear one.",
}


@dataclass
class Audit:
    recognizer: Recognizer
    searched: list[Searched] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)  # why, by the original's name if there is one
    strangers: Strangers | None = None
    bar: float = 0  # the similarity from which a single face matches
    attacks: dict[str, Attack] = field(default_factory=dict)
    attacks_on_measures: dict[str, Attack] = field(default_factory=dict)
    attacks_on_movement: dict[str, Attack] = field(default_factory=dict)

    @property
    def verdict(self) -> Verdict:
        if self.leaks or self.unchecked:
            return Verdict.FAILED
        return Verdict.NOT_VERIFIED if self.recognizer.steered or not self.searched else Verdict.PASSED

    @property
    def leaks(self) -> list[str]:
        """The originals whose outputs match. An output that has none stands for the one it shows."""
        return list(dict.fromkeys(output.original or str(f.nearest) for output, f in self._matches()))

    def match_lines(self) -> list[str]:
        """One for each output that matches."""
        worst = {o.name: (o, f) for o, f in sorted(self._matches(), key=lambda pair: pair[1].highest or 0)}
        return [self._described(*worst[name]) for name in sorted(worst)]

    def face_table(self) -> pd.DataFrame:
        rows = []
        for output, f in self._findings():
            similarity, readings, *_ = f.own or Likeness(None)
            rows.append(
                (output.original, f.seconds, f.number, similarity, f.matches, readings and readings.overlap)
                + (output.name, f.nearest, f.highest)
            )
        table = pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_DECIMALS, float)).round(_DECIMALS)
        return table if table.seconds.notna().any() else table.drop(columns="seconds")

    @cached_property
    def readings(self) -> pd.DataFrame:
        """Of each face that can be read before and after, by Mien's own reader."""
        return agreement.readings_table(
            (output.name, f.own.track + 1, f.seconds, f.own.readings)
            for output, f in self._findings()
            if f.own and f.own.readings
        )

    def agreement_table(self) -> pd.DataFrame:
        """A row for each measure."""
        return agreement.agreement_table(self.readings)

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
        """It names no file and no person, since a shared set carries it."""
        table = self.face_table()
        text = f"{_CONCLUSIONS[self.verdict]} {table.matches.sum():,} of {len(table):,} faces still match an original."
        if "seconds" in table:
            text += " In a clip, each frame's face counts."
        if self.unchecked:
            text += f" Files that could not be checked: {len(self.unchecked):,}."
        if self.strangers:
            text += (
                f" Strangers give a similarity of {self.strangers.mean:.2f} ± {self.strangers.deviation:.2f}"
            )
            text += f", and among this many faces a single one matches from {self.bar:.2f}."
        if (table.matches & (table.highest < self.bar - 0.001)).any():
            text += (
                " Most outputs are closer to their own original than 99 in 100 strangers, so those match too."
            )
        if len(self.readings):
            text += f" Mien's own reader can read {len(self.readings):,} faces before and after. "
            text += agreement.in_words(self.agreement_table())
        if self.attacks:
            worst = max(ATTACKERS, key=lambda name: self.attacks[name].rank_1[0])
            text += f" The worst attacker, {worst}, names {self.attacks[worst].rank_1[0]:.0f}% of the people."
        for way, attacks in (
            ("the measures files", self.attacks_on_measures),
            ("movement in the clips", self.attacks_on_movement),
        ):
            if named := {name: attack.rank_1[0] for name, attack in attacks.items()}:
                raw, chance = named.pop(RAW), 100 / len(set(attacks[RAW].people))
                worst = max(named, key=named.__getitem__)
                text += f" By {way}, the worst attacker, {worst}, names {named[worst]:.0f}%"
                text += f" (by the originals' readings {raw:.0f}%, by chance {chance:.0f}%)."
        return text

    def lines(self) -> list[str]:
        """The files that match or could not be checked."""
        unchecked = (f"Not checked: {name}: {why}" for name, why in self.unchecked.items())
        return [*(f"Match: {line}" for line in self.match_lines()), *unchecked]

    def _repr_html_(self) -> str:
        tables = [self.face_table(), self.agreement_table(), *([self.attack_table()] if self.attacks else [])]
        return as_html([self.summary(), self.recognizer.notice(), *self.lines()], tables)

    def _findings(self) -> Iterator[tuple[Output, Finding]]:
        return ((searched.output, finding) for searched in self.searched for finding in searched.findings)

    def _matches(self) -> Iterator[tuple[Output, Finding]]:
        return (pair for pair in self._findings() if pair[1].matches)

    def _described(self, output: Output, finding: Finding) -> str:
        when = "" if finding.seconds is None else f" at {finding.seconds:.2f} s"
        if finding.own and (finding.highest or 0) < self.bar:
            return f"{output.name}{when} is close to {output.original} ({finding.own.similarity:.2f})"
        return f"{output.name}{when} shows a face of {finding.nearest} ({finding.highest:.2f})"
