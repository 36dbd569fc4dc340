"""Denoising and deconvolving the light that remains when point sources are removed."""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur
from blurfit.solvers.smoothing import compute_lower_envelope, smooth_gaussian

BAND_SIGMAS = 0.15 * 1.7 ** np.arange(6)  # in FWHMs; the second band lies at the PSF's cut-off
MIN_BAND_SIGMA = 0.5  # px
MIN_BAND_ENERGY = 1.3  # over that of the noise; the local energy of pure noise seldom exceeds it
NOISE_QUANTILE = 0.25  # of the local energy at the cut-off, which is low enough to avoid the scene
ENVELOPE_SIZE, TEXTURE_SIGMA = 4, 2.5  # in FWHMs
NOISE_UNDERSHOOT = 0.3  # of the local minima, in noise sds
TEXTURE_UNDERSHOOT = 0.5  # likewise, in typical heights above those minima
STEP_COUNT = 8


def denoise_bands(y: Image, kept: Mask, noise_sd: Image, width: float, strength: Image) -> Image:
    """Return y with each frequency band scaled by its local Wiener gain S / (S + strength N).

    N is the band's noise energy and S its local energy beyond that. `width` is the PSF's FWHM.
    """
    sigmas = (max(width, MIN_BAND_SIGMA / BAND_SIGMAS[0]) * BAND_SIGMAS).tolist()
    levels = [y, *(_apply_lowpass(y, sigma) for sigma in sigmas)]
    bands = [fine - coarse for fine, coarse in pairwise(levels)]
    energies = [
        smooth_gaussian(band * band, max(1.8 * sigma, width))
        for band, sigma in zip(bands, sigmas, strict=True)
    ]
    shares, variance = _compute_noise_shares(sigmas), np.square(noise_sd)
    # Resampling correlates noise, which is then stronger at the cut-off than in the finest detail.
    variance *= max(1, np.quantile((energies[1] / variance)[kept], NOISE_QUANTILE) / shares[1])
    result = levels[-1]
    for band, energy, share in zip(bands, energies, shares, strict=True):
        signal = (energy - MIN_BAND_ENERGY * share * variance).clip(0)
        result += band * signal / (signal + strength * share * variance)
    return result


def deconvolve_above_floor(y: Image, noise_sd: Image, blur: Blur, width: float) -> Image:
    """Return Richardson-Lucy's deconvolution of the light above y's local minima.

    It keeps the flux, and cannot ring far below those minima.
    """
    adjoint = blur if blur.is_symmetric else blur.adjoint
    closed = ndimage.grey_closing(y, 3)  # a dead pixel is no minimum of the scene
    floor = compute_lower_envelope(closed, ENVELOPE_SIZE * width)
    # Blur raises the minima of a texture, so the floor falls with the typical height above them.
    # As a geometric mean, that height is near zero beside a few sources on a flat background.
    heights = smooth_gaussian(np.log1p((closed - floor).clip(0) / noise_sd), TEXTURE_SIGMA * width)
    floor -= (NOISE_UNDERSHOOT + TEXTURE_UNDERSHOOT * np.expm1(heights)) * noise_sd
    excess = y - blur(floor)
    x = extrapolated = data = np.maximum(excess, 1e-3 * noise_sd)
    for step in range(STEP_COUNT):
        predicted = np.maximum(blur(extrapolated), 1e-4 * noise_sd)
        previous, x = x, extrapolated * adjoint(data / predicted)
        extrapolated = np.maximum(x + step / (step + 3) * (x - previous), x / 2)
    return np.asarray(floor + x + (excess - data))


def _apply_lowpass(y: Image, sigma: float) -> Image:
    """Return y under the filter 2G − G², whose cut-off is steeper than that of a Gaussian G."""
    smoothed = smooth_gaussian(y, sigma)
    return smoothed + smooth_gaussian(y - smoothed, sigma)


def _compute_noise_shares(sigmas: list[float]) -> list[float]:
    """Return the fraction of white noise's variance in each band between those low-pass filters."""
    frequencies = np.linspace(0, np.pi, 2000)
    highpasses = (1 - np.exp(-0.5 * np.outer(sigmas, frequencies) ** 2)) ** 2
    shares = np.mean(np.diff(highpasses, axis=0, prepend=0) ** 2 * frequencies, axis=1) / 2
    shares[0] += (1 - np.pi / 4) * highpasses[0, -1] ** 2  # the spectrum's corners
    return list(shares.tolist())
