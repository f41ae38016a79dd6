"""The file formats that Mien reads and writes. Those of photos go by Pillow's names."""

from collections.abc import Container
from pathlib import PurePath

PHOTO_FORMATS = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "PNG": (".png", ".apng"),
    "WEBP": (".webp",),
    "TIFF": (".tif", ".tiff"),
    "BMP": (".bmp",),
    "PPM": (".ppm", ".pgm", ".pbm", ".pnm"),
    "GIF": (".gif",),
    "HEIF": (".heic", ".heif", ".hif"),
    "AVIF": (".avif",),
}
CLIP_FORMATS = {
    "MP4": (".mp4", ".m4v", ".3gp"),
    "MOV": (".mov",),
    "MKV": (".mkv",),
    "WEBM": (".webm",),
    "AVI": (".avi",),
    "GIF": (".gif",),
}
SUFFIXES = PHOTO_FORMATS | CLIP_FORMATS
UNWRITTEN = "unwritten"  # the kind of a clip in any other format, which comes out as MP4
# Video that Mien reads and does not write. Programs' text goes by .ts and .mod too.
RECORDER_SUFFIXES = (
    *(".mts", ".m2ts", ".m2t", ".ts", ".mpg", ".mpeg", ".m2v", ".mod", ".tod", ".vob"),
    *(".wmv", ".asf", ".flv", ".mxf", ".dv", ".ogv", ".rm", ".h264", ".h265", ".mjpg", ".y4m"),
)
# Pictures that Mien can't read. Some look like a TIFF of their thumbnail.
UNSUPPORTED_SUFFIXES = (
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2", ".pef", ".srw"),
    *(".dcm", ".jp2", ".jxl", ".psd"),
)


def format_named_by(path: PurePath) -> str | None:
    return next((name for name, suffixes in SUFFIXES.items() if path.suffix.lower() in suffixes), None)


def named_as_media(path: PurePath) -> bool:
    suffix = path.suffix.lower()
    return suffix not in (".ts", ".mod") and bool(
        format_named_by(path) or suffix in (*RECORDER_SUFFIXES, *UNSUPPORTED_SUFFIXES)
    )


def as_mp4[P: PurePath](path: P, taken: Container[str] = ()) -> P:
    """The whole name stays, so that a.mts and a.wmv differ. `taken` are other outputs' paths, in lower case."""
    path = path.with_name(f"{path.name}.mp4")
    return as_mp4(path, taken) if str(path).casefold() in taken else path
