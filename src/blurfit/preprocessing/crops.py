"""Selecting the region of a large image to estimate from."""

import numpy as np

from blurfit.arrays import Image, Mask


def find_detailed_crop(grey: Image, kept: Mask, size: int) -> tuple[slice, slice]:
    """Return the square of side at most `size` with the largest summed gradient magnitude."""
    if max(grey.shape) <= size or min(grey.shape) < 8:
        return slice(0, size), slice(0, size)
    usable = kept[::4, ::4]
    coarse = np.nan_to_num(grey[::4, ::4].astype(np.float32), posinf=0, neginf=0)
    detail = np.hypot(*np.gradient(coarse)) * usable
    for axis in (0, 1):
        totals = np.cumsum(detail, axis=axis, dtype=np.float64)
        window = min(size // 4, detail.shape[axis]) - 1
        count = detail.shape[axis] - window
        detail = totals.take(np.arange(count) + window, axis) - totals.take(np.arange(count), axis)
    top, left = np.minimum(
        4 * np.array(np.unravel_index(detail.argmax(), detail.shape)),
        np.maximum(np.subtract(grey.shape, size), 0),
    )
    return slice(int(top), int(top) + size), slice(int(left), int(left) + size)
