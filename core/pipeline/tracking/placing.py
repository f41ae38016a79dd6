"""Where each person's face is in each frame, from the sightings before and after it."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mien.core.base.arrays import Array
from mien.core.base.edits import Do, Edit
from mien.core.faces.detection import Detection
from mien.core.faces.geometry import area_of, shared_area, union
from mien.core.faces.landmarks import Face
from mien.core.faces.measures import pose_of
from mien.core.faces.quality import shows_pose
from mien.core.methods.paste import with_margin
from mien.core.pipeline.tracking.correcting import Corrector
from mien.core.pipeline.tracking.sightings import THOROUGH_EVERY, DetectedFrame, Sighting
from mien.core.pipeline.tracking.steadying import smoothed, steady_figure
from mien.core.pipeline.tracking.tracks import REACH_SECONDS, Moment, Track, Tracker
from mien.core.synthesis.figure import Figure

HOLD_SECONDS = 3.0  # a fill stays this long before a person's first sighting and after the last
FALSE_CUT_SECONDS = 1.5  # a flash looks like a cut, so gaps this short are filled across one
DROPOUT_SECONDS = 0.5  # a person who is lost no longer than this still counts as found
BLINK_SECONDS = 0.21  # a still face that is lost no longer than this is drawn from its neighbours
LEGIBLE_SECONDS, LEGIBLE_SHARE = 0.5, 0.75  # a face that can be read only now and then would flicker
NEIGHBOURS = 6
# Changes well above these are movement and pass at once. Those below are the measurement's noise.
LANDMARK_NOISE, OBSERVED_NOISE = 0.012, 0.3  # of the face's size; in standard deviations
FLICKERING = "readable only now and then"
LOST = "out of sight, but perhaps still there"


@dataclass(frozen=True)
class Placement:
    track: Track
    box: Array  # to fill, margin included, where there is no face to draw
    problem: str
    found: bool  # somebody is there: it is no stray detection, and no guess at where someone went
    face: Face | None = None
    observed: Array = field(default_factory=lambda: np.zeros(0))
    figure: Figure | None = None
    seen: Detection | None = None  # in this very frame, or drawn from its neighbours
    posed: bool = False  # the figure's head can be trusted to hide the face


class Placer:
    """It reads REACH_SECONDS ahead, and keeps no frame's pixels."""

    def __init__(self, tracker: Tracker, size_wh: tuple[int, ...], edits: Sequence[Edit]) -> None:
        self.tracker, self._size_wh = tracker, np.array(size_wh)
        self._corrector, self._waiting = Corrector(edits, size_wh), deque[Moment]()

    def placements(self, frames: Iterator[DetectedFrame]) -> Iterator[list[Placement]]:
        """Those of each frame, the largest last. `frames` go on from the last that the tracker has had."""
        while self._read_ahead(frames):
            now = self._waiting.popleft()
            self.tracker.forget_before(now.seconds - REACH_SECONDS)
            tracks = (track for track in self.tracker.tracks if now.seconds < track.ends)
            found = [p for track in tracks if (p := _place(track, now, self._size_wh))]
            yield sorted(_without_echoes(found), key=lambda p: (p.face is not None, p.box[2] - p.box[0]))

    def _read_ahead(self, frames: Iterator[DetectedFrame]) -> bool:
        """Whether a frame is left to place."""
        waiting = self._waiting
        while not waiting or waiting[-1].seconds - waiting[0].seconds <= REACH_SECONDS:
            if (detected := next(frames, None)) is None:
                self._corrector.finish()
                break
            waiting.append(self.tracker.add(detected))
            self._corrector.apply(waiting[-1], self.tracker.tracks)
        return bool(waiting)


def _place(track: Track, now: Moment, size_wh: Array) -> Placement | None:
    at = bisect_left(track.moments, now.index, key=lambda moment: moment.index)
    here = track.sightings[at] if at < len(track.moments) and track.moments[at].index == now.index else None
    around = slice(max(0, at - NEIGHBOURS), at + NEIGHBOURS + 1)
    near = list(zip(track.moments[around], track.sightings[around], strict=True))
    readable = [(m, s) for m, s in near if not s.problem]
    figures = [
        (m.seconds - now.seconds, s.figure)
        for m, s in near
        if s.figure and m.take == now.take and abs(m.seconds - now.seconds) <= DROPOUT_SECONDS
    ]
    figure = steady_figure(figures) if figures else None
    centre = here if here and not here.problem else _between(readable, now)
    track.drawn = centre is not None and (track.drawn or _stays(track, at, lambda s: not s.problem))
    track.posed = bool(here and _shows_pose(here)) and (track.posed or _stays(track, at, _shows_pose))
    if centre and track.drawn:
        face, observed = _steadied(centre, readable, now)
        figure = figure and replace(figure, head=pose_of(face.mesh))
        box = with_margin(centre.box)
        return Placement(track, box, "", True, face, observed, figure, face.detection, track.posed)
    if here:  # a doubtful box may be a hand's, so the face's last and next good ones are filled too
        recent = [
            s.box
            for m, s in readable
            if m.scene == now.scene and abs(m.seconds - now.seconds) < BLINK_SECONDS
        ]
        box, why = with_margin(union([here.box, *recent])), here.problem or FLICKERING
        found = track.sure or not here.problem
        return Placement(track, box, why, found, figure=figure, seen=here.face.detection, posed=track.posed)
    ends = [i for i in (at - 1, at) if 0 <= i < len(track.moments)]
    gap = track.moments[at].seconds - track.moments[at - 1].seconds if len(ends) == 2 else np.inf
    boxes = [_drifted(track, i, now, size_wh) for i in ends if _reaches(track, track.moments[i], now, gap)]
    found = track.sure and gap <= DROPOUT_SECONDS
    return Placement(track, union(boxes), LOST, found, figure=figure if found else None) if boxes else None


