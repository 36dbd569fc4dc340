"""The sum behind every convolution: four rows of output at once, from a list of terms.

Under a kernel that is symmetric about its centre, a band's last two rows mirror its first two. So
the sums and differences of mirrored outputs need only the sums and differences of mirrored inputs,
which halves the multiplications. A term is one such pair of inputs.
"""

from typing import Any

import numpy as np

from blurfit.arrays import Image, Indices
from blurfit.operators._numba import REGISTER_WIDTH, compile_inline
from blurfit.operators._numba.vectors import load_vector, mask_missing, store_vector, zero_vector

BAND_ROWS = 4  # rows
LANES = {8: 16, 16: 64}[REGISTER_WIDTH]  # columns, so that running sums fill half of the registers

Band = tuple[Any, Any, Any, Any]  # of vectors


def build_band_weights(kernel: Image) -> Image:
    """Return four weights per input of a band, up to the middle one, for an odd kernel height."""
    outer, inner = np.zeros((2, len(kernel) + BAND_ROWS - 1, *kernel.shape[1:]))
    outer[:-3] = inner[1:-2] = kernel / 2
    outer, inner = outer.ravel(), inner.ravel()
    columns = outer + outer[::-1], inner + inner[::-1], outer - outer[::-1], inner - inner[::-1]
    return np.column_stack(columns)[: outer.size // 2].astype(np.float32)


def build_column_weights(taps: Image) -> Image:
    """Return the band weights of three or more symmetric taps.

    The outer two terms reach too few rows to gain from pairing, so the plain taps replace them.
    """
    weights = build_band_weights(taps)
    weights[0, :2] = taps[:2]
    return weights


@compile_inline
def compute_band(source: Image, offset: int, weights: Image, offsets: Indices) -> Band:
    """Return four output rows. Term k reads the flat source at `offsets[k]` and its mirror."""
    sums = zero_vector(LANES), zero_vector(LANES), zero_vector(LANES), zero_vector(LANES)
    for k in range(len(weights)):
        mirror = np.uintp(2 * len(weights) - 1 - k)
        sums = _add_term(sums, source, offset + offsets[k], offset + offsets[mirror], weights, k)
    return _unpack_rows(sums)


@compile_inline
def compute_column_band(source: Image, offset: int, weights: Image, stride: int) -> Band:
    """Return `compute_band` for `build_column_weights`, with a stride instead of offsets."""
    template, last = zero_vector(LANES), offset + (2 * len(weights) - 1) * stride
    sums = template, template, template, template
    sums = _add_term(sums, source, offset + 2 * stride, last - 2 * stride, weights, 2)
    k, upper, lower = 3, offset + 3 * stride, last - 3 * stride
    while upper < lower:  # LLVM unrolls a counted loop, which is slower here
        sums = _add_term(sums, source, upper, lower, weights, k)
        k, upper, lower = k + 1, upper + stride, lower - stride
    rows, outer, inner = _unpack_rows(sums), weights[0, 0], weights[0, 1]
    above = load_vector(source, offset + stride, template)
    below = load_vector(source, last - stride, template)
    return (
        rows[0] + outer * load_vector(source, offset, template) + inner * above,
        rows[1] + outer * above,
        rows[2] + outer * below,
        rows[3] + outer * load_vector(source, last, template) + inner * below,
    )


@compile_inline
def _add_term(sums: Band, source: Image, first: int, second: int, weights: Image, k: int) -> Band:
    upper, lower = load_vector(source, first, sums[0]), load_vector(source, second, sums[0])
    even, odd, term_weights = upper + lower, upper - lower, weights[np.uintp(k)]
    return (
        sums[0] + term_weights[0] * even,
        sums[1] + term_weights[1] * even,
        sums[2] + term_weights[2] * odd,
        sums[3] + term_weights[3] * odd,
    )


@compile_inline
def _unpack_rows(sums: Band) -> Band:
    outer_even, inner_even, outer_odd, inner_odd = sums
    return (
        outer_even + outer_odd,
        inner_even + inner_odd,
        inner_even - inner_odd,
        outer_even - outer_odd,
    )


@compile_inline
def store_band(out: Image, target: int, stride: int, rows: Band) -> None:
    for row in range(BAND_ROWS):
        store_vector(out, target + row * stride, rows[row])


@compile_inline
def store_residual(out: Image, target: int, stride: int, rows: Band, y: Image, offset: int) -> None:
    """Store the band minus y, and zero where y is NaN. The two arrays have the same stride."""
    for row in range(BAND_ROWS):
        observed = load_vector(y, offset + row * stride, rows[0])
        store_vector(out, target + row * stride, mask_missing(rows[row] - observed, observed))
