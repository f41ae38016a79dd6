"""Reading video and animated GIF files, a frame at a time."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path, PurePath

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from mien.core.base.arrays import Rgb
from mien.core.base.errors import MienError, NotMedia
from mien.core.media.formats import CLIP_FORMATS, format_named_by

MAX_PIXELS = 8192 * 4320
# Playlists are formats too, and would fetch whatever they name.
_ONLY_THE_FILE = {"format_whitelist": "mov,matroska,avi,gif", "protocol_whitelist": "none"}
_MISSING_SECONDS = 0.25
_thread = threading.local()


@dataclass(frozen=True)
class Frame:
    index: int
    pts: int  # in the clip's time base, like the duration
    duration: int
    seconds: float
    picture: av.VideoFrame
    clip: "Clip"

    def rgb(self) -> Rgb:
        """As a player shows it: upright, and at the clip's first size."""
        image: Rgb = (
            reformatter().reformat(self.picture, *self.clip.coded_wh, "rgb24", threads=1).to_ndarray()
        )
        (a, b), (c, d) = self.clip.display
        if b:
            image, a, d = cv2.transpose(image), c, b
        return np.ascontiguousarray(image if a == d == 1 else cv2.flip(image, -1 if a == d else int(a < 0)))


class Clip:
    """Opening one reads it through without decoding, so that a truncated file is refused at once."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source
        with self.opened() as container:
            stream = _pictures_of(container)
            if stream.width * stream.height > MAX_PIXELS:
                raise MienError("its frames are larger than the limit of 8192 by 4320 pixels")
            self.kind = {"gif": "GIF", "avi": "AVI", "matroska,webm": "MKV"}.get(container.format.name, "MP4")
            self.time_base = stream.time_base or Fraction(1, 1000)
            self.rate = stream.guessed_rate or Fraction(25)
            self.pixel_aspect = stream.sample_aspect_ratio or Fraction(1)
            self.has_sound = bool(container.streams.audio)
            self.frame_count = _count_frames(container)
        if self.kind == "GIF":
            self._check_gif()
        first = next(self.frames(), None)
        if first is None:
            raise MienError("it holds no frames")
        self.sample = first.picture  # for its colour tags
        self.coded_wh = first.picture.width, first.picture.height
        self.display = _display_matrix(first.picture)
        self.turned = bool(self.display[0][1])
        self.size_wh = self.coded_wh[:: -1 if self.turned else 1]

    def frames(self) -> Iterator[Frame]:
        with self.opened() as container:
            stream, last = _pictures_of(container), None
            stream.thread_type = "AUTO"
            usual = max(1, round(1 / self.rate / self.time_base))
            for index, picture in enumerate(container.decode(stream)):
                # AVI stores no times. Its frames simply follow each other.
                pts = picture.dts if self.kind == "AVI" and not stream.has_b_frames else picture.pts
                if pts is None or (self.kind == "AVI" and stream.has_b_frames):
                    pts = 0 if last is None else last + usual
                last = pts if last is None else max(pts, last + 1)
                yield Frame(
                    index, last, picture.duration or usual, float(last * self.time_base), picture, self
                )

    def kind_for(self, name: PurePath) -> str:
        """The format that an output of this name is written in."""
        named = format_named_by(name)
        return named if named in CLIP_FORMATS else self.kind

    def middle(self) -> Rgb:
        frame = next(islice(self.frames(), self.frame_count // 2, None), None)
        if frame is None:
            raise MienError("it is damaged (frames are missing)")
        return frame.rgb()

    @contextmanager
    def opened(self) -> Iterator[InputContainer]:
        with self._file() as file:
            try:
                container = av.open(file, "r", container_options=_ONLY_THE_FILE, metadata_errors="ignore")
            except (av.FFmpegError, OSError, ValueError):
                raise NotMedia(
                    "it is no photo or video in a known format, or its header is damaged"
                ) from None
            with container:
                try:
                    yield container
                except av.InvalidDataError as error:
                    raise MienError(f"it is damaged ({error.strerror})") from error

    def _file(self) -> io.BufferedIOBase:
        return self._source.open("rb") if isinstance(self._source, Path) else io.BytesIO(self._source)

    def _check_gif(self) -> None:
        with self._file() as file:
            file.seek(max(0, file.seek(0, io.SEEK_END) - 64))
            if not file.read().rstrip(b"\0\r\n").endswith(b"\0;"):
                raise MienError("it is truncated (the GIF has no end mark)")


def reformatter(purpose: str = "decoding") -> VideoReformatter:
    """Setting one up costs more than a conversion, and threads can't share it."""
    return vars(_thread).setdefault(purpose, VideoReformatter())


def _pictures_of(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if stream.codec_context is None:
                raise MienError("its video is in a codec that Mien can't decode")
            return stream
    raise NotMedia("it holds no video")


def _count_frames(container: InputContainer) -> int:
    """FFmpeg stops quietly where a file does, so its end is held against the length that it declares."""
    pictures, count, end, cut = _pictures_of(container), 0, 0.0, False
    for packet in container.demux():
        if packet.size:
            count += packet.stream is pictures and not packet.is_discard
            end = max(
                end,
                float((max(packet.pts or 0, packet.dts or 0) + (packet.duration or 0)) * packet.time_base),
            )
            cut = packet.is_corrupt
    declared = (container.duration or 0) / av.time_base
    if container.format.name == "avi":
        declared = float(pictures.frames * (pictures.time_base or 0))
    if cut or end < declared - _MISSING_SECONDS:
        raise MienError(f"it is truncated (it ends after {end:.1f} of {declared:.1f} seconds)")
    return count


def _display_matrix(picture: av.VideoFrame) -> list[list[int]]:
    """How a phone asks for its frames to be turned or mirrored, to the nearest quarter turn."""
    stored = picture.side_data.get("DISPLAYMATRIX")
    if stored is None:
        return [[1, 0], [0, 1]]
    a, b, _, c, d = np.frombuffer(bytes(stored), np.int32, 5).tolist()
    signs = [1 if value >= 0 else -1 for value in (a, b, c, d)]
    return [[0, signs[1]], [signs[2], 0]] if abs(b) > abs(a) else [[signs[0], 0], [0, signs[3]]]
