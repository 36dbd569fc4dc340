"""The gradient of the data term, Kᵀ M (K x − y), by the fastest algorithm for the kernel."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import fft

from blurfit.arrays import Image, Indices, Mask, allocate_aligned_array, allocate_padded_array
from blurfit.operators._numba import direct
from blurfit.operators._numba.bands import BAND_ROWS, LANES, build_column_weights
from blurfit.operators._numba.separable import TILE, Filter, compute_separable_gradient
from blurfit.operators.mirroring import fold_padding, get_mirrored_indices


def build_data_gradient(
    kernel: Image, factors: tuple[Image, Image] | None, y: Image, kept: Mask, stride: int
) -> Callable[[Image], Image]:
    """Return the gradient function. `factors` are a separable, symmetric kernel's two axes."""
    # NaN marks a hidden pixel, so that the mask is not one more array to read.
    y = np.where(kept, y, np.nan).astype(np.float32, copy=False)
    out = allocate_aligned_array(y.shape)
    write: Callable[..., None]
    is_large_enough = min(y.shape) >= max(LANES, max(kernel.shape) // 2)
    if is_large_enough and factors:
        write, plan = compute_separable_gradient, _plan_separable_gradient(*factors, y, stride)
    elif is_large_enough and direct.count_terms(direct.build_terms(kernel, 0)) <= direct.MAX_TERMS:
        write, plan = direct.compute_direct_gradient, _plan_direct_gradient(kernel, y)
    else:
        write, plan = _compute_fourier_gradient, _plan_fourier_gradient(kernel, y)

    def compute_gradient(x: Image) -> Image:
        write(np.ascontiguousarray(x, np.float32).reshape(len(out), stride), out, *plan)
        return out

    return compute_gradient


def filter_periodic_image(image: Image, transfer: np.ndarray) -> Image:
    """Return a periodic image with its half-spectrum multiplied by `transfer`."""
    spectrum = fft.rfft2(image)
    spectrum *= transfer
    spectrum = fft.ifft(spectrum, axis=0, overwrite_x=True)  # irfft2 would copy it
    return np.asarray(fft.irfft(spectrum, image.shape[1]))


def _plan_fourier_gradient(kernel: Image, y: Image) -> tuple[Any, ...]:
    """Return the arguments of `_compute_fourier_gradient` after x and `out`."""
    margins = np.subtract(kernel.shape, 1)
    shape = [fft.next_fast_len(size, real=True) for size in y.shape + margins]
    known = np.zeros(shape, np.float32)
    known[: y.shape[0], : y.shape[1]] = ~np.isnan(y)
    backward = fft.rfft2(kernel[::-1, ::-1].astype(np.float32), shape)
    return backward.conj(), backward, known, np.nan_to_num(y), margins // 2


def _compute_fourier_gradient(
    x: Image,
    out: Image,
    forward: np.ndarray,
    backward: np.ndarray,
    known: Image,
    y: Image,
    radii: Indices,
) -> None:
    """Write Kᵀ M (K x − y). Both transforms share one frame, which `known` clears of wraparound."""
    after = np.subtract(known.shape, y.shape) - radii
    residual = filter_periodic_image(
        np.pad(x[:, : y.shape[1]], np.c_[radii, after], "symmetric"), forward
    )
    residual[: y.shape[0], : y.shape[1]] -= y
    residual *= known
    height, width = y.shape + 2 * radii
    out[...] = fold_padding(filter_periodic_image(residual, backward)[:height, :width], radii)


def _plan_direct_gradient(kernel: Image, y: Image) -> tuple[Any, ...]:
    """Return the arguments of `compute_direct_gradient` after x and `out`."""
    (height, width), (y_radius, x_radius) = y.shape, (size // 2 for size in kernel.shape)
    residual = allocate_padded_array(
        height + 4 * y_radius + BAND_ROWS, width + 4 * x_radius + LANES
    )
    stride = residual.shape[1]
    padded_y = allocate_aligned_array((height + BAND_ROWS, stride), np.nan)
    padded_y[:height, :width] = y
    return (
        padded_y,
        get_mirrored_indices(height, y_radius),
        x_radius,
        direct.build_terms(kernel[::-1, ::-1], stride),
        direct.build_terms(kernel, stride),
        allocate_aligned_array((height + 2 * y_radius + BAND_ROWS, stride)),
        residual,
        allocate_aligned_array((BAND_ROWS, math.ceil((width + 2 * x_radius) / LANES) * LANES)),
    )


def _plan_separable_gradient(column: Image, row: Image, y: Image, stride: int) -> tuple[Any, ...]:
    """Return the arguments of `compute_separable_gradient` after x and `out`."""
    height, width = y.shape
    column, row = (np.pad(taps, int(taps.size == 1)) for taps in (column, row))
    tops = np.minimum(np.arange(0, height, TILE), height - TILE)
    weights, radius = build_column_weights(column), column.size // 2
    source_rows, lag = get_mirrored_indices(height, radius), max(1, math.ceil(radius / TILE))
    return (
        allocate_aligned_array((tops.size, width, TILE), y[tops[:, None] + np.arange(TILE)].mT),
        _plan_filter(weights, source_rows, stride),
        _plan_filter(build_column_weights(row), get_mirrored_indices(width, row.size // 2), TILE),
        _plan_filter(weights, source_rows, TILE),
        allocate_aligned_array((TILE, TILE)),
        allocate_aligned_array((width, TILE)),
        allocate_aligned_array((width, TILE)),
        allocate_aligned_array((height + math.ceil(width / TILE) * (lag * TILE + radius), TILE)),
        lag,
    )


def _plan_filter(weights: Image, rows: Indices, stride: int) -> Filter:
    inputs = TILE - BAND_ROWS + 2 * len(weights)  # the rows that a tile needs
    breaks = np.cumsum(np.r_[0, rows[1:] != rows[:-1] + 1])
    is_consecutive = breaks[inputs - 1 :] == breaks[: 1 - inputs]
    return weights, rows * stride, is_consecutive, allocate_aligned_array((inputs, TILE))
