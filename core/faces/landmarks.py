"""The mesh and the 68 landmarks of a detected face, and how far to trust them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.pools import map_each
from mien.core.faces import geometry, mesh
from mien.core.faces.detect import detect
from mien.core.faces.detection import Detection
from mien.core.faces.mesh import VERTICES, Mesh
from mien.core.faces.upright import straightened

SURE_CONFIDENCE, FITS = 0.7, 0.05
DARK = 32  # levels
# On FairFace, the mesh's frame is this share of YuNet's box, and lies this far from it towards its keypoints.
_SIZE, _PULL_XY = 0.95, np.array([-0.25, 0.6])


@dataclass(frozen=True)
class Face:
    detection: Detection
    landmarks: Points  # (68, 2), in the image's pixels
    confidence: float  # 0 to 1: the fit is steady, in view, lit, and agrees with the detector's keypoints
    mesh: Mesh = field(default_factory=lambda: np.zeros((VERTICES, 3)))
    rest: Array | None = None  # what is usually observed of this person, where other pictures show it

    def with_mesh(self, vertices: Mesh) -> Face:
        return replace(self, landmarks=mesh.landmarks_of(vertices), mesh=vertices)


def find_faces(image: Rgb, thorough: bool = True) -> list[Face]:
    """All faces, the largest first."""
    return locate_all(image, detect(image, thorough))


def locate_all(image: Rgb, detections: list[Detection]) -> list[Face]:
    return list(map_each(partial(locate, image), detections))


def unread(detection: Detection) -> Face:
    return Face(detection, np.zeros((68, 2)), 0)


def locate(image: Rgb, detection: Detection, known: Sequence[Face] = ()) -> Face:
    """The first of the `known` faces of nearby moments that has its place can spare the mesh its first look."""
    rough = next(
        (f.landmarks for f in known if f.confidence >= SURE_CONFIDENCE and detection.is_near(f.detection)),
        None,
    )
    if rough is not None and (face := _settled(image, detection, rough)).confidence >= SURE_CONFIDENCE:
        return face
    face = _locate(image, detection)
    if face.confidence >= SURE_CONFIDENCE or detection.in_profile:  # at some tilt, YuNet sees two eyes in any
        return face
    again = _locate(image, straightened(image, detection))
    if again.confidence <= max(face.confidence, FITS):
        return face
    # The first box stays: it is the one that encloses a tilted face.
    return replace(again, detection=replace(again.detection, box_xyxy=detection.box_xyxy))


def face_near(image: Rgb, landmarks: Points, detection: Detection | None = None) -> Face:
    """The face at about these landmarks. Its confidence is only the mesh's own, that there is a face."""
    vertices, presence = mesh.fit_near(image, landmarks)
    points = mesh.landmarks_of(vertices)
    box = np.r_[points.min(0), points.max(0)]
    return Face(detection or Detection(box, geometry.five_points(points), 1), points, presence, vertices)


def share_in_view(landmarks: Points, image: Rgb) -> float:
    return float(((landmarks[17:] >= 0) & (landmarks[17:] <= image.shape[1::-1])).all(1).mean())


def _locate(image: Rgb, detection: Detection) -> Face:
    """The mesh gets a second look in its own frame, so that the detector's jitter is gone."""
    turn, centre, size = detection.levelling, detection.box_xyxy.reshape(2, 2).mean(0), _SIZE * detection.size
    centre = centre + (_PULL_XY * (turn @ (detection.keypoints.mean(0) - centre))) @ turn
    return _settled(image, detection, mesh.landmarks_of(mesh.fit(image, turn, centre, size)[0]))


def _settled(image: Rgb, detection: Detection, rough: Points) -> Face:
    face = face_near(image, rough, detection)
    change = np.linalg.norm(face.landmarks - rough, axis=1)[17:].mean()
    disagreement = np.linalg.norm(geometry.five_points(face.landmarks) - detection.keypoints, axis=1).mean()
    doubt = np.hypot(change / 0.06, disagreement / 0.12) / detection.size
    visible = share_in_view(face.landmarks, image) ** 4 * _is_lit(face.landmarks, image)
    return replace(face, confidence=float(face.confidence * 0.5**doubt**2 * visible))


def _is_lit(landmarks: Points, image: Rgb) -> bool:
    """In the dark the mesh still answers, but may put a frontal face on a profile."""
    x, y = landmarks[17:].clip(0, np.subtract(image.shape[1::-1], 1)).astype(int).T
    return bool(np.percentile(image[y, x].max(1), 90) >= DARK)
