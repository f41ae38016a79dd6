"""Auditing a clip, in every frame."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from core.audit.faces import FaceAudit, audit_faces, audit_portraits
from core.audit.recognizers import Recognizer
from core.errors import MienError
from core.faces.landmarks import find_faces
from core.media.clips import Clip, Frame
from core.pools import Progress, parallel_map, quietly
from core.video.sightings import THOROUGH_EVERY

_SAME_TIME = 0.002  # seconds


def audit_clip(
    original: Clip, outputs: list[Clip], portraits: bool, recognizer: Recognizer, progress: Progress = quietly
) -> list[FaceAudit]:
    def check(pair: tuple[Frame, Frame]) -> list[FaceAudit]:
        before, after = (frame.rgb() for frame in pair)
        faces = find_faces(before, pair[0].index % THOROUGH_EVERY == 0)
        if portraits:  # whose portrait it is isn't known, so the likest face counts
            tried = [a for face in faces for a in audit_portraits(before, [after], recognizer, [face])]
            audits = sorted(tried, key=lambda audit: audit.similarity)[-1:]
        else:
            audits = audit_faces(before, after, recognizer, faces)
        return [replace(audit, seconds=pair[0].seconds) for audit in audits]

    paired = _by_time if portraits else _by_order
    return [
        audit
        for output in outputs
        for audits in progress(parallel_map(check, paired(original, output)), output.frame_count, "Auditing")
        for audit in audits
    ]


def _by_order(original: Clip, output: Clip) -> Iterator[tuple[Frame, Frame]]:
    """Other tools change the timestamps, and some repeat the last frame."""
    if abs(original.frame_count - output.frame_count) > 2:
        raise MienError(
            f"it has {original.frame_count:,} frames and its counterpart {output.frame_count:,}, so they can't be paired"
        )
    return ((a, b) for a, b in zip_longest(original.frames(), output.frames()) if a and b)


def _by_time(original: Clip, portrait: Clip) -> Iterator[tuple[Frame, Frame]]:
    frames = original.frames()
    for shown in portrait.frames():
        if source := next((frame for frame in frames if frame.seconds > shown.seconds - _SAME_TIME), None):
            yield source, shown
