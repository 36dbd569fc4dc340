"""Finding the PSF in a z-stack of beads. Its faint, wide haze is part of it, unlike in 2-D."""

import numpy as np
from scipy import ndimage

from blurfit.arrays import Image

MAX_RADIUS = 96  # voxels, along each axis
MIN_NEIGHBOUR_PEAK = 0.25  # of the brightest bead's
MIN_SHIFT = 0.1  # voxels; a smaller one is not worth an interpolation


def isolate_bead(stack: Image) -> Image:
    """Return the region round the brightest bead, up to halfway to the nearest other one."""
    smooth = ndimage.gaussian_filter(stack, (0, 0.7, 0.7))
    peak = np.array(np.unravel_index(smooth.argmax(), stack.shape))
    projection = smooth.max(axis=0) - np.median(smooth)
    labels, _ = ndimage.label(projection > MIN_NEIGHBOUR_PEAK * projection.max())
    others = np.argwhere((labels > 0) & (labels != labels[*peak[1:]]))
    radius = np.abs(others - peak[1:]).max(axis=1).min(initial=2 * MAX_RADIUS) // 2
    radii = zip(peak, (MAX_RADIUS, radius, radius), strict=True)
    return stack[*(slice(max(centre - r, 0), centre + r + 1) for centre, r in radii)]


def remove_offset(stack: Image) -> tuple[Image, float] | None:
    """Return the PSF without the camera's offset and with less noise, and that offset.

    The offset is the level at the border of the focal plane, where the haze does not reach. None
    if that border is zero, or holds the wings of a noise-free PSF.
    """
    focal = stack[stack.max(axis=(1, 2)).argmax()]
    edges = np.array([np.r_[focal[0], focal[:, 0]], np.r_[focal[-1], focal[:, -1]]])
    level, noise_sd = float(edges.mean()), float(np.diff(edges, 2).std()) / 6**0.5
    is_flat = np.ptp(edges) <= 0.02 * abs(level)
    is_noisy = (
        abs(np.corrcoef(edges[0], edges[1])[0, 1]) < 0.5 if edges.std(axis=1).all() else False
    )
    if (
        not level
        or not (is_flat or is_noisy)
        or stack.max() - level < 10 * noise_sd + 0.1 * abs(level)
    ):
        return None
    smooth = ndimage.gaussian_filter(stack - level, (0, 1.5, 1.5))
    return np.where(smooth > 2 * noise_sd, stack - level, smooth), level


def locate_focus(kernel: Image, *, prefers_middle: bool) -> float:
    """Return the centroid of the core along the first axis.

    Aberration skews a computed PSF's core along Z, so with `prefers_middle` a middle plane that
    lies within the core stays the centre.
    """
    profile = np.maximum(kernel - kernel.max() / 2, 0).sum(axis=(1, 2))
    if prefers_middle and len(kernel) % 2 and profile[len(kernel) // 2]:
        return len(kernel) // 2
    centre = float(np.average(np.arange(len(kernel)), weights=profile))
    return round(centre) if abs(centre - round(centre)) < MIN_SHIFT else centre
