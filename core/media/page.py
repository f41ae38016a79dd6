"""One page of an image file: its own samples, and the 8-bit RGB view that Mien works on."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from PIL import Image

from mien.core.base.arrays import Array, Rgb

_PEAKS = (1, 255, 1023, 4095, 16383, 65535)


@dataclass(frozen=True)
class Page:
    samples: Array  # (height, width, channels) in the file's own depth, set upright by its EXIF tag
    mode: str = "RGB"  # L, LA, RGB, RGBA or CMYK
    profile: bytes | None = None
    palette: Array | None = None  # (n, 3): the only colours that the file can show
    duration_ms: int | None = None

    @cached_property
    def rgb(self) -> Rgb:
        """Alpha is ignored, so that a face under transparent pixels is found too."""
        if self.mode == "CMYK":
            return self._converted(self.samples, "CMYK", "RGB")
        colour = self.samples[..., : 3 if "RGB" in self.mode else 1]
        if colour.dtype != np.uint8:
            colour = (np.nan_to_num(colour.astype(np.float32)) * (255 / self._peak) + 0.5).clip(0, 255)
        colour = np.ascontiguousarray(colour, np.uint8)
        return colour if "RGB" in self.mode else cv2.cvtColor(colour, cv2.COLOR_GRAY2RGB)

    def alpha_pictures(self) -> list[Rgb]:
        """What transparency alone can show: light on a dark ground, and dark on a light one."""
        alpha = self.samples[..., -1]
        if not self.mode.endswith("A") or alpha.min() == alpha.max():
            return []
        grey = cv2.normalize(np.ascontiguousarray(alpha), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        return [cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) for picture in (grey, 255 - grey)]

    def repainted(self, rgb: Rgb, covered: Array) -> Page:
        """This page with the `covered` pixels taken from `rgb`, and all others untouched."""
        if self.mode == "RGB" and self.samples.dtype == np.uint8 and self.palette is None:
            return Page(rgb, self.mode, self.profile, None, self.duration_ms)
        samples = self.samples.copy()
        if covered.any():
            samples[covered] = self._as_samples(rgb[covered][None])[0]
        return Page(samples, self.mode, self.profile, self.palette, self.duration_ms)

    @cached_property
    def _peak(self) -> float:
        """White. Lab cameras store 10 to 14 bits in 16, and float images end at 1."""
        if self.samples.dtype == np.uint8:
            return 255
        brightest = float(np.nan_to_num(self.samples[..., : 3 if "RGB" in self.mode else 1], posinf=0).max())
        return next((peak for peak in _PEAKS if brightest <= peak), brightest)

    def _as_samples(self, rgb: Rgb) -> Array:
        if self.mode == "CMYK":
            return self._converted(rgb, "RGB", "CMYK")
        if self.palette is not None:
            colours = Image.new("P", (1, 1))
            colours.putpalette(self.palette.tobytes())
            rgb = self.palette[
                np.asarray(Image.fromarray(rgb).quantize(palette=colours, dither=Image.Dither.NONE))
            ]
        colour = rgb if "RGB" in self.mode else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None]
        samples = (colour * np.float32(self._peak / 255)).astype(self.samples.dtype)
        if self.mode.endswith("A"):  # opaque, since alpha can hold a face too
            samples = np.dstack([samples, np.full_like(samples[..., 0], np.iinfo(samples.dtype).max)])
        return samples

    def _converted(self, samples: Array, source: str, target: str) -> Array:
        image = Image.frombytes(source, samples.shape[1::-1], samples.tobytes())
        if not self.profile:
            return np.array(image.convert(target))
        from PIL import ImageCms

        profiles: dict[str, Any] = {
            "CMYK": ImageCms.ImageCmsProfile(io.BytesIO(self.profile)),
            "RGB": ImageCms.createProfile("sRGB"),
        }
        return np.array(
            ImageCms.profileToProfile(image, profiles[source], profiles[target], outputMode=target)
        )
