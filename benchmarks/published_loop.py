"""The published GAPG iteration on NumPy and OpenCV: the reference for the compiled kernel."""

import cv2
import numpy as np

from blurfit.arrays import Image, Mask


def run_reference_gapg(y: Image, kept: Mask, taps: Image, lam: float, iterations: int) -> Image:
    """Run anisotropic GAPG in the precision of y, with the separable kernel `taps` on each axis."""
    taps, mask = taps.astype(y.dtype), kept.astype(y.dtype)

    def apply_blur(x: Image) -> Image:
        return np.asarray(cv2.sepFilter2D(x, -1, taps, taps, borderType=cv2.BORDER_REFLECT))

    def compute_differences(x: Image) -> Image:
        d = np.zeros((2, *x.shape), x.dtype)
        np.subtract(x[1:], x[:-1], out=d[0, :-1])
        np.subtract(x[:, 1:], x[:, :-1], out=d[1, :, :-1])
        return d

    x = x_bar = y
    d = d_bar = compute_differences(y)
    t, mu = 1.0, float(np.linalg.norm(y))
    for n in range(1, iterations + 1):
        slopes = compute_differences(x_bar)
        gap = slopes - d_bar
        gradient = apply_blur(mask * (apply_blur(x_bar) - y))
        gradient -= gap[0]
        gradient -= gap[1]
        gradient[1:] += gap[0, :-1]
        gradient[:, 1:] += gap[1, :, :-1]
        new_x = np.clip(x_bar - gradient / (mu**0.5 + 4) ** 2, 0, 1)
        new_d = slopes - np.clip(slopes, -mu * lam, mu * lam)
        t, previous = (1 + (1 + 4 * t * t) ** 0.5) / 2, t
        change = new_x - x
        x_bar = new_x + (previous - 1) / t * change
        d_bar = new_d + (previous - 1) / t * (new_d - d)
        mu *= 0.9 + 0.1 * ((n - 1) / n) ** 0.125
        has_converged = np.linalg.norm(change) < 1e-4 * np.linalg.norm(x)
        x, d = new_x, new_d
        if n >= 51 and has_converged:
            break
    return x
