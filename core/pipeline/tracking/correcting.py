"""Applying a user's edits to the tracks of a clip, as they come into being."""

from collections.abc import Sequence

from mien.core.base.edits import Do, Edit, Place
from mien.core.base.errors import MienError
from mien.core.faces.detection import index_at
from mien.core.pipeline.tracking.tracks import REACH_SECONDS, Moment, Track

_SAME_TIME, _JUST_SEEN = 0.002, 0.3  # seconds


class Corrector:
    def __init__(self, edits: Sequence[Edit], size_wh: Sequence[int]) -> None:
        if any(edit.page > 1 or (edit.face and edit.face.page > 1) for edit in edits):
            raise MienError("its edits name a page, and it is a video")
        for edit in edits:
            edit.check_fits(size_wh)
        self._waiting = list(edits)
        self._tracks: dict[Place, Track] = {}
        self._participant: Track | None = None

    def apply(self, now: Moment, tracks: list[Track]) -> None:
        for edit in list(self._waiting):
            places = [place for place in (edit.face, edit.other) if place]
            for place in places:
                if place not in self._tracks and place.seconds <= now.seconds + _SAME_TIME:
                    self._tracks[place] = _track_at(place, now, tracks)
            if edit.do is Do.COVER:
                if edit.start <= now.seconds + _SAME_TIME:
                    self._waiting.remove(edit)
            elif all(place in self._tracks for place in places):
                self._waiting.remove(edit)
                self._do(edit, *(self._tracks[place] for place in places))

    def finish(self) -> None:
        for edit in self._waiting:
            raise MienError(f"its edit '{edit.do}' names a moment after its end")

    def _do(self, edit: Edit, track: Track, other: Track | None = None) -> None:
        if edit.do is Do.SPLIT:
            if edit.start <= track.moments[-1].seconds:
                raise MienError(f"a split must come after the moment that names the face, {edit.face}")
            track.ends = min(track.ends, edit.start - _SAME_TIME)
            return
        if edit.do is Do.PARTICIPANT:  # there is only one
            other = self._participant = self._participant or track
        track.person.wishes.append(edit.do)
        if other and other.person is not track.person:
            first, second = sorted((track.person, other.person), key=lambda t: t.number)
            first.wishes += second.wishes
            second.joined = first


def _track_at(place: Place, now: Moment, tracks: list[Track]) -> Track:
    seen = [
        t
        for t in tracks
        if t.moments[-1].take == now.take and now.seconds - t.moments[-1].seconds < _JUST_SEEN
    ]
    index = index_at([track.sightings[-1].face.detection for track in seen], place)
    if now.seconds - seen[index].first_seen.seconds >= REACH_SECONDS:  # the first frames are written already
        raise MienError(
            f"its edits name the face at {place} too late. Name it where it is first seen: {seen[index].first_seen}"
        )
    return seen[index]
