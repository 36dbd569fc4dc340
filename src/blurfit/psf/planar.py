"""The 2-D families, whose lengths are in pixels, and measured kernels."""

import math

import numpy as np
from scipy import special

from blurfit.arrays import Image
from blurfit.operators.measured_psf import prepare_psf
from blurfit.quantities import (
    OddSize,
    Positive,
)

MAX_SIZE = 1025
WIDTHS = ("sigma", "radius", "alpha", "length", "side")  # the parameter that scales each family
AIRY_FIRST_ZERO = 3.8317059702


def gaussian(sigma: Positive, *, size: OddSize | None = None) -> Image:
    """Return the Gaussian exp(−r²/2σ²), sampled at pixel centres.

    Parameters
    ----------
    sigma : float
        The standard deviation σ.
    size : int, optional
        The kernel's odd side length; by default, wide enough for its support.

    Returns
    -------
    ndarray
        The kernel.

    Examples
    --------
    >>> gaussian(2.0).shape
    (17, 17)
    """
    _require_positive(sigma=sigma)
    profile = np.exp(-0.5 * (_build_axis(4 * sigma, size) / sigma) ** 2)
    return _normalise_sum(np.outer(profile, profile))


def elliptical(
    sigma: Positive, aspect: Positive, angle: float, *, size: OddSize | None = None
) -> Image:
    """Return an elliptical Gaussian.

    Parameters
    ----------
    sigma : float
        The standard deviation along `angle`.
    aspect : float
        The perpendicular standard deviation, divided by `sigma`.
    angle : float
        The direction of the first axis.
    size : int, optional
        The kernel's odd side length; by default, wide enough for its support.

    Returns
    -------
    ndarray
        The kernel.

    Examples
    --------
    >>> np.allclose(elliptical(2.0, 1.0, 30.0), gaussian(2.0))
    True
    """
    _require_positive(sigma=sigma, aspect=aspect)
    u, v = _rotate_grid(_build_axis(4 * sigma * max(aspect, 1), size), angle)
    return _normalise_sum(np.exp(-0.5 * (u**2 + (v / aspect) ** 2) / sigma**2))


def disc(radius: Positive, *, size: OddSize | None = None) -> Image:
    """Return a defocus blur: the area of each pixel that a disc covers.

    Parameters
    ----------
    radius : float
        The disc's radius.
    size : int, optional
        The kernel's odd side length; by default, wide enough for its support.

    Returns
    -------
    ndarray
        The kernel.

    Examples
    --------
    >>> from blurfit.psf import fwhm
    >>> round(fwhm(disc(6.0)))
    12
    """
    _require_positive(radius=radius)
    axis = _build_axis(radius - 0.5, size)
    edges = np.append(axis - 0.5, axis[-1] + 0.5)

    def integrate_arc(t: Image) -> Image:
        return np.asarray(t * np.sqrt(1 - t * t) + np.arcsin(t)) / 2

    # The part of the unit disc inside the rectangle from its centre to each pixel corner.
    x = np.minimum(np.abs(edges) / radius, 1)
    y = x[:, None]
    flat = np.minimum(x, np.sqrt(1 - y * y))
    signs = np.outer(np.sign(edges), np.sign(edges))
    area = (y * flat + integrate_arc(x) - integrate_arc(flat)) * signs
    covered = np.diff(np.diff(area, axis=0), axis=1)
    return _normalise_sum(np.where(covered > 1e-12, covered, 0))


def box(side: Positive, *, size: OddSize | None = None) -> Image:
    """Return a moving average: the area of each pixel that an axis-aligned square covers.

    Parameters
    ----------
    side : float
        The square's side.
    size : int, optional
        The kernel's odd side length; by default, wide enough for its support.

    Returns
    -------
    ndarray
        The kernel.

    Examples
    --------
    >>> box(2.0)[1]
    array([0.125, 0.25 , 0.125])
    """
    _require_positive(side=side)
    profile = _compute_coverage(side, _build_axis((side - 1) / 2, size))
    return _normalise_sum(np.outer(profile, profile))


