"""A file that a user brings to the page. The original lives in memory and never touches the disk."""

import hashlib
import io
import tempfile
import zipfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from core.anonymize.image import Edits
from core.anonymize.photo import AnonymizedPhoto, anonymize_photo, faces_on
from core.anonymize.settings import Settings
from core.errors import MienError, NotMedia
from core.faces.landmarks import Face
from core.media.images import Photo, open_photo
from core.pools import Progress
from core.workspace import workspace

if TYPE_CHECKING:
    from core.anonymize.clip import AnonymizedClip
    from core.media.clips import Clip


@dataclass
class Upload:
    """Only the file's own bytes are kept. Decoded, a few hundred photos would fill the memory."""

    name: str
    content: bytes
    faces: list[list[Face]] = field(default_factory=list)
    edits: list[Edits] = field(default_factory=list)
    takes: int = 0  # how often a clip was given new stand-ins

    def __post_init__(self) -> None:
        self.name = PurePosixPath(self.name.replace("\\", "/")).name.lstrip(".") or "photo"

    @cached_property
    def is_clip(self) -> bool:
        """By its content: whatever Pillow does not take for a still image."""
        try:
            open_photo(io.BytesIO(self.content))
        except MienError as error:
            return isinstance(error, NotMedia)
        return False

    def anonymize_photo(self, photo: Photo, settings: Settings) -> AnonymizedPhoto:
        if not self.faces:
            self.edits = [Edits() for _ in photo.pages]
            self.faces = [faces_on(page) for page in photo.pages]
        return anonymize_photo(photo, self.name, settings, faces=self.faces, edits=self.edits)

    def anonymize_clip(
        self, clip: "Clip", settings: Settings, progress: Progress
    ) -> tuple["AnonymizedClip", dict[str, bytes], list[bytes]]:
        """With the files, and a copy of each that a browser can play."""
        from core.anonymize.clip import anonymize_clip
        from core.media.playable import playable

        seed = f"{hashlib.sha256(self.content).hexdigest()} {self.takes}"
        with tempfile.TemporaryDirectory(dir=workspace("staging")) as folder:
            result = anonymize_clip(clip, seed, Path(folder), PurePosixPath(self.name), settings, progress)
            files = {name: path.read_bytes() for name, path in result.files.items()}
            return result, files, [playable(path) for path in result.files.values()]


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
