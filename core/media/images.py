"""Reading image files, whatever their name says they are."""

import io
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from mien.core.base.arrays import Array
from mien.core.base.errors import MienError, NotMedia
from mien.core.media.colour import as_srgb, differs_from_srgb
from mien.core.media.formats import PHOTO_FORMATS
from mien.core.media.page import Page
from mien.core.media.profiles import colour_only

MAX_PIXELS = 150_000_000  # of one page
MAX_TOTAL_PIXELS = 600_000_000
MAX_PAGES = 5000
MAX_BYTES = 2**31
_MAX_JOINED_JPEGS = 7  # a phone adds a few maps to a photo; more are Motion JPEG

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module=r"PIL\.")  # about metadata, which is dropped anyway


@dataclass(frozen=True)
class Photo:
    pages: list[Page]
    format: str
    lossless: bool = False  # WebP can be either
    loop: int | None = None


class Animated(NotMedia):
    """The file is an animated GIF, PNG or WebP."""

    def __init__(self, kind: str) -> None:
        super().__init__("it is an animation, not a photo")
        self.kind = kind


def open_photo(file: BinaryIO) -> Image.Image:
    """Reads only the header."""
    with plain_errors():
        image = Image.open(file, formats=list(PHOTO_FORMATS))
        if image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False):
            raise Animated(image.format)
        if image.format == "JPEG" and _start_of(file).count(b"\xff\xd9\xff\xd8") > _MAX_JOINED_JPEGS:
            raise NotMedia("it is a video, not a photo")
        tags = getattr(image, "tag_v2", {})
        if 50706 in tags or (330 in tags and tags.get(254, 0) & 1):  # DNG, or a thumbnail before the picture
            raise MienError("it is a camera's raw file, which Mien does not read")
        return image


def _start_of(file: BinaryIO) -> bytes:
    position = file.tell()
    file.seek(0)
    content = file.read(2**23)
    file.seek(position)
    return content


def read_photo(file: BinaryIO) -> Photo:
    with plain_errors():
        return _read(open_photo(file), file)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except MienError, MemoryError:
        raise
    except UnidentifiedImageError:
        raise NotMedia("it is not an image in a known format, or its header is damaged") from None
    except Image.DecompressionBombError:
        raise _too_large() from None
    except Exception as error:  # decoders raise anything from EOFError to struct.error
        raise MienError(f"it is damaged ({' '.join(str(error).split())})") from error


def _read(image: Image.Image, file: BinaryIO) -> Photo:
    if file.seek(0, io.SEEK_END) > MAX_BYTES:
        raise MienError(f"it is larger than the limit of {MAX_BYTES >> 30} GiB")
    # A phone's JPEG may carry further pictures (depth, gain map, preview) that are no pages.
    kind = "JPEG" if image.format == "MPO" else str(image.format)
    if kind != "JPEG" and getattr(image, "n_frames", 1) > MAX_PAGES:
        raise MienError(f"it has more than the limit of {MAX_PAGES} pages")
    loop, pages, total = image.info.get("loop"), [], 0
    for index, frame in enumerate([image] if kind == "JPEG" else ImageSequence.Iterator(image)):
        tags = getattr(frame, "tag_v2", {})
        if index and tags.get(254, 0) & 1:  # a TIFF's thumbnail
            continue
        total += frame.width * frame.height
        if frame.width * frame.height > MAX_PIXELS:
            raise _too_large()
        if total > MAX_TOTAL_PIXELS:
            raise MienError(
                f"its pages are larger than the limit of {MAX_TOTAL_PIXELS // 10**6} megapixels in all"
            )
        page = _page(frame, kind, _deep_samples(frame, file, index))
        pages.append(_in_srgb(page, frame, file) if kind in ("HEIF", "AVIF") and not page.profile else page)
    file.seek(0)
    return Photo(pages, kind, kind == "WEBP" and b"VP8L" in file.read(), loop)


def _page(frame: Image.Image, kind: str, deep: Array | None) -> Page:
    frame.load()
    duration, profile = frame.info.get("duration"), frame.info.get("icc_profile")
    profile = colour_only(profile) if profile and profile[36:40] == b"acsp" else None
    if deep is not None:
        return Page(deep, ("L", "LA", "RGB", "RGBA")[deep.shape[2] - 1], profile)
    if frame.getexif().get(0x0112, 1) != 1:
        frame = ImageOps.exif_transpose(frame)
    if frame.mode.startswith(("I", "F")):
        samples = np.asarray(frame)
        depth = np.uint16 if frame.mode.startswith("I;16") or kind == "PPM" else samples.dtype
        return Page(samples.astype(depth)[..., None], "L", profile)

    indexed = frame.mode == "P" or kind == "GIF"
    mode = (
        "CMYK" if frame.mode == "CMYK" else "L" if frame.mode in ("1", "L", "LA") and not indexed else "RGB"
    )
    mode += "A" if frame.has_transparency_data else ""
    frame = frame if frame.mode == mode else frame.convert(mode)
    colours = frame.convert("RGB").getcolors(256) if indexed else None
    palette = np.array([colour for _, colour in colours], np.uint8) if colours else None
    return Page(np.atleast_3d(np.asarray(frame)), mode, profile, palette, duration)


def _in_srgb(page: Page, frame: Image.Image, file: BinaryIO) -> Page:
    """HEIF and AVIF may name their colours in an nclx box, and not by a profile."""
    if nclx := frame.info.get("nclx_profile"):
        codes = nclx["color_primaries"], nclx["transfer_characteristics"]
    elif frame.format == "AVIF" and (box := re.search(b"colrnclx(....)", _start_of(file), re.DOTALL)):
        codes = struct.unpack(">HH", box[1])  # Pillow does not pass it on
    else:
        return page
    if not differs_from_srgb(*codes):
        return page
    alpha = [page.samples[..., -1]] * page.mode.endswith("A")
    samples: Array = page.rgb
    if frame.format == "HEIF" and frame.info["bit_depth"] > 8 and "RGB" in page.mode:  # Pillow gives only 8
        file.seek(0)
        samples = np.asarray(pillow_heif.open_heif(file, convert_hdr_to_8bit=False)[frame.tell()])[..., :3]
    colours = as_srgb(samples, *codes)
    return Page(np.dstack([colours, *alpha]), "RGB" + "A" * len(alpha), duration_ms=page.duration_ms)


def _deep_samples(frame: Image.Image, file: BinaryIO, index: int) -> Array | None:
    """16-bit colour, which Pillow would cut to 8 bits."""
    if frame.mode not in ("RGB", "RGBA") or not any(
        _is_deep(tile.args) for tile in getattr(frame, "tile", [])
    ):
        return None
    position = file.tell()
    file.seek(0)
    content = np.frombuffer(file.read(), np.uint8)
    file.seek(position)
    samples = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(index, index + 1))[1][0]
    samples = samples[..., [2, 1, 0, 3][: samples.shape[2]]]
    # OpenCV turns a TIFF by its tag, and no other format.
    turn = frame.getexif().get(0x0112, 1) if frame.format != "TIFF" else 1
    samples = samples.swapaxes(0, 1) if turn > 4 else samples
    return samples[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]


def _is_deep(decoder_arguments: object) -> bool:
    return ";16B" in str(decoder_arguments) or any(
        x in str(decoder_arguments) for x in (";16L", ";16N", "65535")
    )


def _too_large() -> MienError:
    return MienError(f"it is larger than the limit of {MAX_PIXELS // 10**6} megapixels")
