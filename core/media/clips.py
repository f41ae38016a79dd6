"""Reading video and animated GIF files, a frame at a time."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import PurePath

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from mien.core.base.arrays import Rgb
from mien.core.base.errors import MienError
from mien.core.media.clock import Clock, as_fraction
from mien.core.media.colour import HDR, as_srgb
from mien.core.media.containers import container_of, kind_of, packets_of, video_of
from mien.core.media.contents import Source, opened
from mien.core.media.endings import is_cut_short
from mien.core.media.fields import field_alone, first_field
from mien.core.media.formats import CLIP_FORMATS, UNWRITTEN, format_named_by

MAX_PIXELS = 8192 * 4320
_STATE_THEIR_LENGTH = ("flv", "mxf", "rm")  # beside those that Mien writes; FFmpeg estimates the others'
_LAST_FRAMES = 4  # among which the last one stored is shown
_MISSING_SECONDS = 0.25
_thread = threading.local()


@dataclass(frozen=True)
class Frame:
    index: int
    pts: int  # in the clip's time base, like the duration
    duration: int
    seconds: float
    picture: av.VideoFrame
    clip: Clip
    first_field: int | None = None  # the line on which it starts, where the frame is interlaced

    def rgb(self) -> Rgb:
        """As a player shows it: upright, at the clip's first size, in SDR, and of one moment."""
        return self._shown(self.first_field)

    def second_field(self) -> Rgb | None:
        return None if self.first_field is None else self._shown(1 - self.first_field)

    def _shown(self, field: int | None) -> Rgb:
        primaries, transfer = self.clip.colour_codes
        pixels = "rgb48le" if transfer in HDR else "rgb24"
        image: Rgb = reformatter().reformat(self.picture, format=pixels, threads=1).to_ndarray()
        image = as_srgb(image, primaries, transfer) if transfer in HDR else image
        image = image if field is None else field_alone(image, field)
        if image.shape[1::-1] != self.clip.coded_wh:
            image = cv2.resize(image, self.clip.coded_wh, interpolation=cv2.INTER_AREA)
        (a, b), (c, d) = self.clip.display
        if b:
            image, a, d = cv2.transpose(image), c, b
        return np.ascontiguousarray(image if a == d == 1 else cv2.flip(image, -1 if a == d else int(a < 0)))


class Clip:
    """Opening one reads it through, so that a truncated file is refused at once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.muxer_options: dict[str, str] = {}  # for a copy in its own format
        with self.opened() as container:
            stream = video_of(container)
            if stream.cctx.width * stream.cctx.height > MAX_PIXELS:
                raise MienError("its frames are larger than the limit of 8192 by 4320 pixels")
            self.kind = kind_of(container)
            self.time_base = as_fraction(stream.time_base) or Fraction(1, 1000)
            self.rate = as_fraction(stream.guessed_rate) or Fraction(25)
            self.pixel_aspect = as_fraction(stream.sample_aspect_ratio) or Fraction(1)
            self.has_sound = bool(container.streams.audio)
            self.frame_count = _count_frames(container, source, self.rate)
        first = next(self.frames(), None)
        if first is None:
            raise MienError("it holds no frames")
        self.sample = first.picture  # for its colour tags
        self.colour_codes = first.picture.color_primaries, first.picture.color_trc
        self.coded_wh = first.picture.width, first.picture.height
        self.display = _display_matrix(first.picture)
        self.turned = bool(self.display[0][1])
        self.size_wh = self.coded_wh[:: -1 if self.turned else 1]

    def frames(self) -> Iterator[Frame]:
        with self.opened() as container:
            stream, clock = video_of(container), Clock(container, self.time_base)
            stream.cctx.thread_type = "AUTO"
            usual = max(1, round(1 / self.rate / self.time_base))
            pictures = (
                picture for packet in packets_of(container, stream) for picture in stream.decode(packet)
            )
            for index, picture in enumerate(pictures):
                stamp, duration = picture.pts, picture.duration or usual
                if self.kind == "AVI":  # it stores no times; its frames simply follow each other
                    stamp = None if stream.cctx.has_b_frames else picture.dts
                elif container.format.name == "asf":  # it stores times in the order of decoding
                    stamp = picture.dts
                pts, field = clock.time_of(stamp, duration), first_field(picture, stream.cctx)
                yield Frame(index, pts, duration, float(pts * self.time_base), picture, self, field)

    def kind_for(self, name: PurePath) -> str:
        """The format that an output of this name is written in."""
        named = format_named_by(name)
        return named if named in CLIP_FORMATS else "MP4" if self.kind == UNWRITTEN else self.kind

    def has_unread_pictures(self) -> bool:
        """Only the first video is decoded. A second camera, a poster or an attachment is not."""
        with self.opened() as container:
            return sum(stream.type in ("video", "attachment") for stream in container.streams) > 1

    def middle(self) -> Rgb:
        frame = next(islice(self.frames(), self.frame_count // 2, None), None)
        if frame is None:
            raise MienError("it is damaged (frames are missing)")
        return frame.rgb()

    def opened(self, late_streams: bool = False) -> AbstractContextManager[InputContainer]:
        return container_of(self._source, late_streams)


def reformatter(purpose: str = "decoding") -> VideoReformatter:
    """Setting one up costs more than a conversion, and threads can't share it."""
    return vars(_thread).setdefault(purpose, VideoReformatter())


def _count_frames(container: InputContainer, source: Source, rate: Fraction) -> int:
    """FFmpeg stops quietly where a file does, so its end is held against the length that it declares."""
    pictures, count, end, cut, position = video_of(container), 0, 0.0, False, 0
    # In recorders' formats a packet may be half a frame, or one that depends on frames before the file's start.
    decoding, spoilt = kind_of(container) == UNWRITTEN, deque[bool](maxlen=_LAST_FRAMES)
    for packet in packets_of(container):
        if packet.stream is pictures and decoding:
            decoded = [picture.is_corrupt for picture in pictures.decode(packet)]
            count += len(decoded)
            spoilt.extend(decoded)
        elif packet.stream is pictures and packet.size:
            count += not packet.is_discard
        if packet.size:
            lasts = (packet.duration or 0) * packet.time_base or (packet.stream is pictures) / rate
            end = max(end, float(max(packet.pts or 0, packet.dts or 0) * packet.time_base + lasts))
            cut, position = packet.is_corrupt, (packet.pos or 0) + packet.size
    declared = (container.duration or 0) / av.time_base
    if container.format.name == "avi":
        declared = float(pictures.frames * (pictures.time_base or 0))
    if end < declared - _MISSING_SECONDS and (not decoding or container.format.name in _STATE_THEIR_LENGTH):
        raise MienError(f"it is truncated (it ends after {end:.1f} of {declared:.1f} seconds)")
    with opened(source) as file:
        if cut or any(spoilt) or is_cut_short(file, container.format.name, position):
            raise MienError(f"it is truncated (it breaks off after {count:,} frames)")
    return count


def _display_matrix(picture: av.VideoFrame) -> list[list[int]]:
    """How a phone asks for its frames to be turned or mirrored, to the nearest quarter turn."""
    stored = picture.side_data.get("DISPLAYMATRIX")
    if stored is None:
        return [[1, 0], [0, 1]]
    a, b, _, c, d = np.frombuffer(bytes(stored), np.int32, 5).tolist()
    signs = [1 if value >= 0 else -1 for value in (a, b, c, d)]
    return [[0, signs[1]], [signs[2], 0]] if abs(b) > abs(a) else [[signs[0], 0], [0, signs[3]]]
