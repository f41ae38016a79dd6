"""The folds of a pout or a frown. They hardly move a landmark, and the generator has seen too few to draw them."""

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.synthesis.cues import from_log, to_log
from mien.core.synthesis.face_model import CODE, FaceModel

_GAIN = 1.3  # reading them blurs them
_STRONGEST = 1.6  # root mean square, in deviations; more is a beard or a hand


def folds_of(model: FaceModel, folds: Array, identity: Array, code: Array) -> Array:
    """Less the person's own, and fading as the lips part or the head turns."""
    folds = folds - identity @ model.resting_folds
    shut, frontal = 0.5 - code[CODE.index("lip gap")], 2.5 - 2 * abs(code[CODE.index("yaw")])
    excess = max(1, np.sqrt(np.mean(folds**2)) / _STRONGEST)
    return np.asarray(folds * np.clip([shut, frontal], 0, 1).prod() / excess)


def with_folds(model: FaceModel, crop: Rgb, shape: Points, folds: Array) -> Rgb:
    if not folds.any():
        return crop
    shading = model.mesh.drape(model.reader.shading(_GAIN * folds @ model.fold_cues), shape)
    return from_log(to_log(crop) + cv2.merge([shading] * 3))
