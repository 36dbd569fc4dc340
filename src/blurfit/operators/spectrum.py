"""An image's power in the cosine basis, which diagonalises blurs with mirrored borders."""

from functools import cached_property

import numpy as np
from scipy import fft

from blurfit.arrays import Image, Indices
from blurfit.operators.convolution import Blur

CELLS = 48  # per axis


def get_dct_frequencies(size: int) -> Image:
    return np.pi * np.arange(size) / size


def estimate_noise_sd(y: Image) -> float:
    """Return the sd of white noise, from the highest frequencies, which a blur removes."""
    return _estimate_sd_from_power(fft.dctn(y, norm="ortho") ** 2)


def _estimate_sd_from_power(power: Image) -> float:
    corner = power[len(power) * 2 // 3 :, power.shape[1] * 2 // 3 :]
    return float(np.sqrt(np.median(corner) / 0.454936))  # the median of a squared normal


class Spectrum:
    """Mean power on a grid of cells, finest at low frequencies.

    Up to CELLS pixels a side, each cell is one frequency and nothing is approximated.
    """

    def __init__(self, y: Image) -> None:
        self._y = y
        power = fft.dctn(np.asarray(y, np.float64), norm="ortho") ** 2
        self.noise_sd = _estimate_sd_from_power(power)
        self._starts = [_compute_cell_starts(size) for size in y.shape]
        counts = [np.diff([*starts, n]) for starts, n in zip(self._starts, y.shape, strict=True)]
        self._centres = [
            np.pi * (starts + (count - 1) / 2) / size
            for starts, count, size in zip(self._starts, counts, y.shape, strict=True)
        ]
        self.weights = np.outer(*counts) / y.size
        self.power = self._sum_cells(power) / np.outer(*counts)
        self.frequency = np.hypot.outer(*self._centres)

    def compute_power_response(self, blur: Blur) -> tuple[Image, Image]:
        """Return |H|² and the image's power, on an extra first axis to be averaged over."""
        rows, columns = self._centres
        if blur.is_symmetric:
            return blur.compute_frequency_response(rows, columns).real[None] ** 2, self.power[None]
        both = [
            np.abs(blur.compute_frequency_response(sign * rows, columns)) ** 2 for sign in (1, -1)
        ]
        return np.array(both), self._power_by_diagonal

    @cached_property
    def _power_by_diagonal(self) -> Image:
        """The DCT mixes the two diagonal directions; a tapered FFT splits its power."""
        height, width = self._y.shape
        taper = np.outer(np.hanning(height), np.hanning(width))
        power = np.abs(fft.rfft2((self._y - self._y.mean()) * taper, (2 * height, 2 * width))) ** 2
        halves = [power[sign * np.arange(height), :width] for sign in (1, -1)]
        cells = np.array([self._sum_cells(half) for half in halves]) + np.finfo(float).tiny
        return np.asarray(self.power * cells / cells.mean(axis=0))

    def _sum_cells(self, values: Image) -> Image:
        return np.add.reduceat(np.add.reduceat(values, self._starts[1], axis=1), self._starts[0])


def _compute_cell_starts(size: int) -> Indices:
    steps = np.arange(min(size, CELLS))
    return np.asarray(steps + (size - steps.size) * (steps / CELLS) ** 2, np.int64)
