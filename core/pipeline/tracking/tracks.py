"""Linking the sightings of successive frames into people."""

from dataclasses import dataclass, field

import numpy as np

from mien.core.base.arrays import Array
from mien.core.faces.detection import CLEAR_SCORE
from mien.core.faces.landmarks import SURE_CONFIDENCE
from mien.core.pipeline.tracking.sightings import DetectedFrame, Keyframe, Sighting

REACH_SECONDS = 10.0  # how far a frame looks back and ahead
CUT_CORRELATION = 0.5
SAME_PERSON, OTHER_PERSON = 0.45, 0.6  # distances of dlib's recogniser
CLEAR_WEIGHT, SURE_EVIDENCE = 5, 15  # three clear sightings, or fifteen of any kind
REMEMBERED = 100  # absent people who would get their old stand-in back


@dataclass(frozen=True)
class Moment:
    index: int
    seconds: float
    scene: int  # counts the cuts


@dataclass(eq=False)
class Track:
    number: int
    moments: list[Moment] = field(default_factory=list)  # only those within reach
    sightings: list[Sighting] = field(default_factory=list)
    evidence: int = 0
    embedding: Array | None = None  # a running mean
    keyframe: Keyframe | None = None  # its clearest view so far
    rest: Array | None = None  # over the seconds ahead of the first frame that is drawn

    @property
    def sure(self) -> bool:
        """Hands and patterns pass for faces now and then, but not clearly and not for long."""
        return self.evidence >= SURE_EVIDENCE

    def add(self, moment: Moment, sighting: Sighting, keyframe: Keyframe | None) -> None:
        self.moments.append(moment)
        self.sightings.append(sighting)
        clear = sighting.face.detection.score >= CLEAR_SCORE or sighting.face.confidence >= SURE_CONFIDENCE
        self.evidence += CLEAR_WEIGHT if clear else 1
        if (seen := sighting.embedding) is not None:
            self.embedding = seen if self.embedding is None else 0.95 * self.embedding + 0.05 * seen
        if keyframe and (not self.keyframe or _clarity(keyframe) > _clarity(self.keyframe)):
            self.keyframe = keyframe

    def cost(self, moment: Moment, sighting: Sighting) -> float:
        """How unlikely it is that the sighting is of this person. From 1 on, it is not."""
        last, then = self.sightings[-1], self.moments[-1]
        gap, sizes = moment.seconds - then.seconds, [s.face.detection.size for s in (last, sighting)]
        moved = np.linalg.norm((last.box - sighting.box).reshape(2, 2).mean(0)) / max(sizes)
        near = gap < REACH_SECONDS and max(sizes) < 2 * min(sizes)
        cost = 0.8 * float(moved) / min(0.6 + 2 * gap, 1.5) + 0.2 * min(gap, 1) if near else np.inf
        if sighting.embedding is None or self.embedding is None:
            return cost if moment.scene == then.scene or gap < 0.2 else np.inf
        unlike = float(np.linalg.norm(sighting.embedding - self.embedding))
        if unlike < SAME_PERSON:
            return min(cost / 2, 0.5 + unlike / 2)
        # A hand changes a face gradually. A cut, or someone stepping in front, does so at once.
        sudden = (
            last.embedding is not None and np.linalg.norm(sighting.embedding - last.embedding) > OTHER_PERSON
        )
        changed = sudden or moment.scene != then.scene or (gap > 1 and sighting.face.confidence > 0.85)
        return np.inf if changed and unlike > OTHER_PERSON else cost


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._count, self._scene = 0, 0
        self._thumbnail: Array | None = None

    def add(self, detected: DetectedFrame) -> Moment:
        self._scene += self._thumbnail is not None and bool(
            self._thumbnail @ detected.thumbnail < CUT_CORRELATION
        )
        self._thumbnail, moment = detected.thumbnail, Moment(detected.index, detected.seconds, self._scene)
        pairs = [
            (track.cost(moment, s), i, track)
            for i, s in enumerate(detected.sightings)
            for track in self.tracks
        ]
        owners: dict[int, Track] = {}
        for _, i, track in sorted((pair for pair in pairs if pair[0] < 1), key=lambda pair: pair[:2]):
            if i not in owners and track not in owners.values():
                owners[i] = track
        for i, (sighting, keyframe) in enumerate(zip(detected.sightings, detected.keyframes, strict=True)):
            if i not in owners:
                self._count += 1
                owners[i] = Track(self._count)
                self.tracks.append(owners[i])
            owners[i].add(moment, sighting, keyframe)
        return moment

    def forget_before(self, seconds: float) -> None:
        for track in self.tracks:
            while len(track.moments) > 1 and track.moments[0].seconds < seconds:
                del track.moments[0], track.sightings[0]
        absent = [track for track in self.tracks if track.moments[-1].seconds < seconds]
        known = sorted((t for t in absent if t.embedding is not None), key=lambda t: t.moments[-1].index)
        forgotten = set(absent) - set(known[-REMEMBERED:])
        self.tracks = [track for track in self.tracks if track not in forgotten]


def _clarity(keyframe: Keyframe) -> float:
    return keyframe.face.confidence * keyframe.face.detection.score
