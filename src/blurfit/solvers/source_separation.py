"""Separating an image into non-negative point sources and the extended light beneath them.

Lengths are in FWHMs of the PSF. Every step is local and runs a fixed number of times.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur
from blurfit.operators.photon_noise import PhotonNoise, estimate_photon_noise
from blurfit.solvers.smoothing import compute_sloped_envelope, smooth_gaussian, smooth_weighted

BACKGROUND_SIGMA, INPAINTING_SIGMA, TEXTURE_SIGMA, ENVELOPE_SIZE = 1.1, 0.6, 2.5, 6
NOISE_THRESHOLD, TEXTURE_THRESHOLD = 4, 3.3  # of a detection, in standard deviations
DEAD_THRESHOLD = 4  # in noise sds below the neighbourhood
PSF_ERROR = 0.3  # the relative error that is assumed of a source's light at any one pixel
PEDESTAL = 20  # in noise sds: a source's step is additive below it, and multiplicative above it
STEP_COUNT, STEPS_PER_ROUND = 40, 8


class Separation(NamedTuple):
    """At the kept pixels, the blurred `sources` and `extended` have the flux of the input."""

    sources: Image  # sharp and non-negative
    extended: Image  # still blurred and noisy; inpainted under sources and at hidden pixels
    noise_sd: Image  # of `extended`


def separate_sources(y: Image, kept: Mask, blur: Blur, width: float, lam: float) -> Separation:
    """Return the two components of y, for a PSF whose FWHM is `width`. `lam` is as in `stars`.

    Each round fits a background with low weights under the sources, and then the sources on it.
    """
    noise = estimate_photon_noise(y, kept)
    kept = kept & ~_find_dead_pixels(y, noise)
    mask = kept.astype(np.float32)
    adjoint = blur if blur.is_symmetric else blur.adjoint
    coverage = np.maximum(adjoint(mask), 0.05)
    # Without a floor, subtracting overestimated PSF wings would leave a dark ring.
    floor = compute_sloped_envelope(smooth_weighted(y, mask, width / 3), ENVELOPE_SIZE * width)
    sources, source_light, weights = np.zeros_like(y), np.zeros_like(y), mask
    for first_step in range(0, STEP_COUNT, STEPS_PER_ROUND):
        background = np.maximum(_fit_background(y - source_light, weights, width), floor)
        noise_sd = _compute_noise_sd(background, noise)
        matched = adjoint(weights * (y - source_light - background))
        pedestal = PEDESTAL * noise_sd
        threshold = np.maximum(_compute_threshold(matched, weights, noise_sd, blur, width), lam)
        penalty = _compute_penalty(threshold, matched, source_light, blur) / pedestal
        # Richardson-Lucy with momentum, for sources + pedestal under the bound sources ≥ 0.
        data, extrapolated = mask * np.maximum(y - background + pedestal, 0), sources
        for step in range(first_step, first_step + STEPS_PER_ROUND):
            slope = adjoint(data / (blur(extrapolated).clip(0) + pedestal) - mask) - penalty
            change = (extrapolated + pedestal) * slope / (coverage + penalty)
            previous, sources = sources, (extrapolated + change).clip(0)
            extrapolated = (sources + step / (step + 3) * (sources - previous)).clip(0)
        source_light = blur(sources).clip(0)
        weights = mask / (1 + np.square(PSF_ERROR * source_light / noise_sd))

    residual = y - source_light - background
    inpainted = smooth_weighted(residual, weights, INPAINTING_SIGMA * width)
    extended = background + inpainted + weights * (residual - inpainted)
    extended += (floor - smooth_gaussian(extended, width / 3)).clip(0)
    filled = np.where(kept, y, source_light + extended)
    extended += (mask - weights) * _measure_unfitted_peaks(filled, source_light, noise, width)
    # The sources take all the light that `extended` lacks, so a wrong PSF does not change the flux.
    excess, epsilon = np.where(kept, y - extended, source_light), 0.01 * noise_sd
    sources *= adjoint((excess + epsilon) / (source_light + epsilon)).clip(0)
    return Separation(sources, extended, noise_sd)


def _compute_noise_sd(level: Image, noise: PhotonNoise) -> Image:
    """Return the noise sd at `level`, which is at least that of one photon."""
    return np.sqrt(noise.gain * np.maximum(level - noise.zero_level, noise.gain))


def _find_dead_pixels(y: Image, noise: PhotonNoise) -> Mask:
    """Return the dark pixels and lines, under 3 px wide, that are too deep for a blurred scene."""
    closed = ndimage.grey_closing(y, 3)
    low, high = ndimage.minimum_filter(closed, 5), ndimage.maximum_filter(closed, 5)
    return np.asarray(low - y > DEAD_THRESHOLD * _compute_noise_sd(low, noise) + (high - low) / 4)


def _measure_unfitted_peaks(
    y: Image, source_light: Image, noise: PhotonNoise, width: float
) -> Image:
    """Return the significant peaks of y that the sources lack, such as stars under excess wings."""
    smoothed = (smooth_gaussian(x, width / 4) for x in (y, source_light))
    observed, fitted = (ndimage.white_tophat(x, int(2 * width) | 1) for x in smoothed)
    return np.asarray(observed - 2 * fitted - 1.5 * _compute_noise_sd(y, noise)).clip(0)


def _fit_background(y: Image, weights: Image, width: float) -> Image:
    """Return the local average, plus that of its residual, which restores the curvature."""
    average = smooth_weighted(y, weights, BACKGROUND_SIGMA * width)
    return average + smooth_weighted(y - average, weights, BACKGROUND_SIGMA * width)


def _compute_threshold(
    matched: Image, weights: Image, noise_sd: Image, blur: Blur, width: float
) -> Image:
    """Return the least response of the `matched` filter that is neither noise nor texture.

    Without the latter, spiral arms become chains of stars. Only negative responses measure it,
    since undetected sources are positive.
    """
    squares = 2 * np.square(np.minimum(matched, 0))
    texture_sd = np.sqrt(smooth_weighted(squares, weights, TEXTURE_SIGMA * width).clip(0))
    matched_noise_sd = float(np.linalg.norm(blur.kernel)) * noise_sd
    return np.maximum(TEXTURE_THRESHOLD * texture_sd, NOISE_THRESHOLD * matched_noise_sd)


def _compute_penalty(threshold: Image, matched: Image, source_light: Image, blur: Blur) -> Image:
    """Return the L1 weight: `threshold`, or less at a source, whose flux it would bias."""
    light = source_light + 2 * (matched - threshold).clip(0)  # fitted, or newly detected
    response = float(np.sum(blur.kernel**2) / blur.kernel.max()) * light
    return np.asarray(threshold / (1 + np.square(2 * response / threshold)))
