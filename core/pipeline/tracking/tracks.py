"""Linking the sightings of successive frames into people."""

from dataclasses import dataclass, field, replace

import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.edits import Do, Place
from mien.core.base.pools import map_each
from mien.core.faces import bodies, geometry
from mien.core.faces.detection import OTHER_PERSON, SAME_PERSON, Detection
from mien.core.faces.heads import hidden_parts
from mien.core.faces.lookalikes import is_hand, is_print
from mien.core.pipeline.tracking.cuts import CutFinder
from mien.core.pipeline.tracking.following import Follower
from mien.core.pipeline.tracking.sightings import DetectedFrame, Keyframe, Sighting, keyframe_of

REACH_SECONDS = 10.0  # how far a frame looks back and ahead
CLEAR_WEIGHT, SURE_EVIDENCE = 5, 15  # three clear sightings, or fifteen of any kind
PRINT_EVIDENCE = 3  # sightings, for it or against
REMEMBERED = 100  # absent people who would get their old stand-in back
PICTURE_SIDE = 96


@dataclass(frozen=True)
class Moment:
    index: int
    seconds: float
    scene: int  # counts the cuts
    take: int  # counts the jumps of the picture too, which may or may not be cuts
    legible: bool  # it shows a readable face


@dataclass(eq=False)
class Track:
    number: int
    first_seen: Place
    moments: list[Moment] = field(default_factory=list)  # only those within reach
    sightings: list[Sighting] = field(default_factory=list)
    evidence: int = 0
    clear: int = 0  # sightings
    printed: int = 0  # sightings that looked like a print on a shirt
    on_hands: int = 0  # sightings where somebody's hand was
    embedding: Array | None = None  # a running mean
    keyframe: Keyframe | None = None  # its clearest view so far
    clarity: float = -1
    picture: Rgb | None = None  # of that view, to show the user who it is
    rest: Array | None = None  # over the seconds ahead of the first frame that is drawn
    follower: Follower = field(default_factory=Follower)
    drawn: bool = False  # in the last frame that was placed
    posed: bool = False  # its head's pose was trusted there
    # By the user's edits:
    wishes: list[Do] = field(default_factory=list)
    joined: Track | None = None
    ends: float = np.inf

    @property
    def sure(self) -> bool:
        """Hands and patterns pass for faces now and then, but not clearly and not for long."""
        return self.evidence >= SURE_EVIDENCE

    @property
    def is_print(self) -> bool:
        return self.clear < PRINT_EVIDENCE <= self.printed

    @property
    def is_no_face(self) -> bool:
        fluke = (
            self.evidence == 1 and self.sightings[-1].face.detection.quarter_turns == 2
        )  # once, upside down
        return self.is_print or fluke or (not self.sure and 2 * self.on_hands > self.evidence)

    @property
    def person(self) -> Track:
        """The first of the tracks that the user has joined."""
        return self.joined.person if self.joined else self

    def has(self, *wishes: Do) -> bool:
        return any(wish in self.person.wishes for wish in wishes)

    def add(self, moment: Moment, sighting: Sighting, image: Rgb) -> None:
        self.moments.append(moment)
        self.sightings.append(sighting)
        self.evidence += CLEAR_WEIGHT if sighting.is_clear else 1
        self.clear += sighting.is_clear
        if (seen := sighting.embedding) is not None and sighting.is_clear:  # else it may resemble anyone
            self.embedding = seen if self.embedding is None else 0.95 * self.embedding + 0.05 * seen
        if (clarity := _clarity(sighting)) > self.clarity:
            face, scale = sighting.face.detection, PICTURE_SIDE / 1.6 / sighting.face.detection.size
            to_picture = np.c_[scale * np.eye(2), PICTURE_SIDE / 2 - scale * face.centre]
            self.keyframe = None if sighting.problem else keyframe_of(image, sighting.face)
            self.clarity = clarity
            self.picture = geometry.crop(image, to_picture, PICTURE_SIDE)

    def question(self, doubtful: Detection, detected: DetectedFrame) -> None:
        """Whether it is a part of somebody else in that frame. It is asked only until that is settled."""
        others = [sighting.face.detection for sighting in detected.sightings if sighting.is_clear]
        if max(self.printed, self.clear) < PRINT_EVIDENCE:
            self.printed += any(is_print(detected.image, doubtful, other) for other in others)
        if not self.sure:
            self.on_hands += any(is_hand(detected.image, doubtful, other) for other in others)

    def cost(self, moment: Moment, sighting: Sighting) -> float:
        """How unlikely it is that the sighting is of this person. From 1 on, it is not."""
        last, then = self.sightings[-1], self.moments[-1]
        gap, sizes = moment.seconds - then.seconds, [s.face.detection.size for s in (last, sighting)]
        moved = np.linalg.norm((last.box - sighting.box).reshape(2, 2).mean(0)) / max(sizes)
        near = gap < REACH_SECONDS and max(sizes) < 2 * min(sizes)
        cost = 0.8 * float(moved) / min(0.6 + 2 * gap, 1.5) + 0.2 * min(gap, 1) if near else np.inf
        if (self.is_print or self.has(Do.LEAVE, Do.NOT_A_FACE)) and not self._surely_shows(sighting, gap):
            return np.inf
        if sighting.embedding is None or self.embedding is None:
            return cost if moment.scene == then.scene else np.inf
        unlike = float(np.linalg.norm(sighting.embedding - self.embedding))
        if unlike < SAME_PERSON:
            return min(cost / 2, 0.5 + unlike / 2)
        # A hand changes a face gradually. A cut, or someone stepping in front, does so at once.
        step = 0.0 if last.embedding is None else float(np.linalg.norm(sighting.embedding - last.embedding))
        abrupt = unlike > OTHER_PERSON if last.embedding is None else step > SAME_PERSON
        if abrupt and moment.take != then.take:
            return np.inf
        changed = step > OTHER_PERSON or (gap > 1 and sighting.face.confidence > 0.85)
        return np.inf if changed and unlike > OTHER_PERSON else cost

    def _surely_shows(self, sighting: Sighting, gap: float) -> bool:
        """For a track that is not covered, where a wrong link would leave somebody's face visible."""
        if sighting.embedding is None or not sighting.is_clear:
            return gap < 1 or self.is_print
        known = [seen for seen in (self.embedding, self.sightings[-1].embedding) if seen is not None]
        if not known:  # a profile that turns to the camera, but not a pattern that turns into a face
            return self.clear > 0 and gap < 1
        return any(np.linalg.norm(sighting.embedding - seen) < SAME_PERSON for seen in known)


