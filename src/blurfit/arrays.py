"""The array types that the package passes around."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Image = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]

CACHE_LINE = 16  # in float32 values
BLOCK_SIZE = 2**18  # elements


def iter_blocks(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    """Yield indices that cover an array in blocks of about `BLOCK_SIZE`, to bound temporaries.

    The last axis is never split, and a block keeps every axis.
    """
    inner_size = math.prod(shape[1:])
    step = max(1, BLOCK_SIZE // inner_size)
    is_nested = inner_size > BLOCK_SIZE and len(shape) > 2
    for start in range(0, shape[0], step):
        for inner in iter_blocks(shape[1:]) if is_nested else [()]:
            yield slice(start, start + step), *inner


def allocate_aligned_array(shape: tuple[int, ...], values: ArrayLike = 0.0) -> Image:
    """Return a float32 array that starts on a cache line, so vector loads do not straddle two."""
    element_count = math.prod(shape)
    storage = np.empty(element_count + CACHE_LINE, np.float32)
    start = -(storage.ctypes.data // storage.itemsize) % CACHE_LINE
    array = storage[start : start + element_count].reshape(shape)
    array[...] = values
    return array


def allocate_padded_array(height: int, width: int) -> Image:
    """Return zeros with at least one cache line of padding in each row.

    Each row is an odd number of cache lines, so that a column does not map to a single cache set.
    """
    return allocate_aligned_array((height, (-(-width // CACHE_LINE) + 1 | 1) * CACHE_LINE))
