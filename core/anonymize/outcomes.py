"""What was done to each face, and which moments of a clip deserve a look."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.video.casting import Part

Box = tuple[int, int, int, int]  # left, top, right, bottom
JOIN_SECONDS = 0.5
UNCHANGED = "no face was found, so the picture is unchanged"
GREYED = "no face was found, so the picture is plain grey"


class Action(StrEnum):
    REDRAWN = "redrawn"
    OBSCURED = "obscured"  # by a control method
    FILLED = "filled"
    OMITTED = "omitted"  # no portrait could be drawn
    LEFT = "left"  # visible, at the user's wish

    @staticmethod
    def taken(replaced: bool, in_place: bool, invents: bool) -> "Action":
        if replaced:
            return Action.REDRAWN if invents else Action.OBSCURED
        return Action.FILLED if in_place else Action.OMITTED


@dataclass(frozen=True)
class FaceOutcome:
    box: Box
    action: Action
    why: str
    confidence: float | None = None


@dataclass
class Person:
    """One track of a clip."""

    track: int
    start: float  # seconds
    end: float
    size: int = 0  # of its largest box
    frames: dict[str, int] = field(default_factory=dict)  # by action

    @property
    def action(self) -> str:
        return max(self.frames, key=self.frames.__getitem__)


@dataclass
class Span:
    start: float
    end: float
    why: str
    withheld: bool = False  # these frames are plain grey

    def __str__(self) -> str:
        start, end = ("{:.0f}:{:05.2f}".format(*divmod(round(t, 2), 60)) for t in (self.start, self.end))
        return f"{start} to {end}: {self.why}"


class ClipAccount:
    def __init__(self, in_place: bool, invents: bool) -> None:
        self.to_review: list[Span] = []
        self.found_somebody = False
        self._in_place, self._invents = in_place, invents
        self._people: dict[int, Person] = {}
        self._latest: dict[str, Span] = {}

    def add(self, seconds: float, parts: "list[Part]") -> None:
        now = round(seconds, 3)
        for part in parts:
            action, face = (
                Action.taken(part.role is not None, self._in_place, self._invents),
                part.placement.face,
            )
            person = self._people.setdefault(part.person, Person(part.person, now, now))
            person.end, person.frames[action] = now, person.frames.get(action, 0) + 1
            person.size = max(person.size, round(face.detection.size) if face else 0)
            self.found_somebody |= part.placement.found
            if part.why:
                self._review(now, action, f"a face is {action} ({part.why})")
        if self._in_place and not parts:
            self._review(now, UNCHANGED, UNCHANGED)

    def withhold(self, seconds: float) -> None:
        self._review(round(seconds, 3), GREYED, GREYED)

    def frames(self) -> Counter[str]:
        """Faces in frames, by action."""
        return sum((Counter(person.frames) for person in self._people.values()), Counter[str]())

    def people(self) -> list[Person]:
        """The largest first."""
        return sorted(self._people.values(), key=lambda person: -person.size)

    def _review(self, now: float, kind: str, why: str) -> None:
        if kind not in self._latest or now - self._latest[kind].end > JOIN_SECONDS:
            self._latest[kind] = Span(now, now, why, kind == GREYED)
            self.to_review.append(self._latest[kind])
        self._latest[kind].end = now
