"""A photo that a user corrects face by face. It lives in memory and never touches the disk."""

import io
import zipfile
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from core.anonymize.image import Edits
from core.anonymize.photo import AnonymizedPhoto, anonymize_photo
from core.anonymize.settings import Settings
from core.faces.landmarks import Face, find_faces
from core.media.images import Photo, read_photo


@dataclass
class Upload:
    """Only the file's own bytes are kept. Decoded, a few hundred photos would fill the memory."""

    name: str
    content: bytes
    faces: list[list[Face]] = field(default_factory=list)
    edits: list[Edits] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = PurePosixPath(self.name.replace("\\", "/")).name.lstrip(".") or "photo"

    def anonymize(self, settings: Settings) -> tuple[Photo, AnonymizedPhoto]:
        photo = read_photo(io.BytesIO(self.content))
        if not self.faces:
            self.edits = [Edits() for _ in photo.pages]
            self.faces = [find_faces(page.rgb) for page in photo.pages]
        return photo, anonymize_photo(photo, self.name, settings, faces=self.faces, edits=self.edits)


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
