"""A camera's noise, estimated from one image: its variance is linear in the level."""

from typing import NamedTuple

import numpy as np

from blurfit.arrays import Image, Mask

DIFFERENCE = np.array([1, -4, 6, -4, 1])
BIN_COUNT = 24
MAX_SAMPLES = 1_000_000
TRIMMED_QUANTILE, TRIMMED_MEAN = 0.9, 0.6230  # the mean of χ²(1) below that quantile
MAX_PHOTONS = 1e7  # above the darkest level, and at it; more would exhaust float32
MAX_SIGNAL_TO_NOISE = 3000  # assumed of a noiseless image


class PhotonNoise(NamedTuple):
    """The variance at a level is `gain * (level - zero_level)`.

    So `(value - zero_level) / gain` is nearly Poisson. A camera's offset and read noise are not
    separable in one image: `zero_level` is the offset less the read variance over the gain.
    """

    gain: float
    zero_level: float

    def describe_at(self, offset: float) -> dict[str, float]:
        """Return the model as a gain, an offset and the noise sd at that offset."""
        variance = self.gain * max(offset - self.zero_level, 0)
        return {"gain": self.gain, "offset": offset, "read_noise": variance**0.5}


def estimate_photon_noise(y: Image, kept: Mask) -> PhotonNoise:
    """Return the line that fits the variance of the finest detail against the local mean.

    The detail is a product of fourth differences, which a blurred scene hardly reaches.
    """
    step = max(1, round((y.size / MAX_SAMPLES) ** 0.5))
    levels, squares = _sample_detail(y, kept, step)
    if len(levels) < 4 * BIN_COUNT or not (span := float(np.ptp(levels))):
        return PhotonNoise(1.0, float(np.min(y, where=kept, initial=0)) - 1)
    order = np.argsort(levels)
    # Bright pixels are few but fix the slope, so the bins get narrower towards the top.
    edges = (len(order) * (1 - np.linspace(1, 0, BIN_COUNT + 1)[1:-1] ** 2)).astype(int)
    bins = [indices for indices in np.split(order, edges) if len(indices) > 3]
    means = np.array([levels[indices].mean(dtype=float) for indices in bins])
    variances = np.array([_estimate_variance(squares[indices]) for indices in bins])
    darkest, floor = means[0], (span / MAX_SIGNAL_TO_NOISE) ** 2
    fitted = variances = np.maximum(variances, floor)
    for _ in range(3):  # a variance's error is proportional to the variance
        weights = np.minimum([len(indices) for indices in bins], 2000) ** 0.5 / fitted
        slope, dark_variance = np.polyfit(means - darkest, variances, 1, w=weights)
        fitted = np.maximum(dark_variance + max(slope, 0) * (means - darkest), variances.min())
    gain = max(slope, span / MAX_PHOTONS, (fitted[0] / MAX_PHOTONS) ** 0.5)
    return PhotonNoise(float(gain), float(darkest - fitted[0] / gain))


def find_dark_level(y: Image, kept: Mask) -> float:
    """Return the lowest mean of a block of 12 x 12 pixels, by 3 planes in a volume."""
    sums, counts = np.where(kept, y, 0), kept
    for axis, side in zip((-1, -2, -3), (12, 12, 3)[: y.ndim], strict=False):
        starts = np.arange(0, max(y.shape[axis] - side, 0) + 1, side)
        sums, counts = (np.add.reduceat(array, starts, axis, float) for array in (sums, counts))
    return float((sums / np.maximum(counts, 1))[counts >= counts.max() / 4].min())


def _sample_detail(y: Image, kept: Mask, step: int) -> tuple[Image, Image]:
    """Return the local mean and the squared detail, of unit gain, at a grid of 5 x 5 windows."""
    height, width = (max(side - 4, 0) for side in y.shape[-2:])
    windows = [
        np.s_[..., row : height + row : step, column : width + column : step]
        for row, column in np.ndindex(5, 5)
    ]
    is_valid = np.logical_and.reduce([kept[window] for window in windows])
    levels, details = np.zeros((2, np.count_nonzero(is_valid)))
    for window, tap in zip(windows, np.outer(DIFFERENCE, DIFFERENCE).flat, strict=True):
        values = y[window][is_valid].astype(np.float64)
        levels += abs(tap) * values
        details += tap * values
    return levels / np.abs(DIFFERENCE).sum() ** 2, (details / (DIFFERENCE @ DIFFERENCE)) ** 2


def _estimate_variance(squares: Image) -> float:
    """Return a trimmed mean, which ignores hot pixels and the sharpest detail."""
    count = int(TRIMMED_QUANTILE * len(squares))
    return float(np.partition(squares, count - 1)[:count].mean() / TRIMMED_MEAN)
