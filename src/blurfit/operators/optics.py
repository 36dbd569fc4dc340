"""The diffraction integral of a microscope's objective, sampled on voxels."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse, special

from blurfit.arrays import Image

SUBSAMPLES = 3  # per voxel, along each lateral axis
MAX_PHASE = 10_000  # across the pupil, in radians


def compute_intensity(
    radii: Image, depths: Image, sine: float, wavelength: float, aberration: float
) -> Image:
    """Return the image of an unpolarised point source, by depth and by radius.

    This is Richards and Wolf's |I₀|² + 2|I₁|² + |I₂|² for an aplanatic objective, whose aperture's
    half-angle has this `sine`. `wavelength` is that in the medium. `aberration` is the RMS, in
    waves, of the part of ρ⁴ that refocusing cannot remove.
    """
    wavenumber, aperture = 2 * np.pi / wavelength, math.asin(sine)
    max_phase = wavenumber * (radii.max() * sine + np.abs(depths).max() * (1 - math.cos(aperture)))
    if max_phase > MAX_PHASE:
        raise ValueError("the voxels are far larger than the PSF; check that lengths are in µm")
    nodes, weights = special.roots_legendre(16 * math.ceil(max_phase / 32) + 32)
    angles = (nodes + 1) * aperture / 2
    sines, cosines = np.sin(angles), np.cos(angles)
    areas = weights * sines * cosines
    wavefront = sines**4 - np.polyval(np.polyfit(cosines, sines**4, 1, w=areas**0.5), cosines)
    wavefront *= aberration / np.sqrt(np.average(wavefront**2, weights=areas))
    phases = wavenumber * np.outer(depths, cosines) + 2 * np.pi * wavefront
    pupil = weights * np.sqrt(cosines) * sines * np.exp(1j * phases)
    arguments = wavenumber * np.outer(sines, radii) + 1e-9
    j0, j1 = special.j0(arguments), special.j1(arguments)
    terms = (1 + cosines, j0), (2**0.5 * sines, j1), (1 - cosines, 2 * j1 / arguments - j0)
    return np.asarray(sum(np.abs((pupil * factor) @ bessel) ** 2 for factor, bessel in terms))


def sample_on_voxels(
    compute: Callable[[Image, Image], Image], shape: tuple[int, ...], voxel_size: Sequence[float]
) -> Image:
    """Return `compute(radii, depths)`, averaged over each pixel's area, for an odd `shape`."""
    radii, averaging = _build_averaging(shape[1:], tuple(voxel_size[1:]))
    intensity = compute(radii, voxel_size[0] * (np.arange(shape[0]) - shape[0] // 2))
    quadrant = (averaging @ intensity.T).T.reshape(shape[0], shape[1] // 2 + 1, -1)
    return np.pad(quadrant, [(0, 0), (shape[1] // 2, 0), (shape[2] // 2, 0)], "reflect")


def integrate_over_pinhole(intensity: Image, radii: Image, pinhole_radius: float) -> Image:
    """Return the convolution with a disc of an intensity by depth and by evenly spaced radius."""
    centres, rings = radii[:, None] + 1e-9, radii + radii[1] / 2
    arcs = np.arccos(
        np.clip((centres**2 + rings**2 - pinhole_radius**2) / (2 * centres * rings), -1, 1)
    )
    between = (intensity + np.pad(intensity[:, 1:], ((0, 0), (0, 1)))) / 2
    return np.asarray(between @ (arcs * rings).T) if pinhole_radius > radii[1] else intensity


@lru_cache(4)
def _build_averaging(
    shape: tuple[int, ...], pixel_size: tuple[float, ...]
) -> tuple[Image, sparse.csr_array]:
    """Return radii, and the matrix from values at them to one quadrant's pixel averages."""
    offsets = (np.arange(SUBSAMPLES) - SUBSAMPLES // 2) / SUBSAMPLES
    rows, columns = (
        size * np.add.outer(np.arange(side // 2 + 1), offsets)
        for side, size in zip(shape, pixel_size, strict=True)
    )
    step = min(pixel_size) / (2 * SUBSAMPLES)
    positions = np.hypot(rows[:, None, :, None], columns[:, None]).ravel() / step
    lower, pixels = positions.astype(int), np.arange(positions.size) // SUBSAMPLES**2
    weights = np.r_[1 - positions % 1, positions % 1] / SUBSAMPLES**2
    matrix = sparse.csr_array((weights, (np.r_[pixels, pixels], np.r_[lower, lower + 1])))
    return step * np.arange(lower.max() + 2), matrix
