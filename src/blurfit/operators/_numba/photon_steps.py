"""The elementwise steps of the `poisson` solver, each in one pass."""

import numpy as np

from blurfit.arrays import Image
from blurfit.operators._numba import compile_kernel


@compile_kernel
def expand_variables(variables: Image, scaling: Image, root: Image, scene: Image) -> None:
    for i in range(root.size):
        root[i] = value = variables[i] * scaling[i]
        scene[i] = value * value


@compile_kernel
def replace_with_residual(
    blurred: Image, background: np.float32, counts: Image, weights: Image
) -> float:
    """Store the negative log-likelihood's derivative by each expected count, and return the sum."""
    total = 0.0
    for z in range(blurred.shape[0]):
        for y in range(blurred.shape[1]):
            row_total = np.float32(0)
            for x in range(blurred.shape[2]):
                expected = abs(blurred[z, y, x]) + background
                blurred[z, y, x] = value = (
                    weights[z, y, x] * (expected - counts[z, y, x]) / expected
                )
                row_total += value
            total += float(row_total)
    return total


@compile_kernel
def combine_gradients(
    root: Image,
    neighbours: tuple[Image, ...],
    correlated: Image,
    lam: np.float32,
    axial_lam: np.float32,
    scaling: Image,
    out: Image,
) -> None:
    """Store the gradient of the likelihood and the roughness, by the scaled variables."""
    right, below, behind, left, above, ahead = neighbours
    for i in range(root.size):
        twice = root[i] + root[i]
        lateral = (twice - left[i] - right[i]) + (twice - above[i] - below[i])
        half = root[i] * correlated[i] + lam * lateral + axial_lam * (twice - ahead[i] - behind[i])
        out[i] = scaling[i] * (half + half)
