"""Solving on a coarser grid. A wide blur removes the frequencies that need a fine one."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from PIL.Image import Resampling, fromarray

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur
from blurfit.operators.inpainting import inpaint_nearest
from blurfit.operators.measured_psf import lanczos
from blurfit.psf import spread
from blurfit.solvers.fit import Fit

MIN_COARSE_WIDTH = 2.9  # in coarse pixels; narrower would blunt the restored edges
MAX_ALIASING = 0.012  # amplitude above the coarse grid's Nyquist frequency; text needs it


def choose_downsampling_factor(blur: Blur) -> Fraction:
    """Return the coarse pixel's width, in thirds. The grid repeats every `numerator` fine pixels.

    It is 1 for a narrow blur, and for motion blur or a sharp core with a halo.
    """
    factor = spread(blur.kernel) / MIN_COARSE_WIDTH
    if factor > 1:
        frequencies, step = np.linspace(-np.pi, np.pi, 257, retstep=True)
        radii = np.hypot.outer(frequencies, frequencies) + step / 4
        response = np.abs(blur.compute_frequency_response(frequencies, frequencies))
        half, last = (radii[response >= k * response.max()].max() for k in (0.5, MAX_ALIASING))
        narrowest = 1.18 / half  # σ, for a Gaussian
        factor = min(factor, narrowest / MIN_COARSE_WIDTH, np.pi / last)
    return Fraction(max(int(3 * factor), 3), 3)


def solve_reduced(
    solver: Callable[[Image, Mask, Blur], Fit], y: Image, kept: Mask, blur: Blur, factor: Fraction
) -> Fit:
    padding = [(0, -side % factor.numerator) for side in y.shape]
    coarse = _resize_image(np.pad(inpaint_nearest(y, kept), padding, "edge"), 1 / factor)
    # Sampling the mask keeps its hidden fraction, and so the scale of lam.
    coarse_kept = _resize_image(np.pad(kept, padding), 1 / factor, Resampling.NEAREST) > 0
    coarse_kept[len(coarse) // 2, coarse.shape[1] // 2] |= not coarse_kept.any()  # keep at least 1
    row_matrix, column_matrix = (_build_resampler(radius, float(factor)) for radius in blur.radii)
    kernel = row_matrix @ blur.kernel @ column_matrix.T
    kernel *= blur.kernel.sum() / kernel.sum()
    fit = solver(coarse, coarse_kept, Blur(kernel))
    return Fit(_resize_image(fit.image, factor)[: y.shape[0], : y.shape[1]].copy(), fit.iterations)


def _resize_image(
    image: np.ndarray, scale: Fraction, method: Resampling = Resampling.LANCZOS
) -> Image:
    height, width = (int(side * scale) for side in image.shape)
    return np.asarray(fromarray(image.astype(np.float32)).resize((width, height), method))


def _build_resampler(radius: int, factor: float) -> Image:
    coarse_radius = math.ceil(radius / factor + 0.5)
    coarse, fine = np.arange(-coarse_radius, coarse_radius + 1), np.arange(-radius, radius + 1)
    return lanczos(np.subtract.outer(coarse, fine / factor))
