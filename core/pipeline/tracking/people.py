"""Giving each person of a clip their number and their stand-in."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.edits import Do
from mien.core.base.errors import MienError
from mien.core.faces.heads import hidden_parts
from mien.core.faces.measures import pose_of
from mien.core.media.clips import Clip
from mien.core.methods.base import FaceReplacer, Patch, rest_of
from mien.core.pipeline.decision import decide
from mien.core.pipeline.in_front import skin_of
from mien.core.pipeline.measures_file import rest_measures
from mien.core.pipeline.settings import Settings
from mien.core.pipeline.tracking.placing import Placement, Placer
from mien.core.pipeline.tracking.sightings import Keyframe, detected_frames
from mien.core.pipeline.tracking.tracks import CLEAR_WEIGHT, Track, Tracker

LASTING_EVIDENCE = 10 * CLEAR_WEIGHT  # a signing hand passes for a face, but not for this long


@dataclass(frozen=True)
class Choice:
    """What decides a stand-in. With it the same one can be chosen again, though the key is never stored."""

    keyframe: Keyframe
    rng: np.random.Generator
    main: bool

    def made(self, settings: Settings) -> FaceReplacer | str:
        image, face = self.keyframe.image, self.keyframe.face
        return decide(image, face, settings, deepcopy(self.rng), main=self.main, lasting=True)


@dataclass
class Person:
    number: int  # from 1, in the order of appearance
    choice: Choice | None = None
    replacer: FaceReplacer | str | None = None  # or why there is none; None until a face is readable
    skin: Array | None = None  # the stand-in's
    rest_measures: Array | None = None
    usual_neck: float | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"replacer": None}  # a function can't be stored


@dataclass(frozen=True)
class TrackedFace:
    """One face in one frame."""

    placement: Placement
    person: Person
    replacer: FaceReplacer | None
    why: str  # it has no replacer

    def patch(self, image: Rgb) -> Patch | None:
        face = self.placement.face
        if not (self.replacer and face):
            return None
        return self.replacer(image, replace(face, rest=self.placement.track.rest), self.placement.observed)


class People:
    """All that is known of a clip's people so far. It can be pickled between two frames."""

    def __init__(self, clip: Clip, settings: Settings) -> None:
        tracker = Tracker(settings.anonymizer.invents, settings.cover.draws_bodies)
        self._placer = Placer(tracker, clip.size_wh, settings.edits)
        self._people: dict[Track, Person] = {}
        self._count = self._strongest = 0
        self._labelled: set[int] = set()  # the people whom the labels could mean
        self._known_participant = any(edit.do is Do.PARTICIPANT for edit in settings.edits)

    def faces(self, clip: Clip, seed: str, settings: Settings) -> Iterator[tuple[list[TrackedFace], bool]]:
        """Those of each further frame, in the order in which they are painted, and whether a print was passed over."""
        tracker = self._placer.tracker
        for everything in self._placer.placements(
            detected_frames(clip, tracker.next_frame, settings.anonymizer)
        ):
            remembered = {track.person for track in tracker.tracks}
            self._people = {track: person for track, person in self._people.items() if track in remembered}
            placements = [p for p in everything if not p.track.is_no_face]
            if settings.labelled and not self._known_participant:
                self._find_labelled([p.track for p in placements])
            by_age = sorted(placements, key=lambda p: p.track.number)
            faces = {p.track: self._tracked(p, seed, settings) for p in by_age}
            in_order = sorted((faces[p.track] for p in placements), key=lambda f: f.replacer is not None)
            yield in_order, any(p.track.is_print for p in everything)

    def _find_labelled(self, tracks: list[Track]) -> None:
        tracks = [track for track in tracks if track.sure and not track.has(Do.LEAVE, Do.NOT_A_FACE)]
        self._strongest = max([self._strongest, *(track.evidence for track in tracks)])
        enough = min(LASTING_EVIDENCE, self._strongest / 3)
        self._labelled |= {track.person.number for track in tracks if track.evidence >= enough}
        if len(self._labelled) > 1:
            raise MienError(
                "it seems to show more than one person, and the labels could mean any. "
                "Mark the participant, and give the edits with --edits"
            )

    def _tracked(self, placement: Placement, seed: str, settings: Settings) -> TrackedFace:
        track = placement.track
        if track.person not in self._people:
            self._count += 1
            self._people[track.person] = Person(self._count)
        person = self._people[track.person]
        if settings.labelled and not self._known_participant and track.person.number not in self._labelled:
            return TrackedFace(placement, person, None, placement.problem or "it is not the labelled person")
        if person.choice and person.replacer is None:  # after an interruption
            person.replacer = person.choice.made(settings)
        if track.rest is None and track.keyframe:
            main = not self._known_participant or track.has(Do.PARTICIPANT)
            _prepare(track, person, main, seed, settings)
        if placement.face is None or not callable(person.replacer):
            return TrackedFace(placement, person, None, placement.problem or str(person.replacer))
        return TrackedFace(placement, person, person.replacer, "")


def _prepare(track: Track, person: Person, main: bool, seed: str, settings: Settings) -> None:
    """From the seconds that lie ahead of the track's first frame."""
    readable = [s for s in track.sightings if s.observed is not None]
    bare = [s for s in readable if not (s.figure and hidden_parts(s.figure.head, s.figure.hands))] or readable
    if not (keyframe := track.keyframe) or not bare:
        return
    track.rest = rest_of([s.observed for s in bare if s.observed is not None])
    if person.replacer is not None:
        return
    rng = settings.key.rng(seed, track.number, *["again"] * track.person.wishes.count(Do.REDRAW))
    person.choice = Choice(keyframe, rng, main)
    person.replacer = person.choice.made(settings)
    if settings.measures:
        person.rest_measures = rest_measures([s.face for s in bare])
    if settings.cover.draws_bodies and callable(person.replacer):
        patch = person.replacer(keyframe.image, keyframe.face, None)
        necks = [np.linalg.norm(s.figure.neck) for s in bare if s.figure and s.figure.body]
        person.skin = skin_of(patch, pose_of(keyframe.face.mesh))
        person.usual_neck = float(np.median(necks)) if necks else None
