"""Anonymizing one file. This runs on a thread or on a cluster's worker, and leaves OUT alone."""

import hashlib
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core import VERSION
from core.anonymize.photo import anonymize_photo, portrait_name
from core.anonymize.plan import Job, check_clear
from core.anonymize.records import Record, Records, intact_outputs
from core.anonymize.settings import Settings
from core.anonymizers.base import CannotRedraw, Role
from core.choices import Cover
from core.errors import MienError, NotMedia, in_one_line
from core.faces.landmarks import find_faces
from core.faces.quality import why_unreadable
from core.files import digest_of
from core.media.formats import CLIP_FORMATS, PHOTO_FORMATS, UNSUPPORTED_SUFFIXES, format_named_by
from core.media.images import Photo
from core.media.read import read_media
from core.models import ModelError
from core.pools import Progress, quietly

if TYPE_CHECKING:
    from core.media.clips import Clip


class Status(StrEnum):
    WRITTEN = "written"
    SKIPPED = "skipped"  # an earlier run wrote it
    WITHHELD = "withheld"
    FAILED = "failed"
    IGNORED = "ignored"  # not media


@dataclass
class FileOutcome:
    input: str
    status: Status
    why: str = ""
    outputs: list[str] = field(default_factory=list)
    faces: list[dict[str, Any]] = field(default_factory=list)
    review: list[dict[str, Any]] = field(default_factory=list)  # moments of a clip
    sound_dropped: bool = False
    stray: str = ""  # a file in OUT that has this input's name and is not from this run


@dataclass(frozen=True)
class Task:
    job: Job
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
    job = task.job
    try:
        return _anonymize(task)
    except ModelError:
        raise
    except NotMedia as error:
        expected = job.named or format_named_by(job.source)
        return Result(FileOutcome(str(job.source), Status.FAILED if expected else Status.IGNORED, str(error)))
    except Exception as error:
        return Result(FileOutcome(str(job.source), Status.FAILED, in_one_line(error)))


def _anonymize(task: Task) -> Result:
    job = task.job
    if job.source.name.startswith("._"):
        return Result(FileOutcome(str(job.source), Status.IGNORED, "macOS metadata"))
    if job.source.suffix.lower() in UNSUPPORTED_SUFFIXES:
        raise MienError(f"Mien does not read {job.source.suffix} files")
    if job.source.is_dir():
        raise MienError("this folder can't be read")
    if not job.source.is_file():
        raise NotMedia("it is a broken link or no regular file")

    # What is no media needs no hashing, and what is skipped no decoding.
    media = None if format_named_by(job.source) else read_media(job.source)
    digest = digest_of(job.source)
    recipe = _recipe(job, digest, task.settings)
    records = task.records.get(digest, job.target) if task.records else []
    earlier = intact_outputs(records, job.target.parent)
    for record in records:
        if record.recipe == recipe and record.outputs.items() <= earlier.items():
            why = "input, settings, model and output match an earlier run"
            outcome = FileOutcome(str(job.source), Status.SKIPPED, why, [], record.faces, record.review)
            return Result(outcome, {}, record, earlier)

    media = media or read_media(job.source)
    if not task.overwrite:  # before the work, which may take hours
        check_clear([_first_output(job, media, task.settings.cover)], earlier)
    if job.person:
        task = replace(
            task, settings=replace(task.settings, lead=_role_of(job, task.settings), labelled=True)
        )
    outcome, files = _photo(media, task) if isinstance(media, Photo) else _clip(media, digest, task)
    outcome.status = Status.WRITTEN if files else Status.WITHHELD
    digests = {
        name: digest_of(x) if isinstance(x, Path) else hashlib.sha256(x).hexdigest()
        for name, x in files.items()
    }
    return Result(outcome, files, Record(digest, recipe, digests, outcome.faces, outcome.review), earlier)


def _first_output(job: Job, media: "Photo | Clip", cover: Cover) -> Path:
    if cover is not Cover.PORTRAIT:
        return job.target
    kind = (job.kind or media.format) if isinstance(media, Photo) else media.kind_for(job.target)
    return job.target.with_name(portrait_name(job.target, 1, kind))


def _photo(photo: Photo, task: Task) -> tuple[FileOutcome, dict[str, bytes | Path]]:
    job = task.job
    if job.kind and job.kind not in PHOTO_FORMATS:
        raise MienError(f"it is a photo, and {job.target.name} names a video")
    result = anonymize_photo(photo, job.target.name, task.settings, kind=job.kind)
    faces = [{"page": n, **vars(face)} for n, page in enumerate(result.pages, 1) for face in page.faces]
    return FileOutcome(str(job.source), Status.WRITTEN, result.why_withheld, faces=faces), dict(result.files)


def _clip(clip: "Clip", digest: str, task: Task) -> tuple[FileOutcome, dict[str, bytes | Path]]:
    from core.anonymize.clip import anonymize_clip

    job, settings = task.job, task.settings
    if job.kind and job.kind not in CLIP_FORMATS:
        raise MienError(f"it is a video, and {job.target.name} names a photo")
    task.staging.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=task.staging))
    result = anonymize_clip(clip, digest, folder, job.target, settings, task.progress)
    files: dict[str, bytes | Path] = dict(result.files)
    outcome = FileOutcome(str(job.source), Status.WRITTEN, result.why_withheld)
    outcome.faces = [asdict(person) | {"action": person.action} for person in result.account.people()]
    outcome.review = list(map(asdict, result.account.to_review)) if files else []
    outcome.sound_dropped = bool(files) and clip.has_sound and not settings.keep_audio
    return outcome, files


def _role_of(job: Job, settings: Settings) -> Role:
    """The one stand-in of a labelled person, chosen by the first of their files that allows it."""
    for reference in job.references:
        with suppress(MienError, CannotRedraw):
            media = read_media(reference)
            faces = find_faces(image := media.pages[0].rgb if isinstance(media, Photo) else media.middle())
            # In a clip of several people, the nearest may be a visitor.
            theirs = isinstance(media, Photo) or all(map(why_unreadable, faces[1:]))
            if faces and theirs and not why_unreadable(faces[0]):
                return settings.anonymizer.cast(
                    image, faces[0], settings.key.rng("person", job.person), settings.cover
                )
    raise MienError(
        "none of this person's first files shows a face to choose a stand-in by; a clip must show them alone"
    )


def _recipe(job: Job, digest: str, settings: Settings) -> str:
    asked = (settings.anonymizer.fingerprint, settings.cover, settings.keep_faceless, settings.keep_audio)
    parts = (VERSION, digest, *asked, job.person, job.references[:1])
    return (
        settings.key.digest(*parts) if settings.key.given else hashlib.sha256(repr(parts).encode()).digest()
    ).hex()
