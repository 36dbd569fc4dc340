"""Noise models for simulations. Each is `(clean, rng, *, sd, ...) -> noisy`."""

import io

import numpy as np
from numpy.random import Generator
from PIL import Image as Pillow
from scipy import ndimage

from blurfit.arrays import Image
from blurfit.quantities import Count, NonNegative, Positive


def gaussian(clean: Image, rng: Generator, *, sd: NonNegative) -> Image:
    """Add white Gaussian noise.

    Parameters
    ----------
    clean : ndarray
        The noise-free image, on a 0-1 scale.
    rng : numpy.random.Generator
        The source of the noise.
    sd : float
        The noise's standard deviation.

    Returns
    -------
    ndarray
        The noisy image.

    Examples
    --------
    >>> noisy = gaussian(np.full((99, 99), 0.5), np.random.default_rng(0), sd=0.1)
    >>> print(noisy.std().round(1))
    0.1
    """
    return clean + sd * rng.standard_normal(clean.shape)


def laplace(clean: Image, rng: Generator, *, sd: Positive) -> Image:
    """Add white Laplace noise.

    Parameters
    ----------
    clean : ndarray
        The noise-free image, on a 0-1 scale.
    rng : numpy.random.Generator
        The source of the noise.
    sd : float
        The noise's standard deviation.

    Returns
    -------
    ndarray
        The noisy image.

    Examples
    --------
    >>> noisy = laplace(np.full((99, 99), 0.5), np.random.default_rng(0), sd=0.1)
    >>> print(noisy.std().round(1))
    0.1
    """
    return clean + rng.laplace(0, sd / np.sqrt(2), clean.shape)


def uniform(clean: Image, rng: Generator, *, sd: Positive) -> Image:
    """Add white uniform noise.

    Parameters
    ----------
    clean : ndarray
        The noise-free image, on a 0-1 scale.
    rng : numpy.random.Generator
        The source of the noise.
    sd : float
        The noise's standard deviation.

    Returns
    -------
    ndarray
        The noisy image.

    Examples
    --------
    >>> noisy = uniform(np.full((99, 99), 0.5), np.random.default_rng(0), sd=0.1)
    >>> print(noisy.std().round(1))
    0.1
    """
    return clean + sd * np.sqrt(3) * rng.uniform(-1, 1, clean.shape)


def poisson(clean: Image, rng: Generator, *, sd: Positive) -> Image:
    """Draw photon counts, and rescale them to the input's units.

    Parameters
    ----------
    clean : ndarray
        The noise-free image, on a 0-1 scale.
    rng : numpy.random.Generator
        The source of the noise.
    sd : float
        The root of the noise variance, averaged over the image.

    Returns
    -------
    ndarray
        The noisy image.

    Examples
    --------
    >>> noisy = poisson(np.full((99, 99), 0.5), np.random.default_rng(0), sd=0.1)
    >>> print(noisy.std().round(1))
    0.1
    """
    intensity = np.maximum(clean, 0)
    photons = intensity.mean() / sd**2
    return np.asarray(rng.poisson(intensity * photons) / photons)


def camera(clean: Image, rng: Generator, *, peak: Positive, read_noise: NonNegative = 1) -> Image:
    """Draw photon counts, add a camera's read noise, and rescale them to the input's units.

    Parameters
    ----------
    clean : ndarray
        The noise-free image or volume.
    rng : numpy.random.Generator
        The source of the noise.
    peak : float
        The expected number of photons at the maximum.
    read_noise : float
        Its standard deviation, in photons.

    Returns
    -------
    ndarray
        The noisy image.

    Examples
    --------
    >>> print(camera(np.ones((99, 99)), np.random.default_rng(0), peak=99).std().round(2))
    0.1
    """
    photons = peak / clean.max()
    return np.asarray(rng.normal(rng.poisson(np.maximum(clean, 0) * photons), read_noise) / photons)


def correlated(clean: Image, rng: Generator, *, sd: Positive, width: Positive = 0.7) -> Image:
    """Add spatially correlated Gaussian noise, as demosaicing and resizing produce.

    Parameters
    ----------
    clean : ndarray
        The noise-free image, on a 0-1 scale.
    rng : numpy.random.Generator
        The source of the noise.
    sd : float
        The noise's standard deviation.
    width : float
        The standard deviation of the smoothing filter, in pixels.

    Returns
    -------
    ndarray
        The noisy image.

    Examples
    --------
    >>> noisy = correlated(np.full((99, 99), 0.5), np.random.default_rng(0), sd=0.1)
    >>> print(noisy.std().round(1))
    0.1
    """
    field = ndimage.gaussian_filter(rng.standard_normal(clean.shape), width, mode="wrap")
    return np.asarray(clean + sd * field / field.std())


def jpeg(clean: Image, rng: Generator, *, sd: Positive, quality: Count = 85) -> Image:
    """Add white Gaussian noise, then apply 8-bit JPEG compression.

    Parameters
    ----------
    clean : ndarray
        The noise-free image, on a 0-1 scale.
    rng : numpy.random.Generator
        The source of the noise.
    sd : float
        The noise's standard deviation before compression.
    quality : int
        The JPEG quality, from 1 to 100.

    Returns
    -------
    ndarray
        The noisy image.

    Examples
    --------
    >>> noisy = jpeg(np.full((99, 99), 0.5), np.random.default_rng(0), sd=0.1)
    >>> print(noisy.std().round(1))
    0.1
    """
    levels = np.clip(np.round(255 * gaussian(clean, rng, sd=sd)), 0, 255).astype(np.uint8)
    Pillow.fromarray(levels).save(encoded := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Pillow.open(encoded)) / 255
