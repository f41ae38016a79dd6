"""Anonymizing one clip. It is decoded twice at once: ahead to find the faces, and behind to draw them."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path, PurePath

from av import VideoFrame

from mien.core.base.pools import Progress, parallel_map, quietly
from mien.core.media.clip_writer import ClipWriter
from mien.core.media.clips import Clip, Frame
from mien.core.pipeline.covers import WHOLE, Replacement
from mien.core.pipeline.outcomes import Span, TrackOutcome
from mien.core.pipeline.paste import plain_ground
from mien.core.pipeline.settings import Settings
from mien.core.pipeline.tracking.people import TrackedFace, tracked_faces
from mien.core.pipeline.tracking.placing import LOST

JOIN_SECONDS = 0.5
UNCHANGED = "no face was found, so the picture is unchanged"
GREYED = "no face was found, so the picture is plain grey"
_one_at_a_time = threading.Lock()  # a clip keeps every core busy, and its frames take memory


@dataclass(frozen=True)
class AnonymizedClip:
    files: dict[str, Path]  # by name: the clip, or each person's portrait; empty where it is withheld
    tracks: list[TrackOutcome]  # the largest first
    review: list[Span]
    why_withheld: str


def anonymize_clip(
    clip: Clip, seed: str, folder: Path, name: PurePath, settings: Settings, progress: Progress = quietly
) -> AnonymizedClip:
    """Writes into `folder`, a scratch one. With the key, `seed` decides the stand-ins."""
    kind, cover, side = clip.kind_for(name), settings.cover, settings.anonymizer.patch_size
    log, writers = _Log(settings), dict[int, ClipWriter]()

    def shots(stack: ExitStack) -> Iterator[tuple[Frame, list[TrackedFace] | None, dict[int, int]]]:
        """Each frame, its faces unless it is withheld, and its outputs."""
        for frame, faces in zip(clip.frames(), tracked_faces(clip, seed, settings), strict=True):
            withheld = cover.in_place and not (
                settings.keep_faceless or any(f.placement.found for f in faces)
            )
            log.withhold(frame.seconds) if withheld else log.add(frame.seconds, faces)
            for output in cover.outputs(face.person for face in faces if face.replacer) - writers.keys():
                writer = ClipWriter(
                    folder / str(output), kind, clip, settings.keep_audio, side * (output != WHOLE)
                )
                writers[output] = stack.enter_context(writer)
            in_sight = {WHOLE, *(face.person for face in faces if face.why != LOST)}
            yield frame, None if withheld else faces, dict.fromkeys(in_sight & writers.keys(), side)

    def draw(
        shot: tuple[Frame, list[TrackedFace] | None, dict[int, int]],
    ) -> tuple[Frame, dict[int, VideoFrame]]:
        frame, faces, sides = shot
        image = plain_ground(*clip.size_wh) if faces is None else frame.rgb()
        grain = settings.key.rng(seed, "grain", frame.index) if settings.anonymizer.invents else None
        replacements = [Replacement(f.person, f.patch(image), f.placement.box, grain) for f in faces or []]
        pictures = cover.render(image, replacements, sides)
        return frame, {output: writers[output].prepared(picture) for output, picture in pictures.items()}

    with _one_at_a_time, ExitStack() as stack, closing(parallel_map(draw, shots(stack))) as drawn:
        for frame, pictures in progress(drawn, clip.frame_count, "Frames"):
            for output, picture in pictures.items():
                writers[output].write(picture, frame)
        for writer in writers.values():
            writer.finish()

    tracks = sorted(log.tracks.values(), key=lambda track: -track.size)
    if cover.in_place and not (log.found_somebody or settings.keep_faceless):
        return AnonymizedClip({}, tracks, [], "no face was found")
    outputs = [output for output in (WHOLE, *(track.track for track in tracks)) if output in writers]
    files = {
        cover.file_name(name, place, kind): folder / str(output) for place, output in enumerate(outputs, 1)
    }
    return AnonymizedClip(
        files, tracks, log.review if files else [], "" if files else "no face in it could be redrawn"
    )


class _Log:
    """What is done to each track, frame by frame."""

    def __init__(self, settings: Settings) -> None:
        self.tracks: dict[int, TrackOutcome] = {}
        self.review: list[Span] = []
        self.found_somebody = False
        self._cover, self._invents = settings.cover, settings.anonymizer.invents
        self._latest: dict[str, Span] = {}

    def add(self, seconds: float, faces: list[TrackedFace]) -> None:
        now = round(seconds, 3)
        for face in faces:
            action, seen = self._cover.action(face.replacer is not None, self._invents), face.placement.face
            track = self.tracks.setdefault(face.person, TrackOutcome(face.person, now, now))
            track.end, track.frames[action] = now, track.frames.get(action, 0) + 1
            track.size = max(track.size, round(seen.detection.size) if seen else 0)
            self.found_somebody |= face.placement.found
            if face.why:
                self._note(now, action, f"a face is {action} ({face.why})")
        if self._cover.in_place and not faces:
            self._note(now, UNCHANGED, UNCHANGED)

    def withhold(self, seconds: float) -> None:
        self._note(round(seconds, 3), GREYED, GREYED)

    def _note(self, now: float, kind: str, why: str) -> None:
        if kind not in self._latest or now - self._latest[kind].end > JOIN_SECONDS:
            self._latest[kind] = Span(now, now, why, kind == GREYED)
            self.review.append(self._latest[kind])
        self._latest[kind].end = now