class Tracker:
    def __init__(self, with_figures: bool, with_bodies: bool) -> None:
        self.tracks: list[Track] = []
        self._with_figures, self._with_bodies = with_figures, with_bodies
        self._cuts, self._count, self._now = CutFinder(), 0, Moment(-1, 0, 0, 0, False)

    @property
    def next_frame(self) -> int:
        return self._now.index + 1

    def add(self, detected: DetectedFrame) -> Moment:
        (cut, jumps), before = self._cuts.look(detected.thumbnail), self._now
        legible = any(not sighting.problem for sighting in detected.sightings)
        now = Moment(detected.index, detected.seconds, before.scene + cut, before.take + jumps, legible)
        owners = self._owners(now, detected.sightings)
        present = [track for track in self.tracks if track.moments[-1] is before]
        known = [track for track in present if not track.sightings[-1].problem]
        if jumps and legible and known and not set(known) & set(owners.values()):  # other people, so a cut
            owners = self._owners(now := replace(now, scene=before.scene + 1), detected.sightings)

        found: list[tuple[Track, Sighting]] = []
        for i, sighting in enumerate(detected.sightings):
            if i not in owners:
                self._count += 1
                owners[i] = Track(self._count, sighting.face.detection.place(now.seconds))
                self.tracks.append(owners[i])
            if not sighting.is_clear:
                owners[i].question(sighting.face.detection, detected)
            found.append((owners[i], sighting))
        for track in (t for t in present if not jumps and t not in owners.values() and now.seconds < t.ends):
            head = track.follower.without_face(detected.image, track.sightings[-1])
            if head and not any(bodies.overlap(head.box, sighting.box) for _, sighting in found):
                found.append((track, head))

        def follow(find: tuple[Track, Sighting]) -> None:
            track, sighting = find
            if jumps or not (track.moments and now.seconds - track.moments[-1].seconds < 0.2):
                track.follower = Follower()
            if self._with_figures and not track.is_print:
                figure = track.follower.figure(detected, sighting, self._with_bodies)
                sighting = replace(sighting, figure=figure)
            track.add(now, sighting, detected.image)

        list(map_each(follow, found))
        self._now = now
        return now

    def _owners(self, now: Moment, sightings: list[Sighting]) -> dict[int, Track]:
        """By the index of their sighting."""
        open_tracks = [track for track in self.tracks if now.seconds < track.ends]
        pairs = [(track.cost(now, s), i, track) for i, s in enumerate(sightings) for track in open_tracks]
        owners: dict[int, Track] = {}
        for _, i, track in sorted((pair for pair in pairs if pair[0] < 1), key=lambda pair: pair[:2]):
            if i not in owners and track not in owners.values():
                owners[i] = track
        return owners

    def forget_before(self, seconds: float) -> None:
        for track in self.tracks:
            while len(track.moments) > 1 and track.moments[0].seconds < seconds:
                del track.moments[0], track.sightings[0]
        absent = [track for track in self.tracks if track.moments[-1].seconds < seconds]
        known = sorted((t for t in absent if t.embedding is not None), key=lambda t: t.moments[-1].index)
        forgotten = set(absent) - set(known[-REMEMBERED:])
        self.tracks = [track for track in self.tracks if track not in forgotten]


def _clarity(sighting: Sighting) -> float:
    """Readable faces come first, and of those the ones that no hand hides."""
    face, figure = sighting.face, sighting.figure
    bare = not (figure and hidden_parts(figure.head, figure.hands))
    return 0 if sighting.problem else face.confidence * face.detection.score + bare
