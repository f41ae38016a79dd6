"""What is done to each person of a clip, frame by frame, and the moments that deserve a look."""

from dataclasses import asdict
from typing import NamedTuple

from mien.core.base.arrays import Rgb
from mien.core.base.edits import Do
from mien.core.pipeline.covers import Cover
from mien.core.pipeline.outcomes import Action, Span, TrackOutcome
from mien.core.pipeline.tracking.people import TrackedFace

JOIN_SECONDS = 0.5
UNCHANGED = "no face was found, so the picture is unchanged"
GREYED = "no face was found, so the picture is plain grey"
PRINT = "something like a face is left as it is, since it seems printed on a shirt"


class Done(NamedTuple):
    face: TrackedFace
    action: Action
    unseen: tuple[str, ...] = ()

    @property
    def is_a_face(self) -> bool:
        return self.action is not Action.DISMISSED


class ClipLog:
    def __init__(self, cover: Cover) -> None:
        self.tracks: dict[int, TrackOutcome] = {}
        self.pictures: dict[int, Rgb] = {}
        self.review: list[Span] = []
        self.found_somebody = False
        self._cover, self._latest = cover, dict[str, Span]()

    def add(self, seconds: float, faces: list[Done], withheld: bool, has_print: bool) -> None:
        now = round(seconds, 3)
        for done in faces:
            self._add(now, done)
        if withheld:
            self._note(now, GREYED, GREYED, withheld)
        elif not (self._cover.portraits or faces):
            why = UNCHANGED if self._cover.in_place else GREYED
            self._note(now, why, why)
        if has_print and self._cover.in_place:
            self._note(now, PRINT, PRINT)

    def _add(self, now: float, done: Done) -> None:
        (face, action, unseen), number = done, done.face.person.number
        seen, first = face.placement.face, face.placement.track.person
        if number not in self.tracks:
            self.tracks[number] = TrackOutcome(number, now, now, face=asdict(first.first_seen))
        track = self.tracks[number]
        track.end, track.frames[action] = now, track.frames.get(action, 0) + 1
        track.size = max(track.size, round(seen.detection.size) if seen else 0)
        track.participant = first.has(Do.PARTICIPANT)
        for part in unseen:
            track.unseen[part] = track.unseen.get(part, 0) + 1
        if first.picture is not None:
            self.pictures[number] = first.picture
        self.found_somebody |= face.placement.found and done.is_a_face
        if action is Action.LEFT:
            self._note(now, f"{action} {number}", f"person {number} is left visible")
        elif face.why and done.is_a_face:
            self._note(now, action, f"a face is {action} ({face.why})")

    def _note(self, now: float, kind: str, why: str, withheld: bool = False) -> None:
        if kind not in self._latest or now - self._latest[kind].end > JOIN_SECONDS:
            self._latest[kind] = Span(now, now, why, withheld)
            self.review.append(self._latest[kind])
        self._latest[kind].end = now
