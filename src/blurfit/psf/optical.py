"""The 3-D PSFs of fluorescence microscopes. Lengths are in µm."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from blurfit.arrays import Image
from blurfit.operators import optics
from blurfit.quantities import (
    NonNegative,
    OddSize,
    Positive,
    RefractiveIndex,
    Wavelength,
    validate_voxel_size,
    validate_wavelength,
)

MAX_SIDE = 257


def widefield(
    numerical_aperture: Positive,
    wavelength: Wavelength,
    refractive_index: RefractiveIndex,
    spherical_aberration: float = 0,
    *,
    voxel_size: Sequence[float],
    size: OddSize = 65,
    depth: OddSize = 31,
) -> Image:
    """Return a wide-field fluorescence microscope's 3-D PSF, by vectorial diffraction [1]_.

    Parameters
    ----------
    numerical_aperture : float
        Of the objective.
    wavelength : float
        Of the emission, in µm.
    refractive_index : float
        Of the immersion medium.
    spherical_aberration : float
        The RMS wavefront error at best focus, in waves. Its sign flips the PSF along Z.
    voxel_size : sequence of float
        Along Z, Y and X, in µm.
    size, depth : int
        The kernel's odd side length, and its odd number of planes.

    Returns
    -------
    ndarray
        The kernel, with axes Z, Y and X.

    References
    ----------
    .. [1] B. Richards and E. Wolf, "Electromagnetic diffraction in optical systems II",
       Proc. R. Soc. A 253, 1959.

    Examples
    --------
    >>> from blurfit.psf import fwhm
    >>> round(0.05 * fwhm(widefield(1.4, 0.52, 1.518, voxel_size=[0.2, 0.05, 0.05])), 2)
    0.21
    """
    objective = _bind_objective(numerical_aperture, refractive_index, spherical_aberration)
    return _sample_optics(partial(objective, wavelength), voxel_size, size, depth)


def confocal(
    numerical_aperture: Positive,
    wavelength: Wavelength,
    refractive_index: RefractiveIndex,
    spherical_aberration: float = 0,
    *,
    voxel_size: Sequence[float],
    pinhole: NonNegative = 1,
    excitation_wavelength: Wavelength | None = None,
    size: OddSize = 33,
    depth: OddSize = 31,
) -> Image:
    """Return a confocal microscope's 3-D PSF: the excitation times the pinhole's detection.

    Parameters
    ----------
    numerical_aperture, wavelength, refractive_index, spherical_aberration, voxel_size, size, depth
        As for `widefield`.
    pinhole : float
        Its diameter, in Airy units: 1.22 `wavelength` / `numerical_aperture`.
    excitation_wavelength : float, optional
        In µm. By default 0.94 `wavelength`, a typical Stokes shift.

    Returns
    -------
    ndarray
        The kernel, with axes Z, Y and X.

    Examples
    --------
    >>> from blurfit.psf import fwhm
    >>> round(0.05 * fwhm(confocal(1.4, 0.52, 1.518, voxel_size=[0.2, 0.05, 0.05])), 2)
    0.19
    """
    objective = _bind_objective(numerical_aperture, refractive_index, spherical_aberration)
    pinhole_radius = 0.61 * pinhole * wavelength / numerical_aperture

    def compute_product(radii: Image, depths: Image) -> Image:
        emission = objective(wavelength, radii, depths)
        excitation = objective(excitation_wavelength or 0.94 * wavelength, radii, depths)
        return excitation * optics.integrate_over_pinhole(emission, radii, pinhole_radius)

    return _sample_optics(compute_product, voxel_size, size, depth)


def _bind_objective(
    numerical_aperture: float, refractive_index: float, aberration: float
) -> Callable[[float, Image, Image], Image]:
    """Return the intensity as a function of the vacuum wavelength, the radii and the depths."""
    if not 0 < (sine := numerical_aperture / refractive_index) < 1:
        raise ValueError(
            f"numerical_aperture must be between 0 and refractive_index, {refractive_index}; "
            f"got {numerical_aperture}"
        )

    def compute_intensity(wavelength: float, radii: Image, depths: Image) -> Image:
        validate_wavelength(wavelength)
        return optics.compute_intensity(
            radii, depths, sine, wavelength / refractive_index, aberration
        )

    return compute_intensity


def _sample_optics(
    compute: Callable[[Image, Image], Image], voxel_size: Sequence[float], size: int, depth: int
) -> Image:
    if not (size % 2 and depth % 2 and 0 < min(size, depth) <= max(size, depth) <= MAX_SIDE):
        raise ValueError(
            f"size and depth must be odd and at most {MAX_SIDE}; got {size} and {depth}"
        )
    shape = depth, size, size
    kernel = optics.sample_on_voxels(compute, shape, validate_voxel_size(voxel_size))
    return np.asarray(kernel / kernel.sum())
