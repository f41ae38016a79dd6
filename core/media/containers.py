"""Opening a video file with FFmpeg, which is let read that one file and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import av
from av.container import InputContainer

from mien.core.base.errors import MienError, NotMedia
from mien.core.media.contents import OnlySound, Source, opened
from mien.core.media.formats import UNWRITTEN

_KINDS = {"mov": "MP4", "matroska": "MKV", "avi": "AVI", "gif": "GIF"}  # by FFmpeg's demuxer
# FFmpeg has more: playlists, which would fetch whatever they name, and some that take text or noise for video.
_OTHER_DEMUXERS = (
    "mpegts,mpeg,asf,flv,live_flv,mxf,dv,ogg,rm,nut,wtv,gxf,lxf,nsv,nuv,swf,ivf,cine,ser,dhav,ifv,hxvs,mxg,"
    "yuv4mpegpipe,mjpeg,mpjpeg,h264,hevc,vvc,av1,obu,m4v,mpegvideo,vc1,dirac,dnxhd"
)
_ONLY_THE_FILE = {"format_whitelist": ",".join([*_KINDS, _OTHER_DEMUXERS]), "protocol_whitelist": "none"}
_LONG_LOOK = {"analyzeduration": str(120 * 10**6), "probesize": str(2**28)}  # by default 5 s and 5 MB


@contextmanager
def container_of(source: Source, late_streams: bool = False) -> Iterator[InputContainer]:
    options = _ONLY_THE_FILE | (_LONG_LOOK if late_streams else {})
    with opened(source) as file:
        try:
            container = av.open(file, "r", container_options=options)
        except av.FFmpegError, OSError, ValueError:
            raise NotMedia("it is no photo or video in a known format, or its header is damaged") from None
        with container:
            try:
                yield container
            except av.InvalidDataError as error:
                raise MienError(f"it is damaged ({error.strerror})") from error


def kind_of(container: InputContainer) -> str:
    video_of(container)
    return _KINDS.get(container.format.name.split(",")[0], UNWRITTEN)


def video_of(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if stream.cctx is None:
                raise MienError("its video is in a codec that Mien can't decode")
            return stream
    raise (OnlySound if container.streams.audio else NotMedia)("it holds no video")


def packets_of(container: InputContainer, *streams: av.stream.Stream) -> Iterator[av.Packet]:
    """Of these streams or of all, and then an empty one for each, which flushes its decoder."""
    with suppress(IndexError):  # PyAV goes on to flush streams that first appeared in mid-file
        yield from container.demux(*streams)
