"""dlib's 68 landmarks. Data sets are measured with these, so that their Fisher scores compare with the thesis's."""

from dataclasses import replace
from typing import Any

import cv2
import dlib
import numpy as np

from mien.core.base.arrays import Points, Rgb
from mien.core.base.models import LANDMARKER
from mien.core.base.runtime import once
from mien.core.faces import geometry
from mien.core.faces.detect import detect
from mien.core.faces.detection import Detection
from mien.core.faces.landmarks import Face, share_in_view
from mien.core.faces.upright import straightened

CHIP = 256
BOX = 128
SURE_CONFIDENCE = 0.75
# The landmarker was trained on HOG's boxes. On FairFace those are this share of YuNet's longer
# side, and their centre lies this far from YuNet's towards the middle of its keypoints.
HOG_SIZE, HOG_PULL_XY = 0.9, np.array([0.9, 0.5])
# Shifts and growth of the box. A good fit ends in one place from all of them.
STARTS = ((0, 0, 0), (-5, 0, -5), (5, 0, -5), (0, -5, 5), (0, 5, 5))


def find_dlib_faces(image: Rgb) -> list[Face]:
    """All faces, the largest first."""
    return [_locate_at_any_tilt(image, detection) for detection in detect(image)]


def _locate_at_any_tilt(image: Rgb, detection: Detection) -> Face:
    face = _locate(image, detection)
    eye_line = (face.landmarks[45] - face.landmarks[36]) @ [1, 1j] * (-1j) ** detection.quarter_turns
    if face.confidence >= SURE_CONFIDENCE and abs(np.angle(eye_line, deg=True)) < 12:
        return face
    again = _locate(image, straightened(image, detection))
    # The first box stays: it is the one that encloses a tilted face.
    return replace(again, detection=replace(again.detection, box_xyxy=detection.box_xyxy))


def _locate(image: Rgb, detection: Detection) -> Face:
    turn = detection.levelling * BOX / (HOG_SIZE * detection.size)
    box_centre = turn @ detection.box_xyxy.reshape(2, 2).mean(0)
    centre = box_centre + HOG_PULL_XY * (turn @ detection.keypoints.mean(0) - box_centre)
    to_chip = np.c_[turn, CHIP / 2 - centre]
    chip = cv2.cvtColor(geometry.crop(image, to_chip, CHIP), cv2.COLOR_RGB2GRAY)

    fits = np.array([_fit(chip, *start) for start in STARTS])
    fit = np.sort(fits, axis=0)[1:-1].mean(0)
    spread = np.linalg.norm(fits - fit, axis=2)[:, 17:].mean()
    keypoints = geometry.transform(to_chip, detection.keypoints)
    disagreement = np.linalg.norm(geometry.five_points(fit) - keypoints, axis=1).mean()
    doubt = np.hypot(spread / 0.03, disagreement / 0.12) / BOX
    landmarks = geometry.transform(geometry.invert(to_chip), fit)
    return Face(detection, landmarks, float(0.5**doubt**2 * share_in_view(landmarks, image) ** 4))


def _fit(chip: Rgb, right: int, down: int, growth: int) -> Points:
    x, y, half = CHIP // 2 + right, CHIP // 2 + down, BOX // 2 + growth
    shape = _predictor()(chip, dlib.rectangle(x - half, y - half, x + half, y + half))
    return np.array([(point.x, point.y) for point in shape.parts()], float)


@once
def _predictor() -> Any:
    return dlib.shape_predictor(str(LANDMARKER.path()))
