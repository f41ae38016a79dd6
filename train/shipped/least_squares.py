"""Affine maps, as the face model stores them: the first row is the offset."""

import numpy as np

from mien.core.base.arrays import Array
from mien.core.synthesis.face_model import apply_map


def regression(inputs: Array, outputs: Array, noise: Array | float = 1e-6) -> Array:
    """`noise` is the variance that each input is assumed to err by."""
    design = np.c_[np.ones(len(inputs)), inputs]
    ridge = np.diag(np.r_[0, np.broadcast_to(noise, inputs.shape[1])]) * len(inputs)
    return np.linalg.solve(design.T @ design + ridge, design.T @ outputs)


def residual(inputs: Array, outputs: Array) -> Array:
    return np.asarray(outputs - apply_map(regression(inputs, outputs), inputs))


def main_axes(values: Array, count: int) -> Array:
    return np.asarray(np.linalg.eigh(np.cov(values.T)).eigenvectors[:, : -count - 1 : -1])


def standardising(values: Array, directions: Array) -> Array:
    """The affine map that projects on `directions` and leaves mean 0 and deviation 1."""
    projected = values @ directions
    return np.asarray(np.vstack([-projected.mean(0), directions]) / projected.std(0))
