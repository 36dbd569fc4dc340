"""Detecting a deconvolution whose oscillations swamp the scene.

The residual cannot show that: a PSF that is far too wide still fits the data to within the noise.
It does so by oscillating far below the darkest level that the scene can have.
"""

import numpy as np

from blurfit.arrays import Image
from blurfit.operators.convolution import Blur
from blurfit.preprocessing.frame import Frame

MAX_UNDERSHOOT = 0.15  # RMS below the black level, over the input's range
MAX_OVERSHOOT_RATIO = 1.5  # restored point sources overshoot more; oscillations are symmetric
BLACK_LEVEL_EXTRAPOLATION = 3  # times what blurring once more adds to the darkest level
SAMPLED_PIXELS = 250_000


def check_divergence(frame: Frame, restored: Image, blur: Blur) -> None:
    """Raise a FloatingPointError if `restored`, with the shape of `frame.pixels`, has diverged."""
    step = int((frame.grey.size / SAMPLED_PIXELS) ** 0.5) | 1
    sample = np.s_[::step, ::step]
    is_valid = ~(frame.missing[sample] | frame.hot[sample])
    if not is_valid.any():
        return
    values = restored[sample][is_valid] @ frame.basis[0].astype(np.float64)
    low, high = float(frame.grey.min()), float(frame.grey.max())

    def measure_excess(differences: Image) -> float:
        return float(np.sqrt(np.mean(np.maximum(differences / (high - low), 0) ** 2)))

    limit = max(MAX_UNDERSHOOT, measure_excess(values - high) / MAX_OVERSHOOT_RATIO)
    if measure_excess(low - values) <= limit:
        return
    # Blurring raises the darkest level of fine texture, but not that of large dark regions.
    blurred = blur(frame.grey)
    rise = np.quantile(blur(blurred)[sample], 0.01) - np.quantile(blurred[sample], 0.01)
    black_level = max(low - BLACK_LEVEL_EXTRAPOLATION * max(float(rise), 0), min(low, 0))
    if not (undershoot := measure_excess(black_level - values)) <= limit:
        raise FloatingPointError(
            f"its RMS undershoot of the black level is {undershoot:.0%} of the image's range"
        )


def describe_divergence(error: FloatingPointError) -> str:
    return (
        f"The deconvolution diverged, so the image is unchanged: {error}. The PSF is probably too "
        "wide or of the wrong shape, or the regularisation parameter too small."
    )
