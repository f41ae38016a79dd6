"""Interlaced video, whose frames hold two moments on alternate lines."""

import av
import cv2
import numpy as np

from mien.core.base.arrays import Rgb

_TOP_FIRST, _BOTTOM_FIRST = (2, 4), (3, 5)  # of AVFieldOrder
_FLAG_EACH_FRAME = ("h264", "mpeg2video")
_HALF_WAY = np.array([[-1], [9], [9], [-1]]) / 16  # cubic


def first_field(picture: av.VideoFrame, codec: av.VideoCodecContext) -> int | None:
    """The line, 0 or 1, on which the earlier moment starts. None for a progressive picture."""
    declared = codec.field_order in (*_TOP_FIRST, *_BOTTOM_FIRST) and codec.name not in _FLAG_EACH_FRAME
    if not (picture.interlaced_frame or declared):
        return None
    return int(codec.field_order in _BOTTOM_FIRST or (codec.name == "dvvideo" and picture.height <= 576))


def field_alone(image: Rgb, line: int) -> Rgb:
    """Filters that borrow from the other field are sharper, but let stripes of it through, which hide a face from a search."""
    field, whole = np.ascontiguousarray(image[line::2]), image.copy()
    between = cv2.filter2D(field, -1, _HALF_WAY, anchor=(0, 1 + line), borderType=cv2.BORDER_REPLICATE)
    others = whole[1 - line :: 2]
    others[: len(field)] = between[: len(others)]
    others[len(field) :] = field[-1]
    return whole
