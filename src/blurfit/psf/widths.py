"""Measuring the width of any kernel."""

import numpy as np

from blurfit.arrays import Image


def fwhm(kernel: Image) -> float:
    """Return the full width at half maximum (FWHM) along the kernel's widest direction.

    Parameters
    ----------
    kernel : ndarray
        A 2-D PSF. Of a 3-D one, the plane with the peak is measured.

    Returns
    -------
    float
        The longest chord of the half-maximum contour, in pixels.

    Examples
    --------
    >>> from blurfit.psf import gaussian
    >>> round(fwhm(gaussian(3.0)), 1)
    7.1
    """
    from skimage.measure import find_contours  # slow to import, and seldom needed

    kernel = kernel[kernel.max(axis=(1, 2)).argmax()] if kernel.ndim == 3 else kernel
    outline = np.vstack(find_contours(np.pad(kernel, 1), kernel.max() / 2))
    directions = np.exp(1j * np.linspace(0, np.pi, 90, endpoint=False))
    return float(np.ptp(outline @ [directions.real, directions.imag], axis=0).max())


def spread(kernel: Image) -> float:
    """Return the kernel's root mean square distance from its centre, per axis.

    Parameters
    ----------
    kernel : ndarray
        A 2-D PSF that sums to one.

    Returns
    -------
    float
        In pixels: σ for a Gaussian, and half the radius for a disc.

    Examples
    --------
    >>> from blurfit.psf import gaussian
    >>> round(spread(gaussian(3.0)), 2)
    3.0
    """
    rows, columns = ((np.arange(size) - size // 2) ** 2 for size in kernel.shape)
    return float(np.sqrt(max((kernel * np.add.outer(rows, columns)).sum() / 2, 0)))
