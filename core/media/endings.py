"""Whether a clip stops in mid-record. FFmpeg reads such a file to its end without a word."""

import io
import re
from typing import BinaryIO

_EDGE_BYTES = 2**17  # twice the longest record that is looked for
_MXF_HEADER = bytes.fromhex("060e2b34020501010d0102010102")
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def is_cut_short(file: BinaryIO, demuxer: str, last_frame_end: int) -> bool:
    """For the formats that declare no length in seconds, or whose length FFmpeg takes from their end."""
    start, size = file.read(_EDGE_BYTES), file.seek(0, io.SEEK_END)
    file.seek(max(0, size - _EDGE_BYTES))
    end = file.read()
    match demuxer:
        case "gif":
            return not end.rstrip(b"\0\r\n").endswith(b"\0;")
        case "mjpeg":
            return end.rfind(b"\xff\xd9") < end.rfind(b"\xff\xd8")
        case "dv":  # a frame of NTSC or of PAL; the professional kinds have multiples
            return all(size % frame for frame in (120_000, 144_000))
        case "mpegts":  # the last packets start with their mark, or the rest is padding
            return not end.endswith(bytes(204)) and not any(
                end[-back::-step][:4] == b"GGGG" for back, step in ((188, 188), (188, 192), (204, 204))
            )
        case "mpeg":
            packets = list(re.finditer(rb"\0\0\x01[\xbb-\xef](..)", end, re.DOTALL))
            past = packets[-1].end() + int.from_bytes(packets[-1][1]) if packets else len(end)
            begun = (
                b"\0\0\x01\xba" in end[past:] and b"\0\0\x01\xb9" not in end[past:]
            )  # a pack, and no end code
            return past > len(end) or begun
        case "mxf":  # the header says where the footer starts, or 0
            _, found, fields = start.partition(_MXF_HEADER)
            body = fields[3 + (fields[2] & 0x7F if fields[2] & 0x80 else 0) :] if found else b""
            return int.from_bytes(body[24:32]) >= size
        case "asf":  # a live stream's header has no size
            _, found, fields = start.partition(_ASF_PROPERTIES)
            return bool(found) and not fields[72] & 1 and int.from_bytes(fields[24:32], "little") > size
        case "ogg":  # the last page is whole, and flagged as the last
            page = end[end.rfind(b"OggS\0") :]
            return len(page) < 27 or not page[5] & 4 or len(page) < 27 + page[26] + sum(page[27:][: page[26]])
        case "yuv4mpegpipe":
            return size != last_frame_end
    return False
