"""How much of a real face's state a stand-in gets."""

from dataclasses import replace

import numpy as np

from mien.core.synthesis.code import entries
from mien.core.synthesis.face_model import FaceModel
from mien.core.synthesis.reader import FaceState

# In deviations from the usual. Up to the first, a way of resting tells of the person. From the second, it is an expression.
PERSONAL_REACH = 1.0, 2.3
_SMILE = entries("yaw", "pitch", "mouthSmile") | (entries("lip gap") & ~entries(","))
_EMOTIONAL = _SMILE | entries("corner lift", "jawOpen", "mouthFrown", "browInnerUp", "mouth 0")


def unlinkable(model: FaceModel, state: FaceState) -> FaceState:
    """Less the person's own way of resting, such as low brows or a pout's folds, by which their portraits could be matched.

    Every change from rest stays whole.
    """
    rest = state.code - state.change
    personal = rest - model.likeliest_code(_SMILE, rest[_SMILE])
    code = state.code - personal * np.interp(np.abs(personal), PERSONAL_REACH, (1, 0))
    return replace(state, code=code, folds=state.folds - state.standing)


def coarsened(model: FaceModel, state: FaceState, privacy: float) -> FaceState:
    """All of it at 0, only the main signs of emotion at 0.5, and only the smile at 1."""
    steps = [state.code, *(model.likeliest_code(kept, state.code[kept]) for kept in (_EMOTIONAL, _SMILE))]
    shares = np.clip(1 - np.abs(2 * privacy - np.arange(3)), 0, 1)
    return replace(state, code=shares @ steps, motion=shares[0] * state.motion, folds=shares[0] * state.folds)
