"""Whether an image shows point sources, which need another prior and solver than a photograph."""

import numpy as np

from blurfit.operators.convolution import Blur
from blurfit.preprocessing.frame import Frame
from blurfit.psf import gaussian

# The least skewness of a star field's detail: with a flat spectrum, and on a nebula.
MIN_SKEWNESS, MIN_NEBULA_SKEWNESS = 2.5, 9
MIN_SIGMA = 0.7  # px; the sparse dots of a sharp image are very peaked too


def measure_skewness(frame: Frame, sigma: float) -> float:
    """Return the skewness of the detail at a blur's `sigma`: high for peaks, zero for edges."""
    step = max(1, min(frame.grey.shape) // 1000)
    values = (frame.grey[::step, ::step] - frame.low) / frame.span
    fine, coarse = (
        Blur(gaussian(k * max(MIN_SIGMA, sigma / step)))(values) for k in (MIN_SIGMA, 2)
    )
    detail = fine - coarse  # smoothed, or else noise would hide faint stars
    detail = (detail - detail.mean()) / (detail.std() or 1)
    return float(np.mean(detail * detail * detail))


def is_star_field(skewness: float, sigma: float, slope: float) -> bool:
    """`sigma` and the scene's `slope` are those of a Gaussian fit with a photograph's prior."""
    if slope < 1:
        return skewness > MIN_SKEWNESS
    return skewness > MIN_NEBULA_SKEWNESS and sigma > MIN_SIGMA
