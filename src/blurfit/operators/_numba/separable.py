"""The data term's gradient for a kernel that is separable, and symmetric in each axis.

A vertical filter needs only aligned loads, and shares them between a band's rows. So each strip of
rows is transposed, tile by tile, and all four passes are vertical.
"""

import numpy as np

from blurfit.arrays import CACHE_LINE, Image, Indices, Mask
from blurfit.operators._numba import REGISTER_WIDTH, bands, compile_inline, compile_kernel, vectors
from blurfit.operators._numba.bands import BAND_ROWS, LANES, compute_column_band

TILE = LANES

# `build_column_weights`; where each row of the mirrored source starts; whether the rows that a tile
# needs are consecutive, by its top row; and a buffer to copy them to if they are not.
Filter = tuple[Image, Indices, Mask, Image]


@compile_inline
def _get_tile_inputs(source: Image, left: int, plan: Filter, top: int) -> tuple[Image, int, int]:
    """Return an array that holds a tile's inputs, their offset in it, and their stride."""
    _, starts, is_consecutive, copy = plan
    if is_consecutive[top]:
        return source, left + starts[top], source.shape[1]
    for row in range(len(copy)):
        offset = left + starts[np.uintp(top + row)]
        values = vectors.load_vector(source, offset, vectors.zero_vector(TILE))
        vectors.store_vector(copy, row * TILE, values)
    return copy, 0, TILE


@compile_inline
def _filter_tile(
    source: Image, left: int, plan: Filter, top: int, out: Image, target: int, out_stride: int
) -> None:
    inputs, offset, stride = _get_tile_inputs(source, left, plan, top)
    for i in range(0, TILE, BAND_ROWS):
        rows = compute_column_band(inputs, offset + i * stride, plan[0], stride)
        bands.store_band(out, target + i * out_stride, out_stride, rows)


@compile_inline
def _filter_transposed(
    source: Image, left: int, plan: Filter, top: int, tile: Image, out: Image, target: int
) -> None:
    _filter_tile(source, left, plan, top, tile, 0, TILE)
    for i in range(0, TILE, REGISTER_WIDTH):
        for j in range(0, TILE, REGISTER_WIDTH):
            vectors.transpose_block(tile, i * TILE + j, out, target + j * TILE + i, TILE)


@compile_inline
def _write_residual(strip: Image, plan: Filter, y: Image, out: Image, x: Image, hint: int) -> None:
    """Write a strip's residual, and prefetch x: hardware prefetchers miss column-wise reads."""
    for block in range(0, len(strip), TILE):
        top = min(block, len(strip) - TILE)
        inputs, offset, _ = _get_tile_inputs(strip, 0, plan, top)
        for i in range(0, TILE, BAND_ROWS):
            rows = compute_column_band(inputs, offset + i * TILE, plan[0], TILE)
            target = (top + i) * TILE
            bands.store_residual(out, target, TILE, rows, y, target)
            for line in range(0, BAND_ROWS * TILE, CACHE_LINE):
                vectors.prefetch_line(x, hint + target + line)


@compile_kernel
def compute_separable_gradient(
    x: Image,
    out: Image,
    y_strips: Image,
    vertical: Filter,
    horizontal: Filter,
    final_pass: Filter,
    tile: Image,
    strip: Image,
    residual: Image,
    buffer: Image,
    lag: int,
) -> None:
    """Write Kᵀ M (K x − y) in one pass over memory. Such a K is its own adjoint.

    `y_strips` are transposed. Rows stay in `buffer` for `lag` strips, until the last pass has
    all its inputs. There each column of tiles starts just before the previous one, so it overwrites
    only rows that were already consumed. Every loop's last step overlaps the one before.
    """
    (height, width), radius = out.shape, len(vertical[0]) - BAND_ROWS // 2
    for index in range(len(y_strips) + lag):
        top, ready = min(index * TILE, height - TILE), min((index - lag) * TILE, height - TILE)
        if index < len(y_strips):
            for block in range(0, width, TILE):
                left = min(block, width - TILE)
                _filter_transposed(x, left, vertical, top, tile, strip, left * TILE)
            hint = (top + TILE + radius) * x.shape[1]
            _write_residual(strip, horizontal, y_strips[index], residual, x, hint)
        start = (len(buffer) - height) * TILE
        for block in range(0, width, TILE):
            left, start = min(block, width - TILE), start - (lag * TILE + radius) * TILE
            if index < len(y_strips):
                _filter_transposed(residual, 0, horizontal, left, tile, buffer, start + top * TILE)
            if index >= lag:
                _filter_tile(buffer, start, final_pass, ready, out, ready * width + left, width)
