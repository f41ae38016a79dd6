"""HDR and wide-gamut pictures in sRGB, in which faces are found and drawn. The codes are ITU-T H.273's."""

from functools import cache

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb

BT709, SRGB, LINEAR, PQ, HLG = 1, 13, 8, 16, 18
HDR = (PQ, HLG)
_FROM_BT2020 = [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
_FROM_P3 = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]
_TO_SRGB = {9: _FROM_BT2020, 11: _FROM_P3, 12: _FROM_P3}
_WHITE_NITS = 203  # of paper in an HDR picture (ITU-R BT.2408)
_KNEE = 0.6  # of white; brighter light is compressed, so that lamps and windows keep detail
_STEPS = 8192  # of light, up to white


def differs_from_srgb(primaries: int, transfer: int) -> bool:
    return primaries in _TO_SRGB or transfer in (LINEAR, *HDR)


def as_srgb(samples: Array, primaries: int, transfer: int) -> Rgb:
    """`samples` are RGB of 8 or 16 bits."""
    light = _light_of_codes(transfer, np.iinfo(samples.dtype).max)[samples]
    if transfer == HLG:  # its codes are the scene's light, which a screen shows with a gamma of 1.2
        light *= cv2.pow(cv2.transform(light, np.array([[0.2627, 0.678, 0.0593]])), 0.2)[..., None]
        light *= 1000 / _WHITE_NITS
    steps = cv2.transform(light, np.array(_TO_SRGB.get(primaries, np.eye(3))) * _STEPS)
    return _codes_of_light(transfer in HDR)[(steps + 0.5).clip(0, 65535).astype(np.uint16)]


@cache
def _light_of_codes(transfer: int, peak: int) -> Array:
    """By ITU-R BT.2100 and IEC 61966-2-1."""
    code = np.arange(peak + 1) / peak
    if transfer == PQ:
        root = code ** (1 / 78.84375)
        share = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        light = share * 10_000 / _WHITE_NITS
    elif transfer == HLG:
        light = np.where(
            code < 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        )
    elif transfer == LINEAR:
        light = code
    else:
        light = np.where(code <= 0.04045, code / 12.92, ((code + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


@cache
def _codes_of_light(compressed: bool) -> Array:
    light = np.arange(65536) / _STEPS
    if compressed:
        above = (light - _KNEE).clip(0)
        light = light - above + above / (1 + above / (1 - _KNEE))
    code = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(code.clip(0, 1) * 255).astype(np.uint8)
