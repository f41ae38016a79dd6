"""A file that a user brings to a page, and what the page shows of it. The original never touches the disk."""

import hashlib
import io
import tempfile
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import cv2

from mien.core.base.arrays import Rgb
from mien.core.base.edits import Do, Edit, FileEdits, Place, as_json, edits_by_digest, parse_edits
from mien.core.base.errors import MienError, NotMedia, in_one_line
from mien.core.base.models import ModelError
from mien.core.base.pools import Progress, quietly
from mien.core.base.workspace import workspace
from mien.core.faces.detection import index_at
from mien.core.faces.landmarks import Face
from mien.core.media.formats import UNWRITTEN, as_mp4, format_named_by
from mien.core.media.images import Photo, open_photo
from mien.core.media.previews import jpeg, resized
from mien.core.media.read import read_media
from mien.core.pipeline import measures_file
from mien.core.pipeline.outcomes import Action, FaceOutcome, Span, TrackOutcome, frames_by_action
from mien.core.pipeline.photo import AnonymizedPhoto, anonymize_photo, faces_on
from mien.core.pipeline.settings import Settings

if TYPE_CHECKING:
    from mien.core.media.clips import Clip
    from mien.core.pipeline.clip import AnonymizedClip


@dataclass
class Upload:
    """Only the file's own bytes are kept. Decoded, a few hundred photos would fill the memory."""

    name: str
    content: bytes
    faces: list[list[Face]] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    takes: int = 0  # how often a clip was given new stand-ins

    def __post_init__(self) -> None:
        self.name = PurePosixPath(self.name.replace("\\", "/")).name.lstrip(".") or "photo"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def is_clip(self) -> bool:
        """By its content. A photo is not decoded for this."""
        with suppress(MienError):
            with suppress(NotMedia):
                open_photo(io.BytesIO(self.content))
                return False
            return not isinstance(read_media(self.content), Photo)
        return False

    def anonymize_photo(self, photo: Photo, settings: Settings) -> AnonymizedPhoto:
        self.faces = self.faces or [faces_on(page) for page in photo.pages]
        return anonymize_photo(photo, self.name, replace(settings, edits=tuple(self.edits)), faces=self.faces)

    def correct(self, edit: Edit) -> None:
        """A photo has one participant. In a clip, all who are marked are one person."""
        if edit.do is Do.PARTICIPANT and not self.is_clip:
            self.edits[:] = [old for old in self.edits if old.do is not Do.PARTICIPANT]
        if edit.do is Do.REDRAW or edit not in self.edits:
            self.edits.append(edit)

    def hide_again(self, face: Place) -> None:
        """Takes back what left this face of a photo as it is."""
        found = [other.detection for other in self.faces[face.page - 1]]

        def names_it(place: Place | None) -> bool:
            return (
                place is not None
                and place.page == face.page
                and index_at(found, place) == index_at(found, face)
            )

        self.edits[:] = [
            e for e in self.edits if not (e.do in (Do.LEAVE, Do.NOT_A_FACE) and names_it(e.face))
        ]

    def still(self, seconds: float) -> tuple[bytes, tuple[int, int]]:
        """A clip's frame at that time as a JPEG, and its size."""
        clip = read_media(self.content)
        assert not isinstance(clip, Photo)
        for frame in clip.frames():
            if frame.seconds >= seconds:
                break
        return _marked(frame.rgb(), []), (clip.size_wh[0], clip.size_wh[1])

    def anonymize_clip(
        self, clip: Clip, settings: Settings, progress: Progress
    ) -> tuple[AnonymizedClip, dict[str, bytes], list[bytes]]:
        """With the files, and a copy of each that a browser can play."""
        from mien.core.media.playable import playable
        from mien.core.pipeline.clip import anonymize_clip

        seed = f"{self.digest} {self.takes}"
        settings = replace(settings, edits=tuple(self.edits))
        name = PurePosixPath(self.name)
        name = as_mp4(name) if clip.kind == UNWRITTEN and not format_named_by(name) else name
        with tempfile.TemporaryDirectory(dir=workspace("staging")) as folder:
            result = anonymize_clip(clip, seed, Path(folder), name, settings, progress)
            files = {name: path.read_bytes() for name, path in result.files.items()}
            return result, files, [playable(result.files[name]) for name in pictures_among(files)]


