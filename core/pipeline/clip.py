"""Anonymizing one clip. It is decoded twice at once: ahead to find the faces, and behind to draw them."""

import threading
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path, PurePath

import cv2
import numpy as np
from av import VideoFrame

from mien.core.base.arrays import Rgb
from mien.core.base.edits import Do
from mien.core.base.pools import Progress, parallel_map, quietly
from mien.core.media.clip_writer import Unencoded, can_resume
from mien.core.media.clips import Clip, Frame
from mien.core.methods.paste import plain_ground
from mien.core.pipeline import measures_file
from mien.core.pipeline.checkpoints import Checkpoints
from mien.core.pipeline.clip_log import ClipLog, Done
from mien.core.pipeline.clip_outputs import ClipOutputs
from mien.core.pipeline.covers import WHOLE, Replacement
from mien.core.pipeline.in_front import behind_hands
from mien.core.pipeline.outcomes import Action, Span, TrackOutcome
from mien.core.pipeline.settings import Settings
from mien.core.pipeline.tracking.people import People, TrackedFace
from mien.core.pipeline.tracking.placing import LOST

CHECKPOINT_EVERY = 600  # frames
_one_at_a_time = threading.Lock()  # a clip keeps every core busy, and its frames take memory


@dataclass(frozen=True)
class AnonymizedClip:
    files: dict[str, Path]  # by name: the clip, or each person's portrait; empty where it is withheld
    tracks: list[TrackOutcome]  # the participant first, then the largest
    review: list[Span]
    why_withheld: str
    pictures: dict[int, Rgb]  # of each real person, by their number


@dataclass
class _Shot:
    """A frame on its way to the outputs."""

    frame: Frame
    faces: list[TrackedFace]
    has_print: bool
    withheld: bool
    sides: dict[int, int]  # of its outputs
    pictures: dict[int, VideoFrame] = field(default_factory=dict)
    done: list[Done] = field(default_factory=list)
    rows: dict[int, list[object]] = field(default_factory=dict)  # of measures, by person


@dataclass
class _State:
    """All that a checkpoint needs beside the encoded frames."""

    people: People
    log: ClipLog
    frames: int = 0  # that are done
    unencoded: dict[int, list[Unencoded]] = field(default_factory=dict)  # by output


def anonymize_clip(
    clip: Clip,
    seed: str,
    folder: Path,
    name: PurePath,
    settings: Settings,
    progress: Progress = quietly,
    checkpoints: Checkpoints | None = None,
) -> AnonymizedClip:
    """Writes into `folder`, a scratch one. With the key, `seed` decides the stand-ins."""
    kind, cover = clip.kind_for(name), settings.cover
    checkpoints = checkpoints if can_resume(kind) else None
    with _one_at_a_time, ClipOutputs(clip, folder, kind, settings, bool(checkpoints)) as outputs:
        outputs.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)  # with a frame on each core, its own only get in the way
        state: _State = (checkpoints and checkpoints.state()) or _State(
            People(clip, settings), ClipLog(cover)
        )
        log, writers, label = state.log, outputs.writers, "Frames"
        if checkpoints and state.frames:
            outputs.write_again(checkpoints.pieces(), state.unencoded)
            label = f"Frames after the first {state.frames:,}"
        with closing(_drawn(clip, seed, settings, state, outputs, checkpoints)) as drawn:
            for shot in progress(drawn, clip.frame_count - state.frames, label):
                log.add(shot.frame.seconds, shot.done, shot.withheld, shot.has_print)
                outputs.write(shot.frame, shot.pictures, shot.rows)
                state.frames += 1
        for writer in writers.values():
            writer.finish()
    if checkpoints:
        checkpoints.clear()

    tracks = sorted(log.tracks.values(), key=lambda track: (not track.participant, -track.size))
    if not (cover.portraits or log.found_somebody or settings.keep_faceless):
        return AnonymizedClip({}, tracks, [], "no face was found", log.pictures)
    in_order = [output for output in (WHOLE, *(track.track for track in tracks)) if output in writers]
    files = {
        cover.file_name(name, place, kind) + suffix: folder / f"{output}{suffix}"
        for place, output in enumerate(in_order, 1)
        for suffix in ["", *[measures_file.SUFFIX] * settings.measures]
    }
    why_withheld = "" if files else "no face in it could be redrawn"
    return AnonymizedClip(files, tracks, log.review if files else [], why_withheld, log.pictures)


