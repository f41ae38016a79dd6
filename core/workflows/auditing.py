"""Auditing any tool's output."""

from pathlib import Path

from mien.core.base.errors import MienError, own_errors
from mien.core.base.files import AnyPath, write_atomically
from mien.core.base.pools import Progress, quietly
from mien.core.base.tables import as_csv
from mien.core.evaluation.audit.folders import audit_folders
from mien.core.evaluation.audit.recognizers import best_recognizer
from mien.core.evaluation.audit.results import Audit


@own_errors()
def audit(
    originals: AnyPath,
    anonymized: AnyPath,
    *,
    recognizer: AnyPath | None = None,
    report: AnyPath | None = None,
    progress: Progress = quietly,
) -> Audit:
    """Search a file or a folder for the faces of the originals, as `mien audit` does.

    The result has `.verdict` ("passed", "failed" or "not verified"), `.leaks`, `.unchecked` and `.face_table()`.
    """
    if report and Path(report).exists():
        raise MienError(f"{report} exists. Name a new file for the report.")
    result = audit_folders(Path(originals), Path(anonymized), best_recognizer(recognizer), progress)
    if report:
        write_atomically(Path(report), as_csv(result.face_table()))
    return result
