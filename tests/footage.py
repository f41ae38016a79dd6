"""Synthetic clips: invented faces moved over a plain scene."""

from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

from mien.core.base.models import ASSETS

CODECS = {".webm": ("libvpx-vp9", {"crf": "12", "cpu-used": "8"}), ".avi": ("mpeg4", {})}
SECRET = "Jane Doe, ward 7"


def head(person=1, emotion="happy"):
    return cv2.resize(np.array(Image.open(ASSETS / f"demo/invented-{person:02}/{emotion}/1.jpg")), (144, 176))


def scene(*placed, size_wh=(320, 240)):
    """`placed` holds pairs of a head and its left edge."""
    width, height = size_wh
    frame = np.repeat(np.linspace(120, 230, height).astype(np.uint8)[:, None, None], width + 400, 1).repeat(
        3, 2
    )
    for pixels, left in placed:
        frame[30:206, 200 + left : 344 + left] = pixels
    return frame[:, 200:-200].copy()


def write_clip(
    path, frames, times=None, time_base=Fraction(1001, 30000), rotation=0, mirrored=False, sound=False
):
    height, width = frames[0].shape[:2]
    with av.open(str(path), "w") as container:
        container.metadata["title"] = SECRET
        codec, options = CODECS.get(path.suffix, ("libx264", {"crf": "12"}))
        stream = container.add_stream(codec, Fraction(30000, 1001), options)
        stream.cctx.width, stream.cctx.height, stream.cctx.bit_rate = width, height, 2_000_000
        stream.cctx.pix_fmt = "yuv444p" if width % 2 and path.suffix not in CODECS else "yuv420p"
        stream.time_base = stream.cctx.time_base = time_base
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        voice = container.add_stream("aac", 16000, layout="mono") if sound else None
        for pixels, pts in zip(frames, times or range(len(frames)), strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = pts, time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if voice:
            voice.metadata["title"] = SECRET
            tone = av.AudioFrame.from_ndarray(
                np.sin(np.arange(len(frames) * 533, dtype=np.float32) / 9)[None], "fltp", "mono"
            )
            tone.sample_rate, tone.pts = 16000, 0
            container.mux(voice.encode(tone) + voice.encode())
    return path


def record(
    path, frames, muxer, codec, sound=None, pixels="yuv420p", options=None, start=0, rate=25, silent=0, **tags
):
    """As a recorder would. The first `silent` frames have no sound. `tags` are set on the encoder and on each frame."""
    with av.open(str(path), "w", muxer) as container:
        stream = container.add_stream(codec, rate, options or {})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.pix_fmt, stream.cctx.bit_rate = pixels, 4_000_000
        for name, value in tags.items():
            setattr(stream.cctx, name, value)
        voice = container.add_stream(sound, 48000, layout="stereo", bit_rate=128_000) if sound else None
        for number, image in enumerate(frames, start):
            frame = av.VideoFrame.from_ndarray(image, "rgb24" if image.dtype == np.uint8 else "rgb48le")
            frame.colorspace = tags.get("colorspace", 2)
            frame = frame.reformat(format=pixels, dst_color_range="MPEG")
            frame.pts, frame.time_base = number, Fraction(1, rate)
            container.mux(stream.encode(frame))
            if voice and number - start >= silent:
                wave = np.sin(np.arange(number * 1920, (number + 1) * 1920) / 9, dtype=np.float32) / 2
                tone = av.AudioFrame.from_ndarray(np.stack([wave, wave]), "fltp", "stereo")
                tone.sample_rate, tone.pts = 48000, number * 1920
                container.mux(voice.encode(tone))
        container.mux(stream.encode() + (voice.encode() if voice else []))
    return path


def interlaced(path, frames):
    """MPEG-2, the even lines first. Only a filter can flag a frame as interlaced."""
    height, width = frames[0].shape[:2]
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(width=width, height=height, format="rgb24", time_base=Fraction(1, 25)),
        graph.add("setfield", "tff"),
        graph.add("buffersink"),
    ).configure()
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg2video", 25, {"flags": "+ildct+ilme", "qmax": "2"})
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = width, height, "yuv422p"
        for number, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts = number
            graph.vpush(frame)
            container.mux(stream.encode(graph.vpull().reformat(format="yuv422p", dst_color_range="MPEG")))
        container.mux(stream.encode())
    return path


def woven(first, second):
    frame = first.copy()
    frame[1::2] = second[1::2]
    return frame


def read_clip(path):
    """The frames as stored, and their times."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        return [frame.to_ndarray(format="rgb24") for frame in frames], [
            frame.pts * frame.time_base for frame in frames
        ]
