"""What the Anonymize page shows of an upload: small pictures with each face marked, and the files."""

from collections import Counter
from dataclasses import dataclass, field

import cv2

from core.anonymize.outcomes import Action, FaceOutcome, Span
from core.anonymize.photo import AnonymizedPhoto
from core.anonymize.settings import Settings
from core.anonymize.upload import Upload
from core.arrays import Rgb
from core.errors import in_one_line
from core.media.images import Photo
from core.media.previews import jpeg, resized
from core.media.read import read_media
from core.models import ModelError
from core.pools import Progress, quietly

PREVIEW_SIDE = 1200
_MARKS = {Action.REDRAWN: (0, 158, 115), Action.LEFT: (213, 94, 0)}
_OTHER_MARK = (230, 159, 0)


@dataclass(frozen=True)
class PageReview:
    size_wh: tuple[int, int]
    before: bytes  # JPEG previews
    after: bytes | None
    portraits: list[bytes]
    faces: list[FaceOutcome]


@dataclass(frozen=True)
class ClipReview:
    players: list[bytes]  # each file as an MP4
    moments: list[Span]
    frames: Counter[str]  # faces by action
    has_sound: bool


@dataclass(frozen=True)
class Review:
    pages: list[PageReview] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    problem: str = ""  # why there are no files
    clip: ClipReview | None = None


def review(upload: Upload, settings: Settings, progress: Progress = quietly) -> Review:
    try:
        media = read_media(upload.content)
        if isinstance(media, Photo):
            return _photo_review(media, upload.anonymize_photo(media, settings))
        result, files, players = upload.anonymize_clip(media, settings, progress)
    except ModelError:
        raise
    except Exception as error:  # one bad file never stops the rest
        return Review(problem=in_one_line(error))
    return Review(
        [],
        files,
        result.why_withheld,
        ClipReview(players, result.account.to_review, result.account.frames(), media.has_sound),
    )


def _photo_review(photo: Photo, result: AnonymizedPhoto) -> Review:
    pages = [
        PageReview(
            (page.rgb.shape[1], page.rgb.shape[0]),
            _marked(page.rgb, done.faces),
            _marked(done.rgb, [f for f in done.faces if f.action is Action.LEFT]) if done.rgb.size else None,
            list(map(jpeg, done.portraits)),
            done.faces,
        )
        for page, done in zip(photo.pages, result.pages, strict=True)
    ]
    return Review(pages, result.files, result.why_withheld)


def _marked(image: Rgb, faces: list[FaceOutcome]) -> bytes:
    factor = min(PREVIEW_SIDE / max(image.shape[:2]), 4)
    preview = resized(image, factor)
    for number, face in enumerate(faces, 1):
        left, top, right, bottom = (round(side * factor) for side in face.box)
        colour = _MARKS.get(face.action, _OTHER_MARK)
        label = (
            "VISIBLE"
            if face.action is Action.LEFT
            else f"{number} {face.action}"
            if right - left > 95
            else str(number)
        )
        (width, height), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 0.75, 1)
        base = max(top, height + 8)
        cv2.rectangle(preview, (left, top), (right, bottom), colour, 2)
        cv2.rectangle(preview, (left - 1, base - height - 8), (left + width + 6, base), colour, -1)
        cv2.putText(
            preview,
            label,
            (left + 3, base - 5),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.75,
            (255, 255, 255),
            1,
            cv2.LINE_AA,
        )
    return jpeg(preview)
