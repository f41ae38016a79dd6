"""Plane geometry for faces: similarity fits, warps and mirroring."""

import cv2
import numpy as np

from mien.core.base.arrays import Affine, Array, Points

# For each of dlib's 68 landmarks, its counterpart on the other side of the face.
MIRRORED = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip


def similarity(source: Points, target: Points) -> Affine:
    """The rotation, scale and shift that take `source` closest to `target`."""
    p, q = source @ [1, 1j], target @ [1, 1j]
    centred = p - p.mean()
    turn = np.vdot(centred, q - q.mean()) / np.vdot(centred, centred)
    shift = q.mean() - turn * p.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def transform(affine: Affine, points: Points) -> Points:
    return points @ affine[:, :2].T + affine[:, 2]


def invert(affine: Affine) -> Affine:
    return cv2.invertAffineTransform(affine)


def scale_of(affine: Affine) -> float:
    return float(np.hypot(affine[0, 0], affine[1, 0]))


def mirror(landmarks: Points, width: float) -> Points:
    """The 68 landmarks of the left-right flipped image, each under its proper index."""
    return landmarks[..., MIRRORED, :] * [-1, 1] + [width - 1, 0]


def five_points(landmarks: Points) -> Points:
    """Eye centres, nose tip and mouth corners: the points that detectors give."""
    return np.array([landmarks[36:42].mean(0), landmarks[42:48].mean(0), *landmarks[[30, 48, 54]]])


def square(centre: Array, size: float) -> Array:
    return np.r_[centre - size / 2, centre + size / 2]


def union(boxes_xyxy: list[Array]) -> Array:
    return np.r_[np.min(boxes_xyxy, 0)[:2], np.max(boxes_xyxy, 0)[2:]]


def shared_area(first_xyxy: Array, second_xyxy: Array) -> float:
    starts, ends = np.maximum(first_xyxy[:2], second_xyxy[:2]), np.minimum(first_xyxy[2:], second_xyxy[2:])
    width, height = (ends - starts).tolist()
    return float(max(0, width) * max(0, height))


def area_of(box_xyxy: Array) -> float:
    left, top, right, bottom = box_xyxy.tolist()
    return float((right - left) * (bottom - top))


def distinct(boxes_xyxy: Array, scores: Array, overlap: float = 0.3) -> list[int]:
    """The best of each cluster of boxes, the best first."""
    boxes_xywh = np.c_[boxes_xyxy[:, :2], boxes_xyxy[:, 2:] - boxes_xyxy[:, :2]]
    return list(cv2.dnn.NMSBoxes(boxes_xywh.tolist(), scores.tolist(), 0, overlap))


def footprint(to_crop: Affine, size: int, image_shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of an image that a square crop of it touches."""
    corners = transform(invert(to_crop), np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (size + 3) - 2)
    limit = np.array([image_shape[1], image_shape[0]])
    left, top = np.clip(np.floor(corners.min(0)), 0, limit - 1).astype(int)
    right, bottom = np.clip(np.ceil(corners.max(0)) + 1, 1, limit).astype(int)
    return slice(top, bottom), slice(left, right)


def aligned(image: Array, landmarks: Points, template: Points, size: int) -> tuple[Affine, Array, Points]:
    """The warp that takes a face to `template`, the square that it cuts, and the landmarks in that."""
    to_crop = similarity(landmarks, template)
    return to_crop, crop(image, to_crop, size), transform(to_crop, landmarks)


def crop(image: Array, to_crop: Affine, size: int) -> Array:
    """Warp a square out of an image, without aliasing however large the face is."""
    if scale_of(to_crop) >= 0.5:
        return cv2.warpAffine(image, to_crop, (size, size), borderMode=cv2.BORDER_REPLICATE)
    rows, columns = footprint(to_crop, size, image.shape)
    planes, affine = cv2.split(image[rows, columns]), to_crop.copy()  # one by one they shrink twice as fast
    affine[:, 2] = transform(to_crop, np.array([columns.start, rows.start]))
    while scale_of(affine) < 0.5:
        planes = [cv2.pyrDown(plane) for plane in planes]
        affine[:, :2] *= 2
    return cv2.warpAffine(cv2.merge(planes), affine, (size, size), borderMode=cv2.BORDER_REPLICATE)
