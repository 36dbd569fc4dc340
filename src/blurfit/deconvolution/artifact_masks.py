"""Masks of pixels that violate the blur model. Fitting them would ring, so they are copied."""

import numpy as np
from scipy import ndimage

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur
from blurfit.preprocessing.frame import Frame
from blurfit.psf import spread

MIN_OUTLIER_RESIDUAL = 0.08  # of the image's range
MIN_GLARE_DROP, GLARE_FACTOR = 0.55, 1.4  # of an edge's height; times the PSF's own drop
MIN_RINGING_SPREAD = 1.1  # px: a smaller spread hardly rings, and is used to sharpen a sharp image
MAX_OVERLAY_FRACTION = 0.25  # a larger fraction indicates a wrong PSF


def find_highlights(frame: Frame, region: tuple[slice, ...], blur: Blur) -> tuple[Mask, Image]:
    """Return the pixels to exclude from the fit, and the input's blending weight, from 0 to 1.

    No data constrain the interior of a saturated area. Where the image drops from one faster than
    a blurred edge can, the intensity was far above the range, and its glare would ring.
    """
    saturated, grey = frame.saturated[region], frame.grey[region]
    if not saturated.any():
        return saturated, np.zeros((), np.float32)
    radius = max(1, round(spread(blur.kernel)))
    near_drop, far_drop = (grey - ndimage.minimum_filter(grey, n * radius + 1) for n in (2, 8))
    max_drop = max(MIN_GLARE_DROP, GLARE_FACTOR * _measure_steepest_drop(blur.kernel, radius))
    glare = ndimage.maximum_filter(
        saturated & (near_drop > max_drop * far_drop + 5 * frame.pixel_noise), 4 * radius + 1
    )
    deep, near = (blur(mask.astype(np.float32)) for mask in (saturated, glare))
    return saturated | glare, np.clip(np.maximum(4 * deep - 3, 3 * near), 0, 1)


def _measure_steepest_drop(kernel: Image, distance: int) -> float:
    """Return the largest fraction of a blurred edge's height that lies within `distance` px."""
    rows, columns = np.indices(kernel.shape)
    drops = []
    for angle in np.linspace(0, np.pi, 12, endpoint=False):
        positions = np.rint(rows * np.sin(angle) + columns * np.cos(angle)).astype(int).ravel()
        profile = np.bincount(positions - positions.min(), kernel.ravel())
        drops.append(np.convolve(profile, np.ones(distance)).max())
    return float(max(drops))


def find_overlays(y: Image, kept: Mask, blur: Blur, fit: Image, lam: float) -> Mask:
    """Return the pixels near content that is sharper than the PSF, such as a caption or a seam.

    `y` spans about 0-1, within a hidden margin, and `fit` is its restoration at `lam`.
    """
    width = spread(blur.kernel)
    if width < MIN_RINGING_SPREAD:
        return np.zeros_like(kept)
    predicted = blur(fit)
    residuals = np.abs(y - predicted)
    outliers = kept & (residuals > max(MIN_OUTLIER_RESIDUAL, 6 * lam))  # smoothing misses edges too
    if not outliers.any():
        return outliers
    # Shot noise grows with the level, and so does the error of a blur that is not quite right.
    levels = np.floor(4 * np.sqrt(np.abs(predicted)))
    for level in np.unique(levels[outliers]):
        same_level = kept & (levels == level)
        outliers &= ~same_level | (residuals > 9 * np.median(residuals[same_level]))
    outliers &= residuals > 0.15 * ndimage.morphological_gradient(y, 2 * round(width) + 1)
    outliers &= ndimage.uniform_filter(outliers.astype(np.float32), 3) > 1.5 / 9  # not alone
    support = blur(outliers.astype(np.float32)) > 0.01 * blur.kernel.max()
    # A caption's fainter strokes are not outliers, and leave gaps between the others.
    support = ndimage.grey_closing(support, 6 * round(width) + 1)
    return support if support[kept].mean() < MAX_OVERLAY_FRACTION else np.zeros_like(kept)
