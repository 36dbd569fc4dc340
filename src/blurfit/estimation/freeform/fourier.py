"""Real FFTs on a periodic grid, to and from small windows that are centred on its origin."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from blurfit.arrays import Image, Indices

HalfSpectrum = NDArray[np.complex64]  # in the layout of `rfft2`
Shape = Sequence[int]


def transform_window(window: Image, shape: Shape) -> HalfSpectrum:
    """Return the spectrum of a grid that is zero outside `window`. Zero rows are skipped."""
    row_indices, column_indices = map(_list_offsets, window.shape)
    rows = np.zeros((len(window), shape[1]), np.float32)
    rows[:, column_indices] = window
    spectrum = np.zeros((shape[0], shape[1] // 2 + 1), np.complex64)
    spectrum[row_indices] = fft.rfft(rows)
    return np.asarray(fft.fft(spectrum, axis=0, overwrite_x=True))


def invert_to_window(spectrum: HalfSpectrum | Image, shape: Shape, window_shape: Shape) -> Image:
    """Return a window of the inverse transform. Rows outside it are skipped."""
    row_indices, column_indices = map(_list_offsets, window_shape)
    rows = fft.ifft(spectrum, axis=0)[row_indices]
    return np.asarray(fft.irfft(rows, shape[1])[:, column_indices])


def compute_gradient_power(shape: Shape) -> Image:
    """Return |D|², the spectrum of DᵀD for forward differences D along both axes."""
    frequencies = fft.fftfreq(shape[0]), fft.rfftfreq(shape[1])
    rows, columns = ((2 * np.sin(np.pi * axis, dtype=np.float32)) ** 2 for axis in frequencies)
    return np.asarray(np.add.outer(rows, columns))


def _list_offsets(size: int) -> Indices:
    return np.arange(size) - size // 2
