"""A photo's overall look, which the generator knows nothing of: haze, and grey or sepia toning."""

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb

HAZE_DEVIATION = 15.0  # levels
_USUAL_BLACK = 0.15  # of the median level, in the training faces
_LEVELS = np.arange(256)


def haze_of(crop: Rgb) -> float:
    """By how many levels the darkest pixels are lifted, as webcams and backlight do."""
    levels = np.sort(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)[::3, ::3], axis=None, kind="stable")
    black, median = levels[: len(levels) // 100].mean(), levels[len(levels) // 2]
    return float(np.clip(0.85 * (black - _USUAL_BLACK * median), 0, 100))


def cleared(crop: Rgb, haze: float) -> Rgb:
    return cv2.addWeighted(crop, 255 / (255 - haze), crop, 0, -haze * 255 / (255 - haze))


def graded(pixels: Rgb, haze: float, like: Rgb) -> Rgb:
    """The inverse of `cleared`, in the tones of `like` where that is grey or sepia."""
    pixels, toning = cv2.convertScaleAbs(pixels, alpha=(255 - haze) / 255, beta=haze), _toning(like)
    if toning is None:
        return pixels
    return cv2.LUT(cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB), toning[None])


def _toning(crop: Rgb) -> Array | None:
    """For a grey or sepia photo, the colour of each level of grey."""
    sample = crop[::6, ::6].reshape(-1, 3).astype(float)
    grey = sample @ [0.299, 0.587, 0.114] / 255
    colour = sample - 255 * grey[:, None]
    if np.abs(colour).mean() > 6:
        return None
    curve = np.linalg.lstsq(np.vander(grey, 3), colour, rcond=None)[0]
    if np.abs(colour - np.vander(grey, 3) @ curve).mean() > 0.8:
        return None
    colours = _LEVELS[:, None] + np.vander(np.clip(_LEVELS / 255, grey.min(), grey.max()), 3) @ curve
    return np.asarray(np.rint(colours).clip(0, 255), np.uint8)
