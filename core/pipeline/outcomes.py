"""What was done to each file and face, and which moments of a clip deserve a look."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

Box = tuple[int, int, int, int]  # left, top, right, bottom


class Action(StrEnum):
    REDRAWN = "redrawn"
    OBSCURED = "obscured"  # by a control method
    FILLED = "filled"
    OMITTED = "omitted"  # left out of a cover that shows only what is drawn
    LEFT = "left"  # visible, at the user's wish
    DISMISSED = "dismissed"  # the user says that it is no face


class FileStatus(StrEnum):
    WRITTEN = "written"
    SKIPPED = "skipped"  # an earlier run wrote it
    WITHHELD = "withheld"
    FAILED = "failed"
    IGNORED = "ignored"  # not media


@dataclass(frozen=True)
class FaceOutcome:
    box: Box
    action: Action
    why: str
    confidence: float | None = None
    page: int = 1
    unseen: tuple[str, ...] = ()  # the parts that something hid
    participant: bool = False


@dataclass
class TrackOutcome:
    """One person of a clip."""

    track: int
    start: float  # seconds
    end: float
    size: int = 0  # of its largest box
    frames: dict[Action, int] = field(default_factory=dict)
    unseen: dict[str, int] = field(default_factory=dict)  # frames, by the part that something hid
    participant: bool = False
    face: dict[str, Any] = field(default_factory=dict)  # where it is first seen, as an edit names it

    @property
    def action(self) -> Action:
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


@dataclass
class FileOutcome:
    input: str
    status: FileStatus
    why: str = ""
    outputs: list[str] = field(default_factory=list)
    faces: list[FaceOutcome] = field(default_factory=list)  # of a photo
    tracks: list[TrackOutcome] = field(default_factory=list)  # of a clip
    review: list[Span] = field(default_factory=list)
    sound_dropped: bool = False
    stray: str = ""  # a file in OUT that has this input's name and is not from this run

    def as_json(self) -> dict[str, Any]:
        """The report's form, which lists a clip's tracks as its faces."""
        entry = asdict(self)
        entry["faces"] += [
            t | {"action": track.action} for t, track in zip(entry.pop("tracks"), self.tracks, strict=True)
        ]
        return entry


def main_face(faces: list[FaceOutcome]) -> FaceOutcome | None:
    """The one that a photo's labels describe: the participant, or else the largest."""
    real = [face for face in faces if face.action is not Action.DISMISSED]
    return min(real, key=lambda face: not face.participant, default=None)


def frames_by_action(tracks: Iterable[TrackOutcome]) -> Counter[Action]:
    return sum((Counter(track.frames) for track in tracks), Counter[Action]())