def _drawn(
    clip: Clip,
    seed: str,
    settings: Settings,
    state: _State,
    outputs: ClipOutputs,
    checkpoints: Checkpoints | None,
) -> Generator[_Shot]:
    """The frames that are left. Each must be written before the next is asked for."""
    cover, side = settings.cover, settings.anonymizer.patch_size

    def shot_of(frame: Frame, tracked: tuple[list[TrackedFace], bool]) -> _Shot:
        faces, has_print = tracked
        real = [face for face in faces if not face.placement.track.has(Do.NOT_A_FACE)]
        withheld = cover.in_place and not (settings.keep_faceless or any(f.placement.found for f in real))
        outputs.open(cover.outputs(face.person.number for face in real if face.replacer))
        in_sight = {WHOLE, *(face.person.number for face in real if face.why != LOST)}
        sides = dict.fromkeys(in_sight & outputs.writers.keys(), side)
        return _Shot(frame, [] if withheld else faces, has_print, withheld, sides)

    def draw(shot: _Shot) -> _Shot:
        pictures = _render(shot, seed, settings)
        shot.pictures = {n: outputs.writers[n].prepared(picture) for n, picture in pictures.items()}
        if settings.measures:
            shot.rows = {
                d.face.person.number: _row(shot.frame, d, settings) for d in shot.done if d.is_a_face
            }
        return shot

    frames, faces = islice(clip.frames(), state.frames, None), state.people.faces(clip, seed, settings)
    shots = map(shot_of, frames, faces, strict=True)
    for first in shots:  # in stretches, so that no frame is under way at a checkpoint
        yield from parallel_map(draw, chain([first], islice(shots, CHECKPOINT_EVERY - 1)))
        if checkpoints and state.frames % CHECKPOINT_EVERY == 0:
            state.unencoded = {output: writer.unencoded() for output, writer in outputs.writers.items()}
            checkpoints.save(state, outputs.pieces)
            outputs.start_new_pieces()


def _render(shot: _Shot, seed: str, settings: Settings) -> dict[int, Rgb]:
    """It notes in the shot what is done to each face."""
    frame, cover, invents = shot.frame, settings.cover, settings.anonymizer.invents
    image = plain_ground(*frame.clip.size_wh) if shot.withheld else frame.rgb()
    grain = settings.key.rng(seed, "grain", frame.index) if invents else None
    replacements = []
    for face in shot.faces:
        if face.placement.track.has(Do.NOT_A_FACE):
            shot.done.append(Done(face, Action.DISMISSED))
        elif face.placement.track.has(Do.LEAVE) and cover.in_place:
            shot.done.append(Done(face, Action.LEFT))
        else:
            replacements.append(new := _replacement(face, image, grain, settings))
            shot.done.append(Done(face, cover.action(new, invents), new.patch.unseen if new.patch else ()))
    for edit in settings.edits:
        if edit.box and cover.in_place and edit.start <= round(frame.seconds, 3) <= edit.end:
            replacements.append(Replacement(0, None, np.array(edit.box)))
    return cover.render(image, replacements, shot.sides)


def _replacement(
    face: TrackedFace, image: Rgb, grain: np.random.Generator | None, settings: Settings
) -> Replacement:
    placement, person, cover = face.placement, face.person, settings.cover
    patch, figure = face.patch(image), placement.figure
    figure = figure and replace(figure, usual_neck=person.usual_neck)
    if patch and figure:
        patch = behind_hands(patch, figure, cover.in_place)
    known = placement.found and (cover.draws_bodies or placement.posed)
    return Replacement(person.number, patch, placement.box, grain, figure if known else None, person.skin)


def _row(frame: Frame, done: Done, settings: Settings) -> list[object]:
    placement, person = done.face.placement, done.face.person
    box = placement.seen.box_xyxy if placement.seen and not settings.cover.portraits else None
    when = frame.index, round(frame.seconds, 3)
    return measures_file.row(
        *when, person.number, done.action, done.unseen, box, placement.face, person.rest_measures
    )
