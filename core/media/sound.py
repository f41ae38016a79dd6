"""A clip's sound, as packets for the file that is being written."""

from collections.abc import Iterator
from typing import cast

import av
from av.container import InputContainer, OutputContainer

from mien.core.base.errors import MienError
from mien.core.media.clock import Clock, as_fraction
from mien.core.media.containers import packets_of

_PLAYED_IN_MP4 = ("aac", "ac3", "eac3", "mp2", "mp3")
_AAC_RATES = (8000, 11025, 16000, 22050, 32000, 44100, 48000)


def sound_packets(
    source: InputContainer, target: OutputContainer, kind: str, converted: bool
) -> Iterator[av.Packet]:
    """Copied as it is. Only in a `converted` clip does sound that is unusual in MP4 become AAC."""
    if any(stream.cctx is None for stream in source.streams.audio):
        raise MienError("its sound is in a codec that Mien can't decode")
    streams = [
        stream for stream in source.streams.audio if stream.cctx.rate
    ]  # others are listed and never sent
    if not streams:
        raise MienError("its sound can't be kept, since none comes in its first minutes")
    encoded = {s.index for s in streams if converted and s.cctx.codec.canonical_name not in _PLAYED_IN_MP4}
    try:
        copies = {
            s.index: _aac_for(s, target) if s.index in encoded else target.add_stream_from_template(s)
            for s in streams
        }
    except ValueError:
        raise MienError(f"its sound can't be kept in a {kind} file; MKV holds any") from None
    clocks = {s.index: Clock(source, as_fraction(s.time_base)) for s in streams if s.time_base}
    for packet in packets_of(source, *streams):
        index = packet.stream_index
        if converted and packet.size:
            packet.pts = packet.dts = clocks[index].time_of(packet.pts, packet.duration or 0)
        if index in encoded:
            for frame in cast(list[av.AudioFrame], packet.decode()):
                yield from copies[index].encode(frame)
        elif packet.size:
            packet.stream = copies[index]
            yield packet
    for index in encoded:
        yield from copies[index].encode()


def _aac_for(stream: av.AudioStream, target: OutputContainer) -> av.AudioStream:
    rate = stream.cctx.rate if stream.cctx.rate in _AAC_RATES else 48000
    layout = f"{stream.cctx.channels}c"  # the usual one for so many; recorders often name none
    return target.add_stream("aac", rate, layout=layout, bit_rate=128_000 * stream.cctx.channels)
