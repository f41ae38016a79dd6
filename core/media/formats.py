"""The file formats that Mien reads and writes, under Pillow's names."""

from pathlib import PurePath

SUFFIXES = {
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
# Media that may well show faces. Passing over one in silence would look like success.
UNSUPPORTED_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".wmv", ".3gp"),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2", ".dcm", ".jp2", ".jxl", ".psd"),
)


def format_named_by(path: PurePath) -> str | None:
    return next((name for name, suffixes in SUFFIXES.items() if path.suffix.lower() in suffixes), None)
