"""Colour profiles without their text. A profile can name a device, its owner and a date."""

import struct

_COLOUR_TAGS = (b"XYZ", b"TRC", b"A2B", b"B2A", b"wtpt", b"bkpt", b"chad", b"cicp")
_NAME = b"desc\0\0\0\0" + struct.pack(">I", 7) + b"Colour\0" + bytes(81)


def colour_only(profile: bytes) -> bytes:
    """An ICC profile with the same colours and nothing else (ICC.1, sections 7.2 and 7.3)."""
    (count,) = struct.unpack_from(">I", profile, 128)
    tags = {b"desc": _NAME}
    for name, start, size in struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count]):
        if name.endswith(_COLOUR_TAGS) or name.startswith(_COLOUR_TAGS):
            tags[name] = profile[start : start + size]
    table, body, first = b"", b"", 132 + 12 * len(tags)
    for name, content in tags.items():
        padded = content + bytes(-len(content) % 4)
        body += b"" if padded in body else padded
        table += struct.pack(">4sII", name, first + body.index(padded), len(content))
    header = bytearray(128)
    for field in (slice(8, 24), slice(36, 40), slice(64, 80)):  # version and spaces, magic, intent and white
        header[field] = profile[field]
    header[:4] = struct.pack(">I", first + len(body))
    return bytes(header) + struct.pack(">I", len(tags)) + table + body
