"""Opening a file as a photo or as a clip, by its content."""

import io
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mien.core.base.arrays import Rgb
from mien.core.base.errors import NotMedia
from mien.core.media.images import Photo, read_photo

if TYPE_CHECKING:
    from mien.core.media.clips import Clip


def read_media(source: Path | bytes) -> "Photo | Clip":
    with suppress(NotMedia), source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        return read_photo(file)
    from mien.core.media.clips import Clip  # PyAV takes a third as long to import as a photo to anonymize

    return Clip(source)


def read_rgb(path: Path) -> Rgb:
    """A photo's first page, or a clip's middle frame."""
    media = read_media(path)
    return media.pages[0].rgb if isinstance(media, Photo) else media.middle()
