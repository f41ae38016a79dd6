"""Anonymizing one clip. It is decoded twice at once: ahead to find the faces, and behind to draw them."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from av import VideoFrame

from core.anonymize.outcomes import ClipAccount
from core.anonymize.photo import portrait_name
from core.anonymize.settings import Settings
from core.anonymizers import paste
from core.arrays import Rgb
from core.choices import Cover
from core.media.clip_writer import ClipWriter
from core.media.clips import Clip, Frame
from core.pools import Progress, parallel_map, quietly
from core.synthesis.canvas import GROUND
from core.synthesis.mesh import CROP
from core.video.casting import Part, parts_of
from core.video.placing import LOST

_WHOLE = 0
_one_at_a_time = threading.Lock()  # a clip keeps every core busy, and its frames take memory


@dataclass(frozen=True)
class AnonymizedClip:
    files: dict[str, Path]  # by name: the clip, or each person's portrait; empty where it is withheld
    account: ClipAccount
    why_withheld: str


def anonymize_clip(
    clip: Clip, seed: str, folder: Path, name: PurePath, settings: Settings, progress: Progress = quietly
) -> AnonymizedClip:
    """Writes into `folder`, a scratch one. With the key, `seed` decides the stand-ins."""
    kind, in_place = clip.kind_for(name), settings.cover is Cover.FACE
    account = ClipAccount(in_place, settings.anonymizer.invents)
    writers: dict[int, ClipWriter] = {}  # by person, or the _WHOLE picture

    def shots(stack: ExitStack) -> Iterator[tuple[Frame, list[Part] | None]]:
        """None for a frame that is withheld."""
        for frame, parts in zip(clip.frames(), parts_of(clip, seed, settings), strict=True):
            withheld = in_place and not (settings.keep_faceless or any(p.placement.found for p in parts))
            account.withhold(frame.seconds) if withheld else account.add(frame.seconds, parts)
            for number in {_WHOLE} if in_place else {part.person for part in parts if part.role}:
                if number not in writers:
                    writer = ClipWriter(
                        folder / str(number), kind, clip, settings.keep_audio, 0 if in_place else CROP
                    )
                    writers[number] = stack.enter_context(writer)
            portrayed = [part for part in parts if part.person in writers and part.why != LOST]
            yield frame, None if withheld else parts if in_place else portrayed

    def draw(shot: tuple[Frame, list[Part] | None]) -> tuple[Frame, dict[int, VideoFrame]]:
        (frame, parts), image = shot, shot[0].rgb()
        if parts is None:
            return frame, {_WHOLE: writers[_WHOLE].prepared(np.full_like(image, GROUND))}
        if not in_place:
            return frame, {
                part.person: writers[part.person].prepared(_portrait(image, part)) for part in parts
            }
        grain = settings.key.rng(seed, "grain", frame.index) if settings.anonymizer.invents else None
        return frame, {_WHOLE: writers[_WHOLE].prepared(_replaced(image, parts, grain))}

    with _one_at_a_time, ExitStack() as stack, closing(parallel_map(draw, shots(stack))) as drawn:
        for frame, pictures in progress(drawn, clip.frame_count, "Frames"):
            for number, picture in pictures.items():
                writers[number].write(picture, frame)
        for writer in writers.values():
            writer.finish()

    if in_place and not (account.found_somebody or settings.keep_faceless):
        return AnonymizedClip({}, account, "no face was found")
    if in_place:
        return AnonymizedClip({name.name: folder / str(_WHOLE)}, account, "")
    people = [person.track for person in account.people() if person.track in writers]
    files = {portrait_name(name, n, kind): folder / str(person) for n, person in enumerate(people, 1)}
    return AnonymizedClip(files, account, "" if files else "no face in it could be redrawn")


def _replaced(image: Rgb, parts: list[Part], grain: np.random.Generator | None) -> Rgb:
    for part, patch in [(part, part.patch(image)) for part in parts]:  # all are drawn before any is pasted
        if patch:
            paste.paste(image, patch, grain)
        else:
            paste.fill(image, part.placement.box)
    return image


def _portrait(image: Rgb, part: Part) -> Rgb:
    patch = part.patch(image)
    return paste.on_plain_ground(patch) if patch else np.full((CROP, CROP, 3), GROUND, np.uint8)
