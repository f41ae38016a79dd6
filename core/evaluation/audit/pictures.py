"""Every picture that a file holds, the ones that no viewer shows included."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from PIL.ContainerIO import ContainerIO

from mien.core.base.arrays import Array, Rgb
from mien.core.base.errors import MienError, NotMedia
from mien.core.media.clips import Frame
from mien.core.media.contents import Source as Source
from mien.core.media.images import Photo, open_photo, read_photo
from mien.core.media.page import Page
from mien.core.media.read import read_media

_PICTURE_START = re.compile(rb"\xff\xd8\xff[\xdb\xe0-\xef\xfe]|\x89PNG\r\n")


@dataclass(frozen=True)
class Picture:
    """A page or a frame."""

    index: int
    seconds: float | None  # in a clip
    layers: Callable[[], list[Rgb]]  # what a viewer shows, then what lies hidden with it


@dataclass(frozen=True)
class Pictures:
    count: int
    each: Iterator[Picture]
    is_clip: bool
    has_unread: bool = False  # a second video, a poster or an attachment


def pictures_of(source: Source) -> Pictures:
    if isinstance(source, Path) and not source.is_file():
        raise NotMedia("it is no regular file, or its folder can't be read")
    media = read_media(source)
    if isinstance(media, Photo):
        embedded = _embedded(_content(source), media)
        pages = (
            Picture(index, None, partial(_layers, page, *([] if index else embedded)))
            for index, page in enumerate(media.pages)
        )
        return Pictures(len(media.pages), pages, False)
    frames = (Picture(frame.index, frame.seconds, partial(_frame_layers, frame)) for frame in media.frames())
    return Pictures(media.frame_count, frames, True, media.has_unread_pictures())


def _content(source: Source) -> bytes:
    return source.read_bytes() if isinstance(source, Path) else source


def _embedded(content: bytes, photo: Photo) -> list[Page]:
    """Thumbnails and previews. A tool that keeps a photo's metadata keeps them as they were."""
    pages, file = [], io.BytesIO(content)
    for start in _PICTURE_START.finditer(content, 1):
        with suppress(MienError):  # these bytes also occur by chance
            pages += read_photo(
                cast(BinaryIO, ContainerIO(file, start.start(), len(content) - start.start()))
            ).pages
    if photo.format == "TIFF" and getattr(image := open_photo(file), "n_frames", 1) > len(photo.pages):
        for index in range(image.n_frames):  # type: ignore[attr-defined]
            image.seek(index)
            pages.append(Page(np.array(image.convert("RGB"))))
    return pages


def _layers(*pages: Page) -> list[Rgb]:
    alphas = [page.samples[..., -1] for page in pages if page.mode.endswith("A")]
    return [page.rgb for page in pages] + [layer for alpha in alphas for layer in _alpha_layers(alpha)]


def _frame_layers(frame: Frame) -> list[Rgb]:
    shown = [image for image in (frame.rgb(), frame.second_field()) if image is not None]
    if not (frame.picture.format.has_palette or any(c.is_alpha for c in frame.picture.format.components)):
        return shown
    return [*shown, *_alpha_layers(frame.picture.to_ndarray(format="rgba")[..., 3])]


def _alpha_layers(alpha: Array) -> list[Rgb]:
    """On a light ground alpha shows as its negative."""
    if alpha.min() == alpha.max():
        return []
    grey = Page(alpha[..., None], "L").rgb
    return [grey, 255 - grey]
