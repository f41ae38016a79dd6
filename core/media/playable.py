"""A clip that Mien wrote, in a form that every browser plays."""

import io
from pathlib import Path

import av

from mien.core.media.animations import Animation
from mien.core.media.clips import Clip
from mien.core.media.read import read_media


def playable(path: Path) -> bytes:
    """A silent MP4. H.264 is only repacked; anything else is encoded again, at an even size."""
    clip = read_media(path)
    if not isinstance(clip, Clip):  # an animation of one frame
        clip = Animation(path)
    with clip.opened() as source, av.open(content := io.BytesIO(), "w", "mp4") as target:
        stream = source.streams.video[0]
        if stream.cctx.name == "h264" and stream.cctx.pix_fmt == "yuv420p" and clip.kind != "AVI":
            copy = target.add_stream_from_template(stream)
            for packet in source.demux(stream):
                if packet.size:
                    packet.stream = copy
                    target.mux(packet)
        else:
            copy = target.add_stream("libx264", clip.rate, {"preset": "ultrafast", "crf": "22"})
            copy.cctx.width, copy.cctx.height = (max(2, side // 2 * 2) for side in clip.size_wh)
            copy.time_base = copy.cctx.time_base = clip.time_base
            for frame in clip.frames():
                frame.picture.pts = frame.pts
                target.mux(copy.encode(frame.picture))
            target.mux(copy.encode())
    return content.getvalue()
