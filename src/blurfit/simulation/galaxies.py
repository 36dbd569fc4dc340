"""Spiral galaxies behind foreground stars, with photon noise, and scores of their restoration."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft, signal
from skimage.measure import block_reduce

from blurfit import psf
from blurfit.arrays import Image

OVERSAMPLING = 3  # so that stars lie between pixel centres
MARGIN = 24  # px of the scene beyond each border of the frame
RING_RADIUS, APERTURE_RADIUS, STAR_RADIUS = 4, 3, 2  # in FWHMs
MAX_APERTURE_NOISE = 0.005  # of a star's flux; a fainter star cannot be measured to within 2%


class GalaxyField(NamedTuple):
    """An observation and its ground truth, in photons per pixel."""

    observed: Image
    kernel: Image
    extended: Image  # the sharp galaxy, with the sky
    stars: Image  # each star's flux, in the pixel that holds it
    blurred_stars: Image
    sky: float


class GalaxyScores(NamedTuple):
    """The quality of one restoration of a `GalaxyField`. NaN means that no star is measurable."""

    error_ratio: float  # the galaxy's rms error, over that of the input without its stars
    ring_level: float  # the lowest mean of a 1 px annulus round any star, over its true level
    flux_error: float  # the largest relative error of a bright star's aperture flux


def simulate_galaxy_field(
    rng: Generator, side: int = 256, star_density: float = 6e-4
) -> GalaxyField:
    """Return a random galaxy and stars, under a Gaussian or Moffat PSF of FWHM 2.5 to 6 px."""
    padded_side = side + 2 * MARGIN
    sky, peak = np.exp(rng.uniform(np.log([20, 300]), np.log([500, 10_000])))
    extended = sky + peak * _draw_galaxy(padded_side, rng)
    count = round(star_density * padded_side**2)
    stars = np.zeros((OVERSAMPLING * padded_side,) * 2)
    stars[tuple(rng.integers(len(stars), size=(2, count)))] = 10 ** rng.uniform(3, 6, count)

    width, beta = OVERSAMPLING * rng.uniform(2.5, 6), rng.uniform(2.5, 4.5)
    size = OVERSAMPLING * (2 * MARGIN + 1)
    if rng.random() < 1 / 3:
        fine_kernel = psf.gaussian(width / 2.355, size=size)
    else:
        fine_kernel = psf.moffat(width / 2 / (2 ** (1 / beta) - 1) ** 0.5, beta, size=size)
    kernel = block_reduce(fine_kernel, OVERSAMPLING)
    blurred_stars = block_reduce(signal.fftconvolve(stars, fine_kernel, "same"), OVERSAMPLING)
    frame = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    expected = signal.fftconvolve(extended, kernel, "valid") + blurred_stars[frame]
    return GalaxyField(
        rng.poisson(expected).astype(np.float32),
        kernel,
        extended[frame],
        block_reduce(stars, OVERSAMPLING)[frame],
        blurred_stars[frame],
        float(sky),
    )


def score_galaxy_restoration(field: GalaxyField, restored: Image) -> GalaxyScores:
    """Return the scores. The galaxy is where it exceeds the sky's noise, away from every star."""
    width, (rows, columns) = psf.fwhm(field.kernel), np.indices(restored.shape)
    is_galaxy = field.extended > field.sky + field.sky**0.5
    is_galaxy &= field.blurred_stars < field.extended  # also beside stars outside the frame
    residual = restored - field.extended
    ring_levels, flux_errors = [], []
    for row, column in np.argwhere(field.stars):
        radii = np.hypot(rows - row, columns - column)
        is_galaxy &= radii > STAR_RADIUS * width
        is_near = radii < RING_RADIUS * width
        annuli = radii[is_near].round().astype(int)
        actual, expected = (np.bincount(annuli, x[is_near]) for x in (restored, field.extended))
        ring_levels.append((actual / expected).min())
        aperture = radii < APERTURE_RADIUS * width
        flux = field.stars[aperture].sum()
        is_bright = field.observed[aperture].sum() ** 0.5 < MAX_APERTURE_NOISE * flux
        is_inside = min(row, column, len(restored) - 1 - max(row, column)) > RING_RADIUS * width
        is_isolated = field.stars[is_near].sum() < 1.001 * field.stars[row, column]
        if is_bright and is_inside and is_isolated:
            flux_errors.append(abs(residual[aperture].sum() / flux - 1))
    input_residual = field.observed - field.blurred_stars - field.extended
    error_ratio = np.linalg.norm(residual[is_galaxy]) / np.linalg.norm(input_residual[is_galaxy])
    ring_level, flux_error = min(ring_levels, default=np.nan), max(flux_errors, default=np.nan)
    return GalaxyScores(float(error_ratio), float(ring_level), float(flux_error))


def _draw_galaxy(side: int, rng: Generator) -> Image:
    """Return a bulge and an inclined disc with clumpy arms, of central brightness near 1."""
    axis = np.linspace(-0.5, 0.5, side)
    offsets = axis + 1j * axis[:, None] - complex(*rng.uniform(-0.1, 0.1, 2))
    offsets *= np.exp(1j * rng.uniform(0, np.pi))
    positions = offsets.real + 1j * offsets.imag / rng.uniform(0.4, 1)
    radii = np.hypot(np.abs(positions), 0.01) / rng.uniform(0.07, 0.16)  # in scale lengths
    phases = rng.integers(2, 5) * (np.angle(positions) - rng.uniform(2, 4) * np.log(radii))
    arms = rng.uniform(0.4, 1) * np.cos(phases)
    frequencies = np.hypot(fft.fftfreq(side)[:, None], fft.rfftfreq(side))
    amplitudes = np.exp(-((frequencies / 0.25) ** 2)) / np.hypot(frequencies, 0.02) ** 1.5
    clumps = fft.irfft2(amplitudes * fft.rfft2(rng.normal(size=(side, side))), (side, side))
    structure = np.tanh(radii) * (arms + rng.uniform(0.05, 0.4) * clumps / clumps.std())
    return np.asarray(np.exp(structure - radii) + rng.uniform(0, 1.5) * np.exp(-5 * radii)) / 1.5