def pictures_among(files: Iterable[str]) -> list[str]:
    """The names of all but the measures files."""
    names = list(files)
    return [name for name in names if not any(name == other + measures_file.SUFFIX for other in names)]


def saved_edits(uploads: Iterable[Upload]) -> bytes:
    files = {u.digest: FileEdits(u.name, u.digest, tuple(u.edits)) for u in uploads if u.edits}
    return as_json(files.values())


def load_edits(uploads: Collection[Upload], content: bytes, name: str) -> None:
    edits = edits_by_digest(parse_edits(content, name), (upload.digest for upload in uploads))
    for upload in uploads:
        upload.edits[:] = edits.get(upload.digest, upload.edits)


def zipped(files: list[tuple[str, bytes]]) -> bytes:
    """Files that share a name are numbered, so that none is lost."""
    taken: set[str] = set()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files:
            path, copy = PurePosixPath(name), 1
            while name.casefold() in taken:
                name = f"{path.stem} ({(copy := copy + 1)}){path.suffix}"
            taken.add(name.casefold())
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


PREVIEW_SIDES = (1200, 2400)  # the larger leaves room to zoom in on a small face
_VISIBLE = (213, 94, 0)


@dataclass(frozen=True)
class PageReview:
    size_wh: tuple[int, int]
    before: bytes  # JPEG previews
    after: bytes | None
    portraits: list[bytes]
    faces: list[FaceOutcome]
    portrayed: list[int]  # the number of each portrait's face, from 1


@dataclass(frozen=True)
class ClipReview:
    players: list[bytes]  # each file as an MP4
    moments: list[Span]
    people: list[TrackOutcome]  # in the order of the portraits
    pictures: dict[int, bytes]  # of each real person, by their number
    has_sound: bool
    seconds: float

    @property
    def frames(self) -> Counter[Action]:
        return frames_by_action(self.people)

    @property
    def portrayed(self) -> list[int]:
        return [p.track for p in self.people if p.frames.keys() & {Action.REDRAWN, Action.OBSCURED}]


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
    pictures = {number: jpeg(picture) for number, picture in result.pictures.items()}
    seconds = max([float(media.frame_count / media.rate), *(track.end for track in result.tracks)])
    clip = ClipReview(players, result.review, result.tracks, pictures, media.has_sound, seconds)
    return Review([], files, result.why_withheld, clip)


def _photo_review(photo: Photo, result: AnonymizedPhoto) -> Review:
    pages = [
        PageReview(
            (page.rgb.shape[1], page.rgb.shape[0]),
            _marked(page.rgb, []),
            None
            if done.image is None
            else _marked(done.image, [f for f in done.faces if f.action is Action.LEFT]),
            list(map(jpeg, done.portraits)),
            done.faces,
            done.portrayed,
        )
        for page, done in zip(photo.pages, result.pages, strict=True)
    ]
    return Review(pages, result.files, result.why_withheld)


def _marked(image: Rgb, visible: list[FaceOutcome]) -> bytes:
    side, (least, most) = max(image.shape[:2]), PREVIEW_SIDES
    factor = min(min(max(side, least), most) / side, 4)
    preview = resized(image, factor)
    scale = max(preview.shape[:2]) / least
    for face in visible:
        left, top, right, bottom = (round(edge * factor) for edge in face.box)
        (width, height), _ = cv2.getTextSize("VISIBLE", cv2.FONT_HERSHEY_SIMPLEX, 0.75 * scale, 1)
        base = max(top, height + 8)
        cv2.rectangle(preview, (left, top), (right, bottom), _VISIBLE, 2)
        cv2.rectangle(preview, (left - 1, base - height - 8), (left + width + 6, base), _VISIBLE, -1)
        corner, white = (left + 3, base - 5), (255, 255, 255)
        cv2.putText(preview, "VISIBLE", corner, cv2.FONT_HERSHEY_SIMPLEX, 0.75 * scale, white, 1, cv2.LINE_AA)
    return jpeg(preview)
