"""scikit-image's Richardson-Lucy, as a blurfit solver."""

import numpy as np
from skimage.restoration import richardson_lucy

from blurfit import Blur


def lucy(y: np.ndarray, kept: np.ndarray, blur: Blur, *, steps: int) -> np.ndarray:
    """It has no mask, so the guesses that y holds at hidden pixels count as data."""
    margin = max(blur.radii)
    padded = np.pad(np.maximum(y, 1e-6), 2 * margin, "symmetric")
    restored = richardson_lucy(padded, blur.kernel, num_iter=steps, clip=False)
    return restored[2 * margin : -2 * margin, 2 * margin : -2 * margin]