def _shows_pose(sighting: Sighting) -> bool:
    return shows_pose(sighting.face.detection)


def _stays(track: Track, at: int, test: Callable[[Sighting], bool]) -> bool:
    until = track.moments[at].seconds + LEGIBLE_SECONDS
    coming = track.sightings[at : bisect_left(track.moments, until, key=lambda moment: moment.seconds)]
    return sum(map(test, coming)) >= LEGIBLE_SHARE * len(coming)


def _reaches(track: Track, then: Moment, now: Moment, gap: float) -> bool:
    """Whether a sighting calls for a fill now. `gap` is the time between the sightings before and after now."""
    frames = abs(now.index - then.index)
    if not track.sure:
        return gap <= 0.3 or frames <= (1 if then.index % THOROUGH_EVERY else THOROUGH_EVERY // 2)
    if (frames <= 2 and not now.legible) or gap <= FALSE_CUT_SECONDS:
        return True
    return then.scene == now.scene and (
        gap <= REACH_SECONDS or abs(now.seconds - then.seconds) <= HOLD_SECONDS
    )


def _drifted(track: Track, i: int, now: Moment, size_wh: Array) -> Array:
    """Where a face may have got to since sighting `i`: on along its way, and out over a near edge."""
    box, elapsed = track.sightings[i].box, now.seconds - track.moments[i].seconds
    if not track.sure:
        return with_margin(box)
    other = int(np.clip(i - 3 * np.sign(elapsed), 0, len(track.moments) - 1))
    span = track.moments[i].seconds - track.moments[other].seconds
    shift = (
        (box - track.sightings[other].box).reshape(2, 2).mean(0)
        * np.clip(elapsed, -0.3, 0.3)
        / (span or np.inf)
    )
    size = track.sightings[i].face.detection.size
    box = with_margin(union([box, box + np.tile(shift.clip(-size, size), 2)]), min(0.15, abs(elapsed)))
    edges = np.r_[0, 0, size_wh]
    return np.where(np.abs(box - edges) < 0.4 * size, edges, box)


def _between(readable: list[tuple[Moment, Sighting]], now: Moment) -> Sighting | None:
    before = [pair for pair in readable if pair[0].index < now.index]
    if not before or len(before) == len(readable):
        return None
    (start, first), (end, second) = readable[len(before) - 1 : len(before) + 1]
    moved = np.abs(first.box - second.box).max() / first.face.detection.size
    if (
        end.seconds - start.seconds > BLINK_SECONDS
        or moved > 0.15
        or not start.scene == now.scene == end.scene
    ):
        return None
    assert first.observed is not None and second.observed is not None
    share = (now.seconds - start.seconds) / (end.seconds - start.seconds)
    return Sighting(
        first.face.with_mesh(first.face.mesh + share * (second.face.mesh - first.face.mesh)),
        "",
        first.observed + share * (second.observed - first.observed),
    )


def _steadied(centre: Sighting, readable: list[tuple[Moment, Sighting]], now: Moment) -> tuple[Face, Array]:
    others = [(m, s) for m, s in readable if m.index != now.index and m.scene == now.scene]
    times = np.array([0, *(m.seconds - now.seconds for m, _ in others)])
    sightings = [centre, *(s for _, s in others)]
    meshes = np.array([s.face.mesh.ravel() for s in sightings])
    steady = smoothed(meshes, times, LANDMARK_NOISE * centre.face.detection.size).reshape(-1, 3)
    return centre.face.with_mesh(steady), smoothed(
        np.array([s.observed for s in sightings]), times, OBSERVED_NOISE
    )


def _without_echoes(placements: list[Placement]) -> list[Placement]:
    """Where a lost face was, and another is now seen, it was one face all along or a cut."""
    seen = [
        p.box
        for p in placements
        if p.problem != LOST and not p.track.is_no_face and not p.track.has(Do.LEAVE, Do.NOT_A_FACE)
    ]
    return [p for p in placements if p.problem != LOST or not any(_same_place(p, box) for box in seen)]


def _same_place(lost: Placement, box: Array) -> bool:
    shared = shared_area(lost.box, box)
    return shared > 0.95 * area_of(box) and shared > 0.5 * area_of(lost.box)
