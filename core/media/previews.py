"""Resized copies of images, and JPEGs of them to show on a page."""

import cv2

from mien.core.base.arrays import Rgb


def resized(image: Rgb, factor: float) -> Rgb:
    size = [max(1, round(side * factor)) for side in (image.shape[1], image.shape[0])]
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))  # a fast box filter
    return cv2.resize(image, size)


def jpeg(image: Rgb) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])[
        1
    ].tobytes()
