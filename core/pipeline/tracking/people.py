"""Giving each person of a clip their number and their stand-in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.edits import Do
from mien.core.base.errors import MienError
from mien.core.base.pools import parallel_map
from mien.core.faces.heads import hidden_parts
from mien.core.faces.measures import pose_of
from mien.core.media.clips import Clip
from mien.core.methods.base import FaceReplacer, Patch, rest_of
from mien.core.pipeline.decision import decide
from mien.core.pipeline.in_front import skin_of
from mien.core.pipeline.measures_file import rest_measures
from mien.core.pipeline.settings import Settings
from mien.core.pipeline.tracking.placing import Placement, place_faces
from mien.core.pipeline.tracking.sightings import detect_in_frame
from mien.core.pipeline.tracking.tracks import CLEAR_WEIGHT, Track, Tracker

LASTING_EVIDENCE = 10 * CLEAR_WEIGHT  # a signing hand passes for a face, but not for this long


@dataclass
class Person:
    number: int  # from 1, in the order of appearance
    replacer: FaceReplacer | str | None = None  # or why there is none; None until a face is readable
    skin: Array | None = None  # the stand-in's
    rest_measures: Array | None = None
    usual_neck: float | None = None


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


def tracked_faces(clip: Clip, seed: str, settings: Settings) -> Iterator[tuple[list[TrackedFace], bool]]:
    """Those of each frame, in the order in which they are painted, and whether a print was passed over."""
    people, numbers = WeakKeyDictionary[Track, Person](), count(1)
    known_participant = any(edit.do is Do.PARTICIPANT for edit in settings.edits)
    labelled: set[int] = set()  # the people whom the labels could mean
    strongest = 0

    def tracked(placement: Placement) -> TrackedFace:
        track = placement.track
        person = people.get(track.person) or people.setdefault(track.person, Person(next(numbers)))
        if settings.labelled and not known_participant and track.person.number not in labelled:
            why = placement.problem or "it is not the labelled person"
            return TrackedFace(placement, person, None, why)
        if track.rest is None and track.keyframe:
            main = not known_participant or track.has(Do.PARTICIPANT)
            _prepare(track, person, main, seed, settings)
        if placement.face is None or not callable(person.replacer):
            return TrackedFace(placement, person, None, placement.problem or str(person.replacer))
        return TrackedFace(placement, person, person.replacer, "")

    frames = parallel_map(lambda frame: detect_in_frame(frame, settings.anonymizer), clip.frames())
    tracker = Tracker(settings.anonymizer.invents, settings.cover.draws_bodies)
    for everything in place_faces(frames, clip.size_wh, tracker, settings.edits):
        placements = [p for p in everything if not p.track.is_no_face]
        tracks = [p.track for p in placements if p.track.sure and not p.track.has(Do.LEAVE, Do.NOT_A_FACE)]
        strongest = max([strongest, *(track.evidence for track in tracks)])
        labelled |= {t.person.number for t in tracks if t.evidence >= min(LASTING_EVIDENCE, strongest / 3)}
        if settings.labelled and not known_participant and len(labelled) > 1:
            raise MienError(
                "it seems to show more than one person, and the labels could mean any. "
                "Mark the participant, and give the edits with --edits"
            )
        faces = {p.track: tracked(p) for p in sorted(placements, key=lambda p: p.track.number)}
        in_order = sorted((faces[p.track] for p in placements), key=lambda face: face.replacer is not None)
        yield in_order, any(p.track.is_print for p in everything)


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
    person.replacer = decide(keyframe.image, keyframe.face, settings, rng, main=main, lasting=True)
    if settings.measures:
        person.rest_measures = rest_measures([s.face for s in bare])
    if settings.cover.draws_bodies and callable(person.replacer):
        patch = person.replacer(keyframe.image, keyframe.face, None)
        necks = [np.linalg.norm(s.figure.neck) for s in bare if s.figure and s.figure.body]
        person.skin = skin_of(patch, pose_of(keyframe.face.mesh))
        person.usual_neck = float(np.median(necks)) if necks else None
