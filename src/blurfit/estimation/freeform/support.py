"""The window that holds the kernel. It follows the trajectory, so no size has to be given."""

import numpy as np
from scipy import ndimage

from blurfit.arrays import Image

MIN_FRACTION = 0.06  # of the largest tap, for a tap; of the total, for a connected component
MARGIN_DIVISOR = 10


def prune_kernel(kernel: Image) -> Image:
    """Return the kernel's bounding box, without faint components that are apart from the rest."""
    neighbours = ndimage.generate_binary_structure(2, 2)
    support = ndimage.binary_dilation(kernel > MIN_FRACTION * kernel.max(), neighbours)
    labels, _ = ndimage.label(support)
    masses = np.bincount(labels.ravel(), (kernel * support).ravel())
    pruned = kernel * (masses >= min(MIN_FRACTION, masses.max()))[labels]
    (box,) = ndimage.find_objects((pruned > 0).astype(np.int8))
    return np.asarray(pruned[box] / pruned.sum())


def upsample_kernel(kernel: Image, factor: float) -> Image:
    """Return the kernel on a grid that is finer by `factor`, by cubic interpolation."""
    shape = np.ceil(np.add(kernel.shape, 1) * factor).astype(int) | 1
    offset = (np.subtract(kernel.shape, 1) - (shape - 1) / factor) / 2
    finer = ndimage.affine_transform(kernel, [1 / factor] * 2, offset, shape, mode="grid-constant")
    return np.asarray(np.maximum(finer, 0) / np.maximum(finer, 0).sum())


def add_margin(kernel: Image, max_size: int) -> Image:
    """Return the kernel with zeros around it into which it can grow, up to `max_size` a side."""
    margin = 2 + max(kernel.shape) // MARGIN_DIVISOR
    padded = np.pad(kernel, margin)
    excess = np.maximum(np.subtract(padded.shape, max_size) + 1, 0) // 2
    window = padded[excess[0] : len(padded) - excess[0], excess[1] : padded.shape[1] - excess[1]]
    return np.asarray(window / window.sum() if window.any() else np.ones((1, 1)), np.float32)


def centre_kernel(kernel: Image) -> Image:
    """Return the kernel padded with zeros, so that its centroid is within the middle pixel."""
    widths = []
    for axis, size in enumerate(kernel.shape):
        centre = round(float(kernel.sum(axis=1 - axis) @ np.arange(size)))
        radius = max(centre, size - 1 - centre)
        widths.append((radius - centre, radius - (size - 1 - centre)))
    return np.pad(kernel / kernel.sum(dtype=np.float64), widths)
