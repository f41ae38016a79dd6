"""Inputs for the speed benchmark, made from real photos and clips."""

import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from mien.core.base.arrays import Rgb
from mien.core.media.clips import Clip


def makers(data: Path) -> dict[str, Callable[[Path], object]]:
    """By name, what fills a folder with each kind of work."""
    return {
        "one photo": lambda to: shutil.copyfile(data / "photos/pilots.jpg", to / "a.jpg"),
        "a crowd": lambda to: shutil.copyfile(data / "photos/city.jpg", to / "a.jpg"),
        "48 megapixels": lambda to: (
            Image.open(data / "photos/meeting.jpg").resize((8484, 5656)).save(to / "a.jpg", quality=92)
        ),
        "60 portraits of 2 megapixels": partial(_portraits, data, 60),
        "1,000 small crops": lambda to: [
            shutil.copyfile(path, to / path.name) for path in (data / "fairface/val").iterdir()
        ],
        "720p, 10 s": partial(_clip, data, 720, 300),
        "720p, two people, 5 s": partial(_clip, data, 720, 150, people=2),
        "1080p, 3 s": partial(_clip, data, 1080, 90),
        "4K, 1 s": partial(_clip, data, 2160, 30),
    }


def longer_makers(data: Path) -> dict[str, Callable[[Path], object]]:
    return {"600 portraits": partial(_portraits, data, 600), "720p, 100 s": partial(_clip, data, 720, 3000)}


def _portraits(data: Path, count: int, to: Path) -> None:
    for path in sorted((data / "london/smiling_front").iterdir())[:60]:
        Image.open(path).resize((1414, 1414)).save(to / path.name, quality=92)
        for copy in range(1, count // 60):
            shutil.copyfile(to / path.name, to / f"{copy} {path.name}")


def _clip(data: Path, height: int, count: int, to: Path, people: int = 1) -> None:
    """People signing side by side, forwards and backwards."""
    place = np.s_[:270, 320 - 240 // people : 320 + 240 // people]
    clips = [Clip(data / f"video/asl_{sign}.mkv").frames() for sign in ("book", "thanks")[:people]]
    frames = [np.hstack([frame.rgb()[place] for frame in moment]) for moment in zip(*clips, strict=False)]
    frames += frames[::-1]
    size = height * 16 // 9, height
    write_clip(
        to / "a.mp4",
        (cv2.resize(frames[i % len(frames)], size, interpolation=cv2.INTER_CUBIC) for i in range(count)),
    )


def write_clip(path: Path, frames: Iterable[Rgb]) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "superfast"})
        for index, rgb in enumerate(frames):
            if not index:
                stream.cctx.height, stream.cctx.width = rgb.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())
