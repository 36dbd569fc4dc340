"""Half-sample symmetric borders: which pixels they repeat, and the adjoint of that."""

import numpy as np

from blurfit.arrays import Image, Indices


def get_mirrored_indices(size: int, radius: int) -> Indices:
    return np.pad(np.arange(size), radius, "symmetric")


def fold_padding(padded: Image, radii: Indices | tuple[int, ...]) -> Image:
    for radius in radii:
        padded = np.moveaxis(_fold_rows(padded, radius), 0, -1)
    return padded


def _fold_rows(padded: Image, radius: int) -> Image:
    """Return the adjoint of mirroring `radius` rows on to each end, computed in place."""
    size = len(padded) - 2 * radius
    inner = padded[radius : radius + size]
    if radius <= size:
        inner[:radius] += padded[:radius][::-1]
        inner[size - radius :] += padded[radius + size :][::-1]
    else:
        outer = np.r_[:radius, radius + size : len(padded)]
        np.add.at(inner, get_mirrored_indices(size, radius)[outer], padded[outer])
    return inner
