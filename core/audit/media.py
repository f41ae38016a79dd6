"""Auditing one original against its outputs, be they photos or clips."""

from pathlib import Path

from core.audit.faces import FaceAudit, audit_faces, audit_portraits
from core.audit.recognizers import Recognizer
from core.errors import MienError
from core.media.images import Photo
from core.media.read import read_media
from core.pools import Progress, quietly


def audit_media(
    original: Path | bytes,
    outputs: list[Path] | list[bytes],
    portraits: bool,
    recognizer: Recognizer,
    for_attacks: bool = False,
    progress: Progress = quietly,
) -> list[FaceAudit]:
    before, after = read_media(original), [read_media(output) for output in outputs]
    if not after:
        raise MienError("it has no anonymized counterpart")
    photos, clips = [x for x in after if isinstance(x, Photo)], [x for x in after if not isinstance(x, Photo)]
    if not (photos if isinstance(before, Photo) else clips):
        raise MienError("one of it and its counterpart is a photo, the other a video")
    if not isinstance(before, Photo):
        from core.audit.clips import audit_clip

        faces = audit_clip(before, clips if portraits else clips[:1], portraits, recognizer, progress)
    elif portraits:
        faces = audit_portraits(
            before.pages[0].rgb, [x.pages[0].rgb for x in photos], recognizer, None, for_attacks
        )
    else:
        pages = zip(before.pages, photos[0].pages, strict=False)
        faces = [
            face
            for old, new in pages
            for face in audit_faces(old.rgb, new.rgb, recognizer, None, for_attacks)
        ]
    if not faces:
        raise MienError(
            "no face was found in its portraits"
            if portraits
            else "no face was found in the original, so look at it yourself"
        )
    return faces
