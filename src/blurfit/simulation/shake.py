"""Camera shake along random trajectories."""

import numpy as np
from scipy import ndimage

from blurfit.arrays import Image
from blurfit.psf import MAX_SIZE

HARMONIC_COUNT = 16
SAMPLE_COUNT = 4096  # during the exposure
OPTICAL_SIGMA = 0.4  # px
SPECTRAL_EXPONENTS = (1.2, 2.2)  # from a tremor to a smooth arc


def generate_shake_kernel(
    extent: float, seed: int, *, optical_sigma: float = OPTICAL_SIGMA
) -> Image:
    """Return the kernel of a random camera trajectory, centred on its centroid.

    The trajectory is half a period of a Fourier series whose complex Gaussian coefficients fall
    as a random power of the frequency, so both its direction and its speed vary.

    Parameters
    ----------
    extent
        The longer side of the trajectory's bounding box, in pixels.
    seed
        Selects the trajectory, whose shape does not depend on `extent`.
    optical_sigma
        The sd of the lens's Gaussian blur, in pixels.

    Returns
    -------
    ndarray
        A non-negative square array of odd size that sums to one.
    """
    if not 0 < extent <= MAX_SIZE // 2:
        raise ValueError(f"extent must be above 0 and at most {MAX_SIZE // 2}; got {extent}")
    trajectory = _sample_trajectory(np.random.default_rng(seed), 2)
    return _draw_trajectory(trajectory * extent / np.ptp(trajectory, axis=1).max(), optical_sigma)


def generate_rolling_kernels(extent: float, roll: float, seed: int, count: int) -> list[Image]:
    """Return the kernels on a `count` x `count` grid, row by row, of a camera that also rotates.

    The rotation alone moves the frame's edges by `roll` pixels. The rest is the trajectory of
    `generate_shake_kernel`.
    """
    rng = np.random.default_rng(seed)
    trajectory, (angles,) = _sample_trajectory(rng, 2), _sample_trajectory(rng, 1)
    trajectory *= extent / np.ptp(trajectory, axis=1).max()
    angles *= roll / np.ptp(angles)
    positions = np.linspace(-1, 1, count)
    return [
        _draw_trajectory(trajectory + np.outer([x, -y], angles), OPTICAL_SIGMA)
        for y in positions
        for x in positions
    ]


def _sample_trajectory(rng: np.random.Generator, axis_count: int) -> Image:
    harmonics = np.arange(1, HARMONIC_COUNT + 1)
    real, imaginary = rng.normal(size=(2, axis_count, HARMONIC_COUNT))
    coefficients = (real + 1j * imaginary) * harmonics ** -rng.uniform(*SPECTRAL_EXPONENTS)
    phases = np.outer(harmonics, np.linspace(0, np.pi, SAMPLE_COUNT))
    trajectory = (coefficients @ np.exp(1j * phases)).real
    return np.asarray(trajectory - trajectory.mean(axis=1, keepdims=True))


def _draw_trajectory(trajectory: Image, optical_sigma: float) -> Image:
    radius = int(np.abs(trajectory).max() + 3 * optical_sigma + 2)
    offsets = np.arange(-radius, radius + 1)[:, None]
    rows, columns = (np.maximum(1 - np.abs(offsets - positions), 0) for positions in trajectory)
    kernel = ndimage.gaussian_filter(rows @ columns.T, optical_sigma, mode="constant")
    return np.asarray(kernel / kernel.sum())
