"""Giving each person of a clip their stand-in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from mien.core.base.arrays import Rgb
from mien.core.base.errors import MienError
from mien.core.base.pools import parallel_map
from mien.core.media.clips import Clip
from mien.core.methods.base import FaceReplacer, Patch, rest_of
from mien.core.pipeline.decision import decide
from mien.core.pipeline.settings import Settings
from mien.core.pipeline.tracking.placing import Placement, place_faces
from mien.core.pipeline.tracking.sightings import detect_in_frame
from mien.core.pipeline.tracking.tracks import CLEAR_WEIGHT, Track

LASTING_EVIDENCE = 10 * CLEAR_WEIGHT  # a signing hand passes for a face, but not for this long


@dataclass(frozen=True)
class TrackedFace:
    """One face in one frame."""

    placement: Placement
    replacer: FaceReplacer | None
    why: str  # it has no replacer

    @property
    def person(self) -> int:
        return self.placement.track.number

    def patch(self, image: Rgb) -> Patch | None:
        face = self.placement.face
        if not (self.replacer and face):
            return None
        return self.replacer(image, replace(face, rest=self.placement.track.rest), self.placement.observed)


def tracked_faces(clip: Clip, seed: str, settings: Settings) -> Iterator[list[TrackedFace]]:
    """Those of each frame, in the order in which they are painted."""
    replacers: WeakKeyDictionary[Track, FaceReplacer | str] = WeakKeyDictionary()
    people: set[int] = set()  # the tracks that the labels could mean
    strongest = 0

    def tracked(placement: Placement) -> TrackedFace:
        track, keyframe = placement.track, placement.track.keyframe
        if placement.face is None or keyframe is None:
            return TrackedFace(placement, None, placement.problem)
        if settings.labelled and track.number not in people:
            return TrackedFace(placement, None, "it is not the labelled person")
        if track not in replacers:
            track.rest = rest_of([s.observed for s in track.sightings if s.observed is not None])
            rng = settings.key.rng(seed, track.number)
            replacers[track] = decide(keyframe.image, keyframe.face, settings, rng, main=True, lasting=True)
        replacer = replacers[track]
        return (
            TrackedFace(placement, None, replacer)
            if isinstance(replacer, str)
            else TrackedFace(placement, replacer, "")
        )

    frames = parallel_map(lambda frame: detect_in_frame(frame, settings.anonymizer), clip.frames())
    for placements in place_faces(frames, clip.size_wh):
        tracks = [placement.track for placement in placements if placement.track.sure]
        strongest = max([strongest, *(track.evidence for track in tracks)])
        people |= {t.number for t in tracks if t.evidence >= min(LASTING_EVIDENCE, strongest / 3)}
        if settings.labelled and len(people) > 1:
            raise MienError(
                "it seems to show more than one person, and the labels could mean any. "
                "Cut or crop it to the labelled person"
            )
        yield sorted(map(tracked, placements), key=lambda p: p.replacer is not None)
