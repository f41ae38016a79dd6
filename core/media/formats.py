"""The file formats that Mien reads and writes. Those of photos go by Pillow's names."""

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
# Media that may well show faces. Passing over one in silence would look like success.
UNSUPPORTED_SUFFIXES = (
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".flv", ".ogv", ".mxf", ".vob", ".dv"),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2", ".dcm", ".jp2", ".jxl", ".psd"),
)


def format_named_by(path: PurePath) -> str | None:
    return next((name for name, suffixes in SUFFIXES.items() if path.suffix.lower() in suffixes), None)
