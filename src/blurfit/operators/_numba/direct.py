"""Correlation with any kernel, and the data term's gradient, as direct sums."""

import numpy as np

from blurfit.arrays import Image, Indices
from blurfit.operators._numba import bands, compile_inline, compile_kernel
from blurfit.operators._numba.bands import BAND_ROWS, LANES, Band, compute_band

MAX_TERMS = 350  # beyond this the FFT is faster

Part = tuple[Image, Indices]  # weights and offsets
Terms = tuple[Part, Part]  # of a kernel's symmetric part, and of the rest


def build_terms(kernel: Image, stride: int) -> Terms:
    """Return the terms for a source of row length `stride`, without those below float32's ulp."""
    offsets = np.add.outer(stride * np.arange(len(kernel) + BAND_ROWS - 1), range(kernel.shape[1]))

    def build_part(taps: Image) -> Part:
        weights = bands.build_band_weights(taps)
        sizes = np.abs(weights).sum(axis=1)
        order = np.argsort(sizes)
        used = np.sort(order[sizes[order].cumsum() > 2.0**-24 * np.abs(kernel).sum()])
        return weights[used], offsets.ravel()[np.r_[used, ~used[::-1]]]

    symmetric = (kernel + kernel[::-1, ::-1]) / 2
    return build_part(symmetric), build_part(kernel - symmetric)


def count_terms(terms: Terms) -> int:
    return sum(len(weights) for weights, _ in terms)


@compile_inline
def _sum_terms(source: Image, offset: int, terms: Terms) -> Band:
    rows = compute_band(source, offset, *terms[0])
    if not len(terms[1][0]):
        return rows
    skew = compute_band(source, offset, *terms[1])  # whose mirror image has the opposite sign
    return rows[0] + skew[0], rows[1] + skew[1], rows[2] - skew[2], rows[3] - skew[3]


@compile_inline
def _correlate_band(source: Image, top: int, terms: Terms, out: Image) -> None:
    width = out.shape[1]
    for block in range(0, width, LANES):
        left = min(block, width - LANES)  # the last block overlaps the one before
        bands.store_band(out, left, width, _sum_terms(source, top * source.shape[1] + left, terms))


@compile_kernel
def correlate_valid(source: Image, terms: Terms, out: Image) -> None:
    for first in range(0, len(out), BAND_ROWS):
        top = min(first, len(out) - BAND_ROWS)
        _correlate_band(source, top, terms, out[top:])


@compile_kernel
def compute_direct_gradient(
    x: Image,
    out: Image,
    y: Image,
    source_rows: Indices,
    x_radius: int,
    forward: Terms,
    adjoint: Terms,
    padded: Image,
    residual: Image,
    buffer: Image,
) -> None:
    """Write Kᵀ M (K x − y). `residual` has a margin of zeros, twice the kernel's radii.

    It, `y` and `padded` have one stride, and padding for whole bands. `y` is NaN beyond the image.
    """
    (height, width), stride = out.shape, y.shape[1]
    corner = (source_rows.size - height) * stride + 2 * x_radius
    for i in range(source_rows.size):
        row, outside, inside = x[source_rows[i]], padded[i], padded[i][x_radius:]
        for j in range(width):
            inside[j] = row[j]
        for j in range(x_radius):
            outside[x_radius - 1 - j], inside[width + j] = row[j], row[width - 1 - j]
    for top in range(0, height, BAND_ROWS):
        for offset in range(top * stride, top * stride + width, LANES):
            rows = _sum_terms(padded, offset, forward)
            bands.store_residual(residual, corner + offset, stride, rows, y, offset)
        for i in range(top, min(top + BAND_ROWS, height)):
            row = out[i]
            for j in range(width):
                row[j] = 0
    for top in range(0, source_rows.size, BAND_ROWS):
        _correlate_band(residual, top, adjoint, buffer)
        for i in range(top, min(top + BAND_ROWS, source_rows.size)):
            row, outside = out[source_rows[i]], buffer[i - top]
            inside = outside[x_radius:]
            for j in range(width):
                row[j] += inside[j]
            for j in range(x_radius):
                row[j] += outside[x_radius - 1 - j]
                row[width - 1 - j] += inside[width + j]
