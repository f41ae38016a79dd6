"""Anonymizing one file. This runs on a thread or on a cluster's worker, and leaves OUT alone."""

import hashlib
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core import VERSION
from core.anonymize.photo import anonymize_photo
from core.anonymize.plan import Job
from core.anonymize.records import Record
from core.anonymize.settings import Settings
from core.anonymizers.base import CannotRedraw, Role
from core.errors import MienError, NotMedia, in_one_line
from core.faces.landmarks import find_faces
from core.faces.quality import why_unreadable
from core.files import digest_of
from core.media.formats import CLIP_FORMATS, PHOTO_FORMATS, UNSUPPORTED_SUFFIXES, format_named_by
from core.media.images import Photo
from core.media.read import read_media, read_rgb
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


@dataclass(frozen=True)
class Task:
    job: Job
    settings: Settings
    record: Record | None  # of an earlier run
    staging: Path  # clips are too large to return, so they wait here
    progress: Progress = quietly


@dataclass(frozen=True)
class Result:
    outcome: FileOutcome
    files: dict[str, bytes | Path] = field(default_factory=dict)  # by name
    record: Record | None = None
    outdated: list[Path] = field(default_factory=list)  # an earlier run's outputs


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
    job, record = task.job, task.record
    if job.source.name.startswith("._"):
        return Result(FileOutcome(str(job.source), Status.IGNORED, "macOS metadata"))
    if job.source.suffix.lower() in UNSUPPORTED_SUFFIXES:
        raise MienError(f"Mien does not read {job.source.suffix} files")
    if job.source.is_dir():
        raise MienError("this folder can't be read")
    if not job.source.is_file():
        raise NotMedia("it is a broken link or no regular file")

    media = None if record else read_media(job.source)  # what is no media needs no hashing
    digest = digest_of(job.source)
    recipe = _recipe(job, digest, task.settings)
    earlier = record.intact_outputs(job.target.parent) if record else []
    if record and len(earlier) == len(record.outputs) and record.recipe == recipe:
        why = "input, settings, model and output match an earlier run"
        return Result(
            FileOutcome(
                str(job.source), Status.SKIPPED, why, list(map(str, earlier)), record.faces, record.review
            )
        )

    media = media or read_media(job.source)
    if job.person:
        task = replace(task, settings=replace(task.settings, lead=_role_of(job, task.settings)))
    outcome, files = _photo(media, task) if isinstance(media, Photo) else _clip(media, digest, task)
    outcome.status = Status.WRITTEN if files else Status.WITHHELD
    digests = {
        name: digest_of(x) if isinstance(x, Path) else hashlib.sha256(x).hexdigest()
        for name, x in files.items()
    }
    return Result(outcome, files, Record(recipe, digests, outcome.faces, outcome.review), earlier)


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
            faces = find_faces(image := read_rgb(reference))
            if faces and not why_unreadable(faces[0]):
                return settings.anonymizer.cast(
                    image, faces[0], settings.key.rng("person", job.person), settings.cover
                )
    raise MienError("none of this person's first files shows a face that a stand-in can be chosen for")


def _recipe(job: Job, digest: str, settings: Settings) -> str:
    asked = (settings.anonymizer.fingerprint, settings.cover, settings.keep_faceless, settings.keep_audio)
    parts = (VERSION, digest, *asked, job.person, job.references[:1])
    return (
        settings.key.digest(*parts) if settings.key.given else hashlib.sha256(repr(parts).encode()).digest()
    ).hex()
