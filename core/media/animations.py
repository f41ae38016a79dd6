"""Animated PNG and WebP files as clips. FFmpeg can't decode the second, so Pillow reads both."""

import io
from fractions import Fraction

import av
from PIL import Image, ImageCms

from mien.core.base.errors import MienError
from mien.core.media.clips import Clip
from mien.core.media.contents import Source, opened
from mien.core.media.images import MAX_TOTAL_PIXELS, plain_errors


class Animation(Clip):
    """Its frames are repacked without loss, in memory, and then read like any clip's."""

    def __init__(self, source: Source) -> None:
        with opened(source) as file, plain_errors():
            image = Image.open(file, formats=["PNG", "WEBP"])
            self._has_poster = bool(image.info.get("default_image"))  # for viewers that can't animate
            content, last_ms = _repacked(image, int(self._has_poster))
        super().__init__(content)
        self.kind, loops = str(image.format), str(image.info.get("loop", 0))
        self.muxer_options = (
            {"plays": loops, "final_delay": f"{last_ms}/1000"} if self.kind == "PNG" else {"loop": loops}
        )

    def has_unread_pictures(self) -> bool:
        return self._has_poster


def _repacked(image: Image.Image, first: int) -> tuple[bytes, int]:
    """The file, and its last frame's milliseconds."""
    count, profile, time, duration = getattr(image, "n_frames", 1), image.info.get("icc_profile"), 0, 0
    if count * image.width * image.height > MAX_TOTAL_PIXELS:
        raise MienError(
            f"its frames are larger than the limit of {MAX_TOTAL_PIXELS // 10**6} megapixels in all"
        )
    to_srgb = None
    if profile and profile[16:20] == b"RGB ":
        to_srgb = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "RGBA", "RGBA")
    with av.open(content := io.BytesIO(), "w", "mov") as container:
        stream = container.add_stream("png", options={"compression_level": "1"})
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = *image.size, "rgba"
        stream.cctx.thread_type = "NONE"  # so that each frame's packet comes at once
        stream.time_base = stream.cctx.time_base = Fraction(1, 1000)
        for index in range(first, count):
            image.seek(index)
            frame = image.convert("RGBA")
            picture = av.VideoFrame.from_bytes(
                (to_srgb.apply(frame) if to_srgb else frame).tobytes(), *image.size, "rgba"
            )
            duration = round(image.info.get("duration", 0)) or 100  # as browsers show a frame without one
            picture.pts, time = time, time + duration
            for packet in stream.encode(picture):
                packet.duration = duration
                container.mux(packet)
        container.mux(stream.encode())
    return content.getvalue(), duration
