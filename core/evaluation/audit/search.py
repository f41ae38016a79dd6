"""Finding faces with the anonymizer's detectors, and with one that it does not use: dlib's HOG."""

import threading
from typing import Any

import cv2
import dlib
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.runtime import once
from mien.core.faces.detect import brightened, detect_faces
from mien.core.faces.detection import Detection
from mien.core.faces.landmarks import Face, face_near, locate, locate_all
from mien.core.media.previews import resized

HOG_PIXELS = 1_000_000  # it finds faces from 80 px on, in a picture shrunk to this
SURE_PRESENCE = 0.9
# Eyes, nose tip and mouth corners in HOG's box, from its centre.
_KEYPOINTS = np.array([[-0.21, -0.2], [0.21, -0.2], [0, 0.04], [-0.17, 0.24], [0.17, 0.24]]) @ [1, 1j]
_one_at_a_time = threading.Lock()  # the detector keeps the picture that it scans


def search(image: Rgb, thorough: bool, second_opinion: bool) -> list[Face]:
    """The anonymizer's faces in its own order, then those that only HOG finds."""
    image = brightened(image)
    faces = locate_all(image, detect_faces(image, thorough))  # no bodies: those still show under a fill
    for detection in _hog(image) if second_opinion else []:
        if not any(_holds(face.detection.box_xyxy, detection.keypoints[2]) for face in faces):
            # HOG has no keypoints, and takes some patterns for faces. The mesh mends both.
            face = face_near(image, locate(image, detection).landmarks)
            if face.confidence >= SURE_PRESENCE:
                faces.append(face)
    return faces


def _holds(box_xyxy: Array, point: Array) -> bool:
    return bool((box_xyxy[:2] < point).all() and (point < box_xyxy[2:]).all())


def _hog(image: Rgb) -> list[Detection]:
    scale = min(1.0, (3 * HOG_PIXELS / image.size) ** 0.5)
    grey, found = cv2.cvtColor(resized(image, scale), cv2.COLOR_RGB2GRAY), []
    for turns in range(4):
        turned, back = np.ascontiguousarray(np.rot90(grey, turns)), 1j**turns / scale
        with _one_at_a_time:
            boxes = _detector()(turned)
        for box in boxes:  # points are complex here, so that a product turns them
            offset = complex(box.center().x, box.center().y) - complex(*turned.shape[::-1]) / 2
            centre = complex(*image.shape[1::-1]) / 2 + offset * back
            corners = centre + np.array([-0.5 - 0.5j, 0.5 + 0.5j]) * box.width() / scale
            keypoints = centre + _KEYPOINTS * box.width() * back
            found.append(Detection(corners.view(float), keypoints.view(float).reshape(5, 2), 1, turns))
    return found


@once
def _detector() -> Any:
    return dlib.get_frontal_face_detector()
