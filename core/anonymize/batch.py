"""Anonymizing many files. One bad file never stops the rest."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from core import VERSION
from core.anonymize.photo import anonymize_photo
from core.anonymize.plan import Job, real_path
from core.anonymize.records import Record, Records
from core.anonymize.settings import Settings
from core.errors import MienError, in_one_line
from core.files import digest_of, write_atomically
from core.media.formats import UNSUPPORTED_SUFFIXES, format_named_by
from core.media.images import NotAnImage, read_photo
from core.models import ModelError
from core.runtime import parallel_map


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


def anonymize_files(jobs: list[Job], settings: Settings) -> Iterator[FileOutcome]:
    return parallel_map(_Batch(jobs, settings).run, jobs)


class _Batch:
    def __init__(self, jobs: list[Job], settings: Settings) -> None:
        self._settings, self._records = settings, Records()
        self._sources = {real_path(job.source) for job in jobs}
        self._claims: dict[Path, Job] = {}

    def run(self, job: Job) -> FileOutcome:
        try:
            outcome = self._anonymize(job)
        except ModelError:
            raise
        except NotAnImage as error:
            expected = job.named or format_named_by(job.source)
            outcome = FileOutcome(str(job.source), Status.FAILED if expected else Status.IGNORED, str(error))
        except OSError as error:
            outcome = FileOutcome(
                str(job.source), Status.FAILED, f"{error.strerror or error} ({error.filename or job.target})"
            )
        except Exception as error:
            outcome = FileOutcome(str(job.source), Status.FAILED, in_one_line(error))
        if outcome.status in (Status.WITHHELD, Status.FAILED) and job.target.is_file():
            outcome.why += f"; {job.target} is not from this run, so check it before sharing"
        return outcome

    def _anonymize(self, job: Job) -> FileOutcome:
        source, folder = str(job.source), job.target.parent
        if job.source.name.startswith("._"):
            return FileOutcome(source, Status.IGNORED, "macOS metadata")
        if job.source.suffix.lower() in UNSUPPORTED_SUFFIXES:
            raise MienError(f"Mien does not read {job.source.suffix} files")
        if job.source.is_dir():
            raise MienError("this folder can't be read")
        if not job.source.is_file():
            raise NotAnImage("it is a broken link or no regular file")

        record = self._records.get(job.target)
        earlier = record.intact_outputs(folder) if record else []
        if record and len(earlier) == len(record.outputs) and record.recipe == self._recipe(job):
            why = "input, settings, model and output match an earlier run"
            return FileOutcome(source, Status.SKIPPED, why, list(map(str, earlier)), record.faces)

        with job.source.open("rb") as file:
            photo = read_photo(file)
        recipe, result = (
            self._recipe(job),
            anonymize_photo(photo, job.target.name, self._settings, kind=job.kind),
        )
        faces = [{"page": n, **asdict(face)} for n, page in enumerate(result.pages, 1) for face in page.faces]
        outputs = {folder / name: content for name, content in result.files.items()}
        for path in outputs:
            if real_path(path) in self._sources or self._claims.setdefault(path, job) is not job:
                raise MienError(f"its output {path} would overwrite an input or another input's output")
        if outputs:  # recorded first, so that no output of Mien's is ever without a record
            digests = {path.name: hashlib.sha256(content).hexdigest() for path, content in outputs.items()}
            self._records.put(job.target, Record(recipe, digests, faces))
        for path in earlier:  # made with other settings, it may show what these settings hide
            if path not in outputs and real_path(path) not in self._sources:
                path.unlink()
        for path, content in outputs.items():
            write_atomically(path, content)
        status = Status.WRITTEN if outputs else Status.WITHHELD
        return FileOutcome(source, status, result.why_withheld, list(map(str, outputs)), faces)

    def _recipe(self, job: Job) -> str:
        settings = self._settings
        parts = (
            VERSION,
            digest_of(job.source),
            settings.anonymizer.fingerprint,
            settings.cover,
            settings.keep_faceless,
        )
        return (
            settings.key.digest(*parts)
            if settings.key.given
            else hashlib.sha256(repr(parts).encode()).digest()
        ).hex()
