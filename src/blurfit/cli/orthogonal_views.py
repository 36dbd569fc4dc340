"""The sections and maximum projections of a volume, whose axes are ZYXS.

A volume may be a masked array. No function here copies it whole.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from blurfit.cli.display import DisplayMapping, build_display_mapping
from blurfit.preprocessing.frame import MIN_FILL_MAGNITUDE


class Views(NamedTuple):
    """Three images, oriented so that `yz` goes to the right of `xy`, and `xz` below it."""

    xy: np.ndarray  # (Y, X, S)
    yz: np.ndarray  # (Y, Z, S)
    xz: np.ndarray  # (Z, X, S)


def fill_missing(values: np.ndarray) -> np.ndarray:
    """Return a floating-point copy, with NaN for masked, infinite and fill values."""
    filled = np.ma.getdata(values).astype(np.result_type(values.dtype, np.float32))
    filled[~(np.abs(filled) < MIN_FILL_MAGNITUDE) | np.ma.getmask(values)] = np.nan
    return filled


def compute_projections(volume: np.ndarray) -> Views:
    """Return the maximum along each axis, over the voxels that are not missing."""
    xy, columns, rows = fill_missing(volume[0]), [], []
    for plane in map(fill_missing, volume):
        np.fmax(xy, plane, out=xy)
        columns.append(np.fmax.reduce(plane, axis=1))
        rows.append(np.fmax.reduce(plane, axis=0))
    return Views(xy, np.stack(columns, axis=1), np.stack(rows))


def extract_sections(volume: np.ndarray, point: tuple[int, ...]) -> Views:
    """Return the three planes that contain the voxel at `point`."""
    z, y, x = point
    return Views(*map(fill_missing, (volume[z], volume[:, :, x].swapaxes(0, 1), volume[:, y])))


def find_bright_point(volume: np.ndarray) -> tuple[int, ...]:
    """Return the index of the brightest 3 x 3 x 3 block, an eighth or more from each face."""
    margins = [size // 8 for size in volume.shape[:3]]
    interior = tuple(slice(m, size - m) for m, size in zip(margins, volume.shape, strict=False))
    grey = fill_missing(volume[interior]).mean(axis=-1)
    is_missing = np.isnan(grey)
    grey[is_missing] = 0 if is_missing.all() else np.nanmin(grey)
    index = np.unravel_index(ndimage.uniform_filter(grey, 3).argmax(), grey.shape)
    return tuple(int(i) + margin for i, margin in zip(index, margins, strict=True))


def build_view_mappings(before: Views, after: Views) -> tuple[DisplayMapping, DisplayMapping]:
    """Return a mapping for each, with one curve.

    They do not share a range, because deconvolution in 3-D raises the peaks severalfold.
    """
    first, second = (
        build_display_mapping(np.concatenate([view.ravel() for view in views])[:, None])
        for views in (before, after)
    )
    return first, second._replace(gain=first.gain)
