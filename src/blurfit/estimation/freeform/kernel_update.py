"""One constrained Newton step on the kernel.

With the gradient g and the Toeplitz curvature H of the negative log likelihood per pixel at k₀,

    k = argmin over k ≥ 0 of  gᵀ(k − k₀) + ½ (k − k₀)ᵀ H (k − k₀) + wᵀk.

The weights w = λ √H₀₀ / (1 + k̄ / (ε max k̄)) are the tangent of a log penalty, for a smoothed copy
k̄ of k₀. The standard error of g is proportional to √H₀₀, so far from the trajectory a tap must be
significant to enter, while taps on it are almost unbiased.

H only sets the step, not the fixed point, so a circulant approximation serves (T. Chan, 1988,
"An optimal circulant preconditioner for Toeplitz systems"), and ADMM needs only small FFTs.
"""

import math

import numpy as np
from scipy import fft, ndimage

from blurfit.arrays import Image
from blurfit.estimation.freeform.fourier import (
    HalfSpectrum,
    Shape,
    invert_to_window,
    transform_window,
)

PENALTY_KNEE = 0.05  # ε
SMOOTHING_SIGMA = 0.55  # of k̄, in pixels
ADMM_ITERATIONS = 4
ADMM_PENALTY = 2  # in units of H₀₀


def update_kernel(
    kernel: Image, gradient: HalfSpectrum, curvature: Image, shape: Shape, penalty: float
) -> Image:
    """Return the next kernel, from the spectra of g and H on a grid of `shape`.

    `penalty` is λ.
    """
    grid = [fft.next_fast_len(size + size // 2, real=True) for size in kernel.shape]
    lag_counts = [(size - 1) | 1 for size in np.minimum(grid, shape)]
    taper = np.outer(*(np.bartlett(count + 2)[1:-1] for count in lag_counts))
    correlation = invert_to_window(curvature, shape, lag_counts) * taper
    diagonal = float(correlation.max())
    eigenvalues = np.maximum(transform_window(correlation, grid).real, 0)
    smoothed = ndimage.gaussian_filter(kernel, SMOOTHING_SIGMA, mode="constant")
    weights = penalty * math.sqrt(diagonal) / (1 + smoothed / (PENALTY_KNEE * smoothed.max()))
    linear_term = invert_to_window(gradient, shape, kernel.shape) + weights
    rho = ADMM_PENALTY * diagonal
    taps = _solve_nonnegative(kernel, linear_term / rho, eigenvalues / rho, grid)
    return taps / taps.sum() if taps.any() else kernel


def _solve_nonnegative(start: Image, linear_term: Image, eigenvalues: Image, grid: Shape) -> Image:
    """Return argmin over k ≥ 0 of cᵀk + ½ (k − start)ᵀ H (k − start), approximately.

    This is the Peaceman-Rachford form of ADMM, with a penalty parameter of one.
    """
    window = slice(start.shape[0]), slice(start.shape[1])
    origin, threshold = np.zeros(grid, np.float32), np.full(grid, np.inf, np.float32)
    origin[window], threshold[window] = start, linear_term
    gain = 2 / (1 + eigenvalues)
    state = origin
    for _ in range(ADMM_ITERATIONS):
        taps = np.maximum(state - threshold, 0)
        reflected = 2 * taps - state - origin
        state = origin + fft.irfft2(gain * fft.rfft2(reflected), grid) - reflected
    return np.asarray(np.maximum(state - threshold, 0)[window])
