"""The thesis's augmentation (3.1.2): a random rotation, flip and noise."""

import cv2
import numpy as np

from mien.core.base.arrays import Points, Rgb
from mien.core.faces import geometry

MAX_DEGREES = 15
MAX_NOISE = 10  # deviation, in levels of 255


def augment(image: Rgb, landmarks: Points, rng: np.random.Generator) -> tuple[Rgb, Points]:
    """A changed copy and its landmarks. After a flip, each landmark takes its mirror twin's index."""
    height, width = image.shape[:2]
    if rng.random() < 0.5:
        image, landmarks = cv2.flip(image, 1), geometry.mirror(landmarks, width)
    turn = cv2.getRotationMatrix2D(landmarks.mean(0).tolist(), rng.uniform(-MAX_DEGREES, MAX_DEGREES), 1)
    image = cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    noise = rng.standard_normal((height, width, 1), np.float32) * rng.uniform(0, MAX_NOISE)
    return (image + noise + 0.5).clip(0, 255).astype(np.uint8), geometry.transform(turn, landmarks)
