"""Giving each person of a clip their stand-in."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from core.anonymize.settings import Settings
from core.anonymizers.base import CannotRedraw, Patch, Role
from core.arrays import Rgb
from core.errors import MienError
from core.media.clips import Clip
from core.pools import parallel_map
from core.video.placing import Placement, place_faces
from core.video.sightings import look_at
from core.video.tracks import CLEAR_WEIGHT, Track

LASTING_EVIDENCE = 10 * CLEAR_WEIGHT  # a signing hand passes for a face, but not for this long


@dataclass(frozen=True)
class Part:
    """One face in one frame."""

    placement: Placement
    role: Role | None
    why: str  # it has no role

    @property
    def person(self) -> int:
        return self.placement.track.number

    def patch(self, image: Rgb) -> Patch | None:
        face = self.placement.face
        return self.role(image, face, self.placement.observed) if self.role and face else None


def parts_of(clip: Clip, seed: str, settings: Settings) -> Iterator[list[Part]]:
    """Those of each frame, in the order in which they are painted."""
    roles: WeakKeyDictionary[Track, Role | str] = WeakKeyDictionary()
    people: set[int] = set()  # the tracks that the labels could mean
    strongest = 0

    def part(placement: Placement) -> Part:
        track, still = placement.track, placement.track.still
        if placement.face is None or still is None:
            return Part(placement, None, placement.problem)
        if settings.labelled and track.number not in people:
            return Part(placement, None, "it is not the labelled person")
        if track not in roles:
            rng = settings.key.rng(seed, track.number)
            try:
                roles[track] = settings.lead or settings.anonymizer.cast(
                    still.image, still.face, rng, settings.cover
                )
            except CannotRedraw as refusal:
                roles[track] = str(refusal)
        role = roles[track]
        return Part(placement, None, role) if isinstance(role, str) else Part(placement, role, "")

    looks = parallel_map(lambda frame: look_at(frame, settings.anonymizer), clip.frames())
    for placements in place_faces(looks, clip.size_wh):
        tracks = [placement.track for placement in placements if placement.track.sure]
        strongest = max([strongest, *(track.evidence for track in tracks)])
        people |= {t.number for t in tracks if t.evidence >= min(LASTING_EVIDENCE, strongest / 3)}
        if settings.labelled and len(people) > 1:
            raise MienError(
                "it seems to show more than one person, and the labels could mean any. "
                "Cut or crop it to the labelled person"
            )
        yield sorted(map(part, placements), key=lambda p: p.role is not None)
