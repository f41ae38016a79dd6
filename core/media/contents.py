"""What a file that is no photo or video holds, as far as its bytes tell."""

import codecs
import io
import os
import re
import zipfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from mien.core.base.errors import NotMedia

Source = Path | bytes
# Control codes, the starts of documents, and pictures in Base64 (a web page's, a mail's, a notebook's).
_NOT_PLAIN = re.compile(rb"[\x00-\x08\x0e-\x19]|%PDF-|%!PS|\{\\rtf|;base64,|/9j/[24]|iVBORw0KGgo|R0lGOD[dl]h")
_SOUND = rb"ID3|fLaC|(RIFF|RF64)....WAVE|FORM....AIF"
_INDEXES = rb"(HDMV|MPLS|INDX|MOBJ)0[123]00|V6\0\0|DVDVIDEO-|\0\0\0\x01Bud1"  # AVCHD, MOI, DVD, the Finder
_NO_PICTURES = re.compile(_SOUND + b"|" + _INDEXES, re.DOTALL)
# A decoder may find one picture or clip inside these, and pass it off as the whole.
_WRAPPERS = {
    "a PDF": rb"%PDF-",
    "an archive or an office document": rb"PK\x03\x04|7z\xbc\xaf|Rar!|\x1f\x8b\x08|\xd0\xcf\x11\xe0|.{257}ustar",
    "a camera's raw file": rb"II\*\0....CR\x02|....ftypcrx |FUJIFILMCCD-RAW|IIR[OS]|IIU\0",
    "a DICOM file": rb".{128}DICM",
}
_MAX_TEXT_IN_ZIP = 2**30


class OnlySound(NotMedia):
    """The file is a recording without pictures."""


def opened(source: Source) -> BinaryIO:
    """Without its name, by which FFmpeg would guess at the format."""
    if isinstance(source, bytes):
        return io.BytesIO(source)
    return open(os.open(source, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")


def check_not_wrapped(source: Source) -> None:
    with opened(source) as file:
        start = file.read(300)
    for what, signature in _WRAPPERS.items():
        if re.match(signature, start, re.DOTALL):
            raise NotMedia(f"it is {what}, which Mien does not read")


def is_plain_text(source: Source) -> bool:
    if isinstance(source, Path) and not source.is_file():
        return False
    with opened(source) as file:
        return _is_plain(iter(partial(file.readline, 2**26), b""))


def may_hold_pictures(path: Path) -> bool:
    """True unless it is known not to: text, sound, a recorder's index, or a zip of text such as a workbook."""
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with path.open(encoding="utf-16", errors="replace") as text:
            return not _is_plain(line.encode() for line in text)
    return not (_NO_PICTURES.match(start) or is_plain_text(path) or _is_zip_of_text(path))


def _is_plain(lines: Iterable[bytes]) -> bool:
    return not any(map(_NOT_PLAIN.search, lines))


def _is_zip_of_text(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            return sum(member.file_size for member in members) <= _MAX_TEXT_IN_ZIP and all(
                _is_plain(archive.open(member)) for member in members
            )
    except Exception:  # zip, its decompressors and a missing password share no narrower class
        return False
