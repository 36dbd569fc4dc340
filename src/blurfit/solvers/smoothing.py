"""Local averages and lower envelopes, whose cost does not grow with their scale."""

from functools import lru_cache

import numpy as np
from PIL import Image as Pillow
from scipy import ndimage

from blurfit.arrays import Image
from blurfit.operators.convolution import Blur
from blurfit.psf import gaussian

MAX_DIRECT_SIGMA = 6  # px; a wider Gaussian is applied on a coarser grid
COARSE_WEIGHT = 0.03  # of the next coarser average, beside local weights from 0 to 1
PYRAMID_FACTOR, MIN_PYRAMID_SIDE = 3, 12


def smooth_gaussian(x: Image, sigma: float) -> Image:
    """Return the float32 image x under a Gaussian blur."""
    if sigma <= MAX_DIRECT_SIGMA:
        return _build_gaussian_blur(sigma, x.shape)(x)
    factor = int(2 * sigma / MAX_DIRECT_SIGMA) + 1
    # Binning and bilinear interpolation add a quarter of a squared coarse pixel to the variance.
    coarse = smooth_gaussian(_downsample_image(x, factor), ((sigma / factor) ** 2 - 0.25) ** 0.5)
    return _upsample_image(coarse, factor, x.shape)


def smooth_weighted(x: Image, weights: Image, sigma: float) -> Image:
    """Return a Gaussian average of x under `weights`, which widens where they are near zero."""
    return _divide_multiscale(weights * x, weights, sigma)


def compute_lower_envelope(x: Image, size: float) -> Image:
    """Return a smooth image that nowhere exceeds x, from its minima in windows of side `size`."""
    side = int(size) | 1
    return np.asarray(ndimage.uniform_filter(ndimage.minimum_filter(x, side), side))


def compute_sloped_envelope(x: Image, size: float) -> Image:
    """Return a lower envelope that also follows slopes, as a morphological opening does."""
    side = int(size) | 1
    trend = ndimage.uniform_filter(ndimage.grey_opening(x, side), side)
    sloped = trend + compute_lower_envelope(x - trend, size)
    return np.asarray(np.maximum(sloped, compute_lower_envelope(x, size)))


def _divide_multiscale(sums: Image, weights: Image, sigma: float) -> Image:
    if max(sums.shape) <= MIN_PYRAMID_SIDE:
        return np.full_like(sums, sums.sum() / max(weights.sum(), np.finfo(np.float32).tiny))
    sums, weights = smooth_gaussian(sums, sigma), smooth_gaussian(weights, sigma).clip(0)
    factor = max(PYRAMID_FACTOR, int(sigma))
    coarse = _divide_multiscale(
        _downsample_image(sums, factor), _downsample_image(weights, factor), 2
    )
    prior = COARSE_WEIGHT * _upsample_image(coarse, factor, sums.shape)
    return np.asarray((sums + prior) / (weights + COARSE_WEIGHT))


@lru_cache(64)
def _build_gaussian_blur(sigma: float, shape: tuple[int, ...]) -> Blur:
    """`shape` is in the key because a `Blur` caches data for every shape that it is applied to."""
    return Blur(gaussian(sigma))


def _downsample_image(x: Image, factor: int) -> Image:
    return np.array(Pillow.fromarray(x).reduce(factor))


def _upsample_image(x: Image, factor: int, shape: tuple[int, ...]) -> Image:
    height, width = shape
    box = (0, 0, width / factor, height / factor)
    return np.array(Pillow.fromarray(x).resize((width, height), Pillow.Resampling.BILINEAR, box))
