"""Writing image files afresh from pixels, so that nothing else rides along."""

import io
from typing import Any

import cv2
import numpy as np
from PIL import Image

from mien.core.base.errors import MienError
from mien.core.media.formats import SUFFIXES
from mien.core.media.images import Photo
from mien.core.media.page import Page

_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 93},
    "PNG": {"compress_level": 2},
    "WEBP": {"quality": 92, "exact": True, "method": 2},
    "TIFF": {"compression": "tiff_lzw"},
    "HEIF": {"quality": 80, "enc_params": {"preset": "ultrafast"}},
    "AVIF": {"quality": 85, "speed": 9},
    "GIF": {"optimize": False, "disposal": 2},
}
_SINGLE_PAGE = ("JPEG", "BMP", "PPM")


def encode(photo: Photo, kind: str | None = None) -> bytes:
    """The file's bytes, in its own format unless `kind` names another."""
    kind, pages = kind or photo.format, photo.pages
    if len(pages) > 1 and kind in _SINGLE_PAGE:
        raise MienError(f"its {len(pages)} pages don't fit in a {kind} file")
    if kind != photo.format:
        pages = [
            Page(p.rgb, profile=p.profile if "RGB" in p.mode else None, duration_ms=p.duration_ms)
            for p in pages
        ]
    if any(page.samples.dtype != np.uint8 and page.mode != "L" for page in pages):
        return _encode_deep(pages, kind)

    first, *rest = images = [_image(page, kind) for page in pages]
    for image, page in zip(images, pages, strict=True):
        image.info |= {"icc_profile": page.profile} if page.profile else {}
    options = _OPTIONS.get(kind, {}) | {str(name): value for name, value in first.info.items()}
    options |= {"lossless": True} if photo.lossless else {}
    if rest:
        options |= {"save_all": True, "append_images": rest}
        options |= {"duration": [page.duration_ms or 0 for page in pages]} if kind != "TIFF" else {}
        options |= {"loop": photo.loop} if photo.loop is not None else {}
    first.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def _image(page: Page, kind: str) -> Image.Image:
    if page.mode == "CMYK":
        return Image.frombytes("CMYK", page.samples.shape[1::-1], page.samples.tobytes())
    if page.mode == "RGB" and kind == "JPEG":  # Pillow pads to four channels itself, but slowly
        padded = cv2.cvtColor(page.samples, cv2.COLOR_RGB2RGBA)
        return Image.frombuffer("RGBX", padded.shape[1::-1], padded, "raw", "RGBX", 0, 1)
    if page.palette is not None and (page.mode == "RGB" or kind == "GIF"):
        return _indexed(page)
    return Image.fromarray(page.samples[..., 0] if page.mode == "L" else page.samples)


def _indexed(page: Page) -> Image.Image:
    """With exactly the page's colours; Pillow's own quantizers move them."""
    packed = page.rgb @ np.array([65536, 256, 1], np.int32)
    if page.mode == "RGBA":
        packed[page.samples[..., 3] == 0] = -1
    colours, indices = np.unique(packed, return_inverse=True)
    if len(colours) > 256:
        return Image.fromarray(page.samples)
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette((colours[:, None] >> [16, 8, 0]).astype(np.uint8).tobytes())
    if colours[0] == -1:
        image.info["transparency"] = 0
    return image


def _encode_deep(pages: list[Page], kind: str) -> bytes:
    """16-bit colour, which Pillow can't write."""
    images = [
        p.samples[..., [2, 1, 0, 3][: len(p.mode)]] if "RGB" in p.mode else p.samples[..., 0] for p in pages
    ]
    if len(images) > 1:
        return cv2.imencodemulti(SUFFIXES[kind][0], images)[1].tobytes()
    profiles = [np.frombuffer(page.profile, np.uint8) for page in pages if page.profile]
    kinds = [cv2.IMAGE_METADATA_ICCP] * len(profiles)
    return cv2.imencodeWithMetadata(SUFFIXES[kind][0], images[0], kinds, profiles)[1].tobytes()
