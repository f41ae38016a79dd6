"""Writing a clip afresh from pixels, with the timestamps of its source and none of its metadata."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange
from PIL import Image

from mien.core.base.arrays import Rgb
from mien.core.base.errors import MienError
from mien.core.media.clips import Clip, Frame, reformatter
from mien.core.media.colour import BT709, HDR, SRGB
from mien.core.media.formats import UNWRITTEN
from mien.core.media.sound import sound_packets

# Without B-frames a file needs no edit list, which players and editors round.
_H264 = "libx264", {"crf": "16", "preset": "superfast", "bf": "0", "rc-lookahead": "0"}
_VP9 = "libvpx-vp9", {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0"}
_WRITERS = {
    "MP4": ("mp4", *_H264),
    "MOV": ("mov", *_H264),
    "MKV": ("matroska", *_H264),
    "AVI": ("avi", "mpeg4", {"qmin": "2", "qmax": "2", "g": "30"}),
    "WEBM": ("webm", *_VP9),
    "GIF": ("gif", "gif", {}),
    "PNG": ("apng", "apng", {"pred": "paeth", "compression_level": "2"}),
    "WEBP": ("webp", "libwebp", {"lossless": "1", "compression_level": "1", "quality": "25"}),
}
_PIXELS = {"GIF": "pal8", "PNG": "rgb24", "WEBP": "bgra"}
_BT601 = 6


class Encoded(NamedTuple):
    content: bytes
    pts: int
    duration: int
    is_key: bool


class Unencoded(NamedTuple):
    rgb: Rgb
    pts: int
    duration: int


def can_resume(kind: str) -> bool:
    """An animation's encoder can't take over from another."""
    return kind not in _PIXELS


class ClipWriter(ExitStack):
    """A context manager. With `portrait_side` its frames are squares of that size, and not the clip's own.

    It adds a copy of each frame that it has encoded to the list `encoded`.
    """

    def __init__(
        self,
        path: Path,
        kind: str,
        clip: Clip,
        keep_audio: bool,
        portrait_side: int = 0,
        encoded: list[Encoded] | None = None,
    ) -> None:
        super().__init__()
        if kind in ("AVI", "GIF") and kind != clip.kind:
            raise MienError(f"a {kind} file can't hold its timestamps; choose MP4, MOV, MKV or WebM")
        muxer, codec, options = _WRITERS[kind]
        exact = {"fflags": "+bitexact"}
        exact |= {"movie_timescale": str(clip.time_base.denominator)} if kind in ("MP4", "MOV") else {}
        exact |= clip.muxer_options if kind == clip.kind else {}
        self._container = self.enter_context(
            av.open(self.enter_context(path.open("wb")), "w", muxer, container_options=exact)
        )
        stream = self._container.add_stream(codec, clip.rate, options)
        assert isinstance(stream, av.VideoStream)
        self._stream, self._time_base, context = stream, clip.time_base, stream.cctx
        stream.time_base = context.time_base = clip.time_base
        context.width, context.height = (portrait_side,) * 2 if portrait_side else clip.size_wh
        odd = codec == "libx264" and (context.width % 2 or context.height % 2)
        context.pix_fmt = _PIXELS.get(kind, "yuv444p" if odd else "yuv420p")
        context.thread_type = "FRAME"
        toned_down = clip.sample.color_trc in HDR  # by Frame.rgb
        self._is_rgb = kind in _PIXELS
        if not self._is_rgb:
            context.color_range = ColorRange.MPEG
            own = _BT601 if clip.sample.format.is_rgb else clip.sample.colorspace
            context.colorspace = BT709 if toned_down else own
        if not portrait_side:
            context.color_primaries, context.color_trc = (BT709, SRGB) if toned_down else clip.colour_codes
            context.sample_aspect_ratio = clip.pixel_aspect ** (-1 if clip.turned else 1)
        self._format, self._colorspace = context.pix_fmt, context.colorspace
        self._held: dict[int, tuple[av.VideoFrame, int]] = {}  # with their durations, by their times
        self._encoded = encoded
        self._sound: Iterator[av.Packet] = iter(())
        if keep_audio and clip.has_sound:
            source = self.enter_context(clip.opened(late_streams=True))
            converted = clip.kind == UNWRITTEN or (clip.kind, kind) == ("AVI", "MP4")
            self._sound = sound_packets(source, self._container, kind, converted)
        self._next_sound = next(self._sound, None)
        self._portrait = bool(portrait_side)

    def prepared(self, rgb: Rgb) -> av.VideoFrame:
        """The picture as the encoder takes it. Any thread may call this."""
        if self._format == "pal8":
            image = Image.fromarray(rgb).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
            palette = np.zeros((256, 4), np.uint8)  # the last entry is left for the encoder's transparency
            colours = np.reshape(image.getpalette() or [], (-1, 3))[:255]
            palette[:255, 0], palette[: len(colours), 1:] = 255, colours
            return av.VideoFrame.from_ndarray((np.asarray(image), palette), "pal8")
        picture = av.VideoFrame.from_numpy_buffer(rgb, "rgb24")
        if self._is_rgb:
            return picture.reformat(format=self._format)
        picture.colorspace = self._colorspace
        return reformatter("encoding").reformat(
            picture, format=self._format, dst_color_range=ColorRange.MPEG, interpolation="AREA", threads=1
        )

    def write(self, picture: av.VideoFrame, when: Frame) -> None:
        self._write(picture, when.pts, when.duration)

    def finish(self) -> None:
        self._mux(self._stream.encode())
        if not self._portrait:
            self._mux_sound(-np.inf, np.inf)

    def unencoded(self) -> list[Unencoded]:
        """The frames that the encoder still holds."""
        return [Unencoded(p.to_ndarray(format="rgb24"), pts, lasts) for pts, (p, lasts) in self._held.items()]

    def write_again(self, frames: Iterable[Encoded | Unencoded]) -> None:
        """What an interrupted writer had. This one's encoder then starts with a key frame."""
        for frame in frames:
            if isinstance(frame, Unencoded):
                self._write(self.prepared(frame.rgb), frame.pts, frame.duration)
                continue
            packet = av.Packet(frame.content)
            packet.stream, packet.time_base, packet.is_keyframe = self._stream, self._time_base, frame.is_key
            packet.pts, packet.dts, packet.duration = frame.pts, frame.pts, frame.duration
            self._container.mux(packet)
            self._add_sound(frame.pts, frame.duration)

    def _write(self, picture: av.VideoFrame, pts: int, duration: int) -> None:
        picture.pts, picture.time_base = pts, self._time_base
        self._held[pts] = picture, duration
        self._mux(self._stream.encode(picture))
        self._add_sound(pts, duration)

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            pts = packet.pts or 0
            packet.duration = duration = self._held.pop(pts, (None, 0))[1]
            if self._encoded is not None:
                self._encoded.append(Encoded(bytes(packet), pts, duration, packet.is_keyframe))
            self._container.mux(packet)

    def _add_sound(self, pts: int, duration: int) -> None:
        """A portrait's clip gets the sound of its own frames only."""
        start, end = (float(time * self._time_base) for time in (pts, pts + duration))
        self._mux_sound(start - 0.05 if self._portrait else -np.inf, end)

    def _mux_sound(self, start: float, end: float) -> None:
        while (packet := self._next_sound) is not None and (packet.dts or 0) * packet.time_base < end:
            if (packet.dts or 0) * packet.time_base >= start:
                self._container.mux(packet)
            self._next_sound = next(self._sound, None)
