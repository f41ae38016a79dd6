"""Anonymizing one file. This runs on a thread or on a cluster's worker, and leaves OUT alone."""

import hashlib
import tempfile
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from mien import __version__
from mien.core.base.arrays import Array
from mien.core.base.errors import MienError, NotMedia, in_one_line
from mien.core.base.files import digest_of
from mien.core.base.models import ModelError
from mien.core.base.pools import Progress, quietly
from mien.core.media.contents import OnlySound, may_hold_pictures
from mien.core.media.formats import (
    CLIP_FORMATS,
    PHOTO_FORMATS,
    UNSUPPORTED_SUFFIXES,
    format_named_by,
    named_as_media,
)
from mien.core.media.images import Photo
from mien.core.media.read import read_media
from mien.core.pipeline.linking import _views, as_labelled
from mien.core.pipeline.measures_file import rest_measures
from mien.core.pipeline.outcomes import FileOutcome, FileStatus
from mien.core.pipeline.photo import anonymize_photo
from mien.core.pipeline.plan import PlannedFile, check_clear
from mien.core.pipeline.records import Record, Records, intact_outputs
from mien.core.pipeline.settings import Settings

if TYPE_CHECKING:
    from mien.core.media.clips import Clip


@dataclass(frozen=True)
class Task:
    planned: PlannedFile
    settings: Settings
    records: Records | None
    overwrite: bool
    staging: Path  # clips are too large to return, so they wait here
    progress: Progress = quietly


@dataclass(frozen=True)
class Result:
    outcome: FileOutcome
    files: dict[str, bytes | Path] = field(default_factory=dict)  # by name
    record: Record | None = None
    earlier: dict[str, str] = field(default_factory=dict)  # what Mien made of this input there before


def run_task(task: Task) -> Result:
    """One bad file never stops the rest."""
    planned = task.planned
    try:
        return _anonymize(task)
    except ModelError:
        raise
    except NotMedia as error:
        return Result(_unread(planned, error))
    except Exception as error:
        return Result(FileOutcome(str(planned.source), FileStatus.FAILED, in_one_line(error)))


def _unread(planned: PlannedFile, error: NotMedia) -> FileOutcome:
    """To pass over pictures in silence would look like success."""
    source = planned.source
    if planned.named or named_as_media(source):
        return FileOutcome(str(source), FileStatus.FAILED, str(error))
    if not isinstance(error, OnlySound) and source.is_file() and may_hold_pictures(source):
        return FileOutcome(str(source), FileStatus.FAILED, f"it may hold pictures, but {error}")
    return FileOutcome(str(source), FileStatus.IGNORED, str(error))


def _anonymize(task: Task) -> Result:
    planned = task.planned
    if planned.source.name.startswith("._"):
        return Result(FileOutcome(str(planned.source), FileStatus.IGNORED, "macOS metadata"))
    if planned.source.suffix.lower() in UNSUPPORTED_SUFFIXES:
        raise MienError(f"Mien does not read {planned.source.suffix} files")
    if planned.source.is_dir():
        raise MienError("this folder can't be read")
    if not planned.source.is_file():
        raise NotMedia("it is a broken link or no regular file")

    # What is no media needs no hashing, and what is skipped no decoding.
    media = None if format_named_by(planned.target) else read_media(planned.source)
    digest = digest_of(planned.source)
    recipe = _recipe(planned, digest, task.settings)
    records = task.records.get(digest, planned.target) if task.records else []
    earlier = intact_outputs(records, planned.target.parent)
    for record in records:
        if record.recipe == recipe and record.outputs.items() <= earlier.items():
            why = "input, settings, model and output match an earlier run"
            outcome = FileOutcome(
                str(planned.source), FileStatus.SKIPPED, why, [], record.faces, record.tracks, record.review
            )
            return Result(outcome, {}, record, earlier)

    media = media or read_media(planned.source)
    if not task.overwrite:  # before the work, which may take hours
        kind = (planned.kind or media.format) if isinstance(media, Photo) else media.kind_for(planned.target)
        check_clear(
            [planned.target.with_name(task.settings.cover.file_name(planned.target, 1, kind))], earlier
        )
    settings = replace(as_labelled(planned, task.settings), edits=planned.edits)
    if settings.measures and isinstance(media, Photo):
        settings = replace(settings, rest_measures=_rest_measures(planned.references))
    task = replace(task, settings=settings)
    outcome, files = _photo(media, task) if isinstance(media, Photo) else _clip(media, digest, recipe, task)
    outcome.status = FileStatus.WRITTEN if files else FileStatus.WITHHELD
    digests = {
        name: digest_of(x) if isinstance(x, Path) else hashlib.sha256(x).hexdigest()
        for name, x in files.items()
    }
    return Result(
        outcome,
        files,
        Record(digest, recipe, digests, outcome.faces, outcome.tracks, outcome.review),
        earlier,
    )


def _rest_measures(references: tuple[Path, ...]) -> Array | None:
    return _rest_measures_of(references, tuple(path.stat().st_mtime_ns for path in references))


@lru_cache(maxsize=4096)
def _rest_measures_of(references: tuple[Path, ...], _versions: object) -> Array | None:
    """Each of a person's photos asks."""
    return rest_measures([face for _, face in _views(references)])


def _photo(photo: Photo, task: Task) -> tuple[FileOutcome, dict[str, bytes | Path]]:
    planned = task.planned
    if planned.kind and planned.kind not in PHOTO_FORMATS:
        raise MienError(f"it is a photo, and {planned.target.name} names a video")
    result = anonymize_photo(photo, planned.target.name, task.settings, kind=planned.kind)
    faces = [replace(face, page=n) for n, page in enumerate(result.pages, 1) for face in page.faces]
    return FileOutcome(str(planned.source), FileStatus.WRITTEN, result.why_withheld, faces=faces), dict(
        result.files
    )


def _clip(clip: Clip, digest: str, recipe: str, task: Task) -> tuple[FileOutcome, dict[str, bytes | Path]]:
    from mien.core.pipeline.checkpoints import Checkpoints
    from mien.core.pipeline.clip import anonymize_clip

    planned, settings = task.planned, task.settings
    if planned.kind and planned.kind not in (*CLIP_FORMATS, clip.kind):
        raise MienError(f"it is a video, and {planned.target.name} names a photo")
    task.staging.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=task.staging))
    checkpoints = None
    if task.records and (
        settings.key.given or not settings.linked
    ):  # another key would link another stand-in
        checkpoints = Checkpoints(
            task.records.unfinished(digest, f"{recipe}-{clip.kind_for(planned.target)}")
        )
    result = anonymize_clip(clip, digest, folder, planned.target, settings, task.progress, checkpoints)
    files: dict[str, bytes | Path] = dict(result.files)
    outcome = FileOutcome(str(planned.source), FileStatus.WRITTEN, result.why_withheld)
    outcome.tracks, outcome.review = result.tracks, result.review
    outcome.sound_dropped = bool(files) and clip.has_sound and not settings.keep_audio
    return outcome, files


def _recipe(planned: PlannedFile, digest: str, settings: Settings) -> str:
    asked = (
        settings.anonymizer.fingerprint,
        settings.cover.name,
        settings.keep_faceless,
        settings.keep_audio,
        settings.measures,
        planned.edits,
    )
    parts = (__version__, digest, *asked, planned.person, planned.references)
    return (
        settings.key.digest(*parts) if settings.key.given else hashlib.sha256(repr(parts).encode()).digest()
    ).hex()
