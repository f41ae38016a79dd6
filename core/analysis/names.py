"""dlib's 68 landmarks by name. Left and right are the pictured person's."""

import numpy as np

from mien.core.faces.geometry import MIRRORED

# One side of the face; the other follows by mirroring.
_NAMED = {
    0: "right temple", **{i: f"right jaw {i}" for i in range(1, 7)}, 7: "right of chin", 8: "chin",
    17: "right brow, outer end", 18: "right brow, outer", 19: "right brow, middle", 20: "right brow, inner",
    21: "right brow, inner end", 27: "nose root", 28: "nose bridge, upper", 29: "nose bridge, lower",
    30: "nose tip", 31: "right nose wing", 32: "right nostril", 33: "nose base",
    36: "right eye, outer corner", 37: "right upper lid, outer", 38: "right upper lid, inner",
    39: "right eye, inner corner", 40: "right lower lid, inner", 41: "right lower lid, outer",
    48: "right mouth corner", 49: "upper lip, far right", 50: "upper lip, right peak", 51: "upper lip, middle",
    57: "lower lip, middle", 58: "lower lip, right", 59: "lower lip, far right", 60: "right mouth corner, inside",
    61: "upper lip inside, right", 62: "upper lip inside, middle", 66: "lower lip inside, middle",
    67: "lower lip inside, right",
}  # fmt: skip
NAMES = [_NAMED.get(i) or _NAMED[MIRRORED[i]].replace("right", "left") for i in range(68)]
REGIONS = np.repeat(["jaw", "brows", "nose", "eyes", "mouth"], [17, 10, 9, 12, 20]).tolist()
