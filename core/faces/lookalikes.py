"""Telling what only passes for a face, a person's hands or the print on their shirt, from somebody in front of them."""

import cv2
import numpy as np

from mien.core.base.arrays import Rgb
from mien.core.faces import bodies, shapes
from mien.core.faces.detection import Detection

SKIN_REDNESS = 6  # levels of Cr above grey, which skin of every tone has in white light


def is_print(image: Rgb, found: Detection, wearer: Detection) -> bool:
    """Too large for a head at the wearer's chest, well lit yet without the colour of skin, and on their torso."""
    across, down = wearer.levelling @ (found.centre - wearer.centre) / wearer.size
    if found.size < 1.3 * wearer.size or abs(across) > 1 or not 1 < down < 4:
        return False
    (light, redness), (skin_light, skin_redness) = (_colour(image, face) for face in (found, wearer))
    if light < 0.6 * skin_light or skin_redness < SKIN_REDNESS or redness > 0.1 * skin_redness:
        return False
    body = bodies.body_of(image, wearer)
    if body is None or body.visible[bodies.SHOULDERS].min() < 0.9:
        return False
    torso = shapes.around_discs(body.points[bodies.SHOULDERS + bodies.HIPS], [0.0] * 4)
    return shapes.holds(torso, found.centre)


def is_hand(image: Rgb, found: Detection, owner: Detection) -> bool:
    if np.linalg.norm(found.centre - owner.centre) > 3 * owner.size or not (
        body := bodies.body_of(image, owner)
    ):
        return False
    joints = bodies.WRISTS + bodies.LITTLE_FINGERS + bodies.FOREFINGERS
    # A hand at the chin passes for a face together with that chin, and so lies less in the middle.
    reach = found.size * (0.5 if bodies.overlap(found.box_xyxy, owner.box_xyxy) else 0.25)
    near = np.linalg.norm(body.points[joints] - found.centre, axis=1) < reach
    return bool((near & (body.visible[joints] > 0.5)).any())


def _colour(image: Rgb, face: Detection) -> tuple[float, float]:
    middle = cv2.getRectSubPix(image, (round(0.6 * face.size) + 1,) * 2, face.centre.tolist())
    light, redness, _ = cv2.split(cv2.cvtColor(middle, cv2.COLOR_RGB2YCrCb))
    return float(np.percentile(light, 75)), float(np.median(redness)) - 128