def airy(radius: Positive, *, size: OddSize | None = None) -> Image:
    """Return the Airy pattern: diffraction by a circular pupil.

    Parameters
    ----------
    radius : float
        The radius of the first dark ring.
    size : int, optional
        The kernel's odd side length; by default, wide enough for its support.

    Returns
    -------
    ndarray
        The kernel.

    Examples
    --------
    >>> from blurfit.psf import fwhm
    >>> round(fwhm(airy(6.0)))
    5
    """
    _require_positive(radius=radius)
    phase = np.maximum(_compute_radii(radius, 5, size), 1e-9) * AIRY_FIRST_ZERO
    return _normalise_sum((special.j1(phase) / phase) ** 2)


def moffat(alpha: Positive, beta: Positive, *, size: OddSize | None = None) -> Image:
    """Return the Moffat profile of atmospheric seeing, (1 + r²/α²)^−β.

    Parameters
    ----------
    alpha : float
        The core's radius α.
    beta : float
        The exponent β; smaller values give heavier wings.
    size : int, optional
        The kernel's odd side length; by default, wide enough for its support.

    Returns
    -------
    ndarray
        The kernel.

    Examples
    --------
    >>> from blurfit.psf import fwhm
    >>> round(fwhm(moffat(5.0, 3.0)))
    5
    """
    _require_positive(alpha=alpha, beta=beta)
    extent = math.sqrt(3000 ** (1 / max(beta, 1.5)) - 1)
    return _normalise_sum((1 + _compute_radii(alpha, extent, size) ** 2) ** -beta)


def motion(length: Positive, angle: float, *, size: OddSize | None = None) -> Image:
    """Return a linear motion blur: an antialiased line, one pixel wide.

    Parameters
    ----------
    length : float
        The line's length; 1 is no blur.
    angle : float
        Its direction.
    size : int, optional
        The kernel's odd side length; by default, wide enough for its support.

    Returns
    -------
    ndarray
        The kernel.

    Examples
    --------
    >>> motion(4.0, 0.0)[2]
    array([0.125, 0.25 , 0.25 , 0.25 , 0.125])
    """
    _require_positive(length=length)
    u, v = _rotate_grid(_build_axis(length / 2, size), angle)
    return _normalise_sum(_compute_coverage(length, u) * np.clip(1 - 1e-9 - np.abs(v), 0, 1))


def normalised(kernel: Image) -> Image:
    """Return a measured kernel, scaled to sum to one and centred on its centroid.

    Deconvolving with it therefore shifts nothing. Sub-pixel shifts use Lanczos interpolation.
    An origin in the corner is moved to the centre, a constant background and the noise round the
    PSF are removed, and empty margins are trimmed.

    Parameters
    ----------
    kernel : array_like
        A 2-D or 3-D PSF, or an image of one point source. A 3-D one is centred on its peak.

    Returns
    -------
    ndarray
        The kernel, with odd sides.

    Examples
    --------
    >>> normalised([[1, 2, 1]]).round(6)
    array([[0.25, 0.5 , 0.25]])
    """
    return prepare_psf(kernel).kernel


def _build_axis(extent: float, size: int | None) -> Image:
    size = 2 * math.ceil(extent) + 1 if size is None else size
    if size % 2 == 0 or not 0 < size <= MAX_SIZE:
        raise ValueError(f"kernel size must be odd and at most {MAX_SIZE}; got {size}")
    return np.arange(size, dtype=np.float64) - size // 2


def _compute_coverage(length: float, positions: Image) -> Image:
    """Return the fraction of the pixel at each position that a centred segment covers."""
    return np.asarray(np.clip((length + 1) / 2 - np.abs(positions), 0, 1))


def _compute_radii(core: float, extent: float, size: int | None) -> Image:
    """Return radii in units of `core`. Wings beyond three cores are truncated at MAX_SIZE."""
    axis = _build_axis(min(extent * core, max(3 * core, MAX_SIZE // 2)), size) / core
    return np.hypot(axis, axis[:, None])


def _rotate_grid(axis: Image, angle: float) -> tuple[Image, Image]:
    right, up = axis[None], -axis[:, None]
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return right * cos + up * sin, up * cos - right * sin


def _require_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise ValueError(f"{name} must be positive and finite; got {value}")


def _normalise_sum(kernel: Image) -> Image:
    return np.asarray(kernel / kernel.sum())
