"""Auditing what the Anonymize page is about to hand out."""

import io

from core.anonymize.upload import Upload
from core.audit.faces import audit_faces, audit_portraits
from core.audit.folders import Audit
from core.audit.recognizers import Recognizer
from core.media.images import read_photo


def audit_upload(upload: Upload, files: dict[str, bytes], portraits: bool, recognizer: Recognizer) -> Audit:
    before = read_photo(io.BytesIO(upload.content)).pages
    after = [page.rgb for content in files.values() for page in read_photo(io.BytesIO(content)).pages]
    if portraits:
        return Audit({upload.name: audit_portraits(before[0].rgb, after, recognizer, upload.faces[0])})
    pages = zip(before, after, upload.faces, strict=True)
    return Audit(
        {
            f"page {n}": audit_faces(old.rgb, new, recognizer, faces)
            for n, (old, new, faces) in enumerate(pages, 1)
        }
    )
