"""Detecting regions of one constant value that stands for missing data."""

import numpy as np
from scipy import ndimage

from blurfit.arrays import Mask

MIN_TRANSITIONS = 16  # from fill to scene, among the sampled rows and columns
MIN_HOLE_SIDE = 9  # the gaps in a caption are smaller
SAMPLED_LINES = 128  # along each axis


def find_fill(channels: list[np.ndarray]) -> Mask | bool:
    """Return the constant regions that a letterbox, a rotation or a mosaic leaves.

    The border's most common value is a candidate where it touches the border. Zero and a negative
    minimum, the usual fill values, are candidates anywhere.
    """
    first = channels[0]
    if min(first.shape) < 8:
        return False
    values, counts = np.unique(_get_border(first), return_counts=True, equal_nan=False)
    usual = {0, min(np.fmin.reduce(first[::3, ::3], axis=None).item(), 0)}
    fill: Mask | bool = False
    for value in usual | {values[counts.argmax()].item()}:
        margin = _measure_transition(first, value) if np.isfinite(value) else None
        if margin is None or (margin and value not in usual):
            continue
        is_constant = np.logical_and.reduce([channel == value for channel in channels])
        labels, count = ndimage.label(ndimage.minimum_filter(is_constant, 3))
        is_fill = np.isin(np.arange(count + 1), _get_border(labels))
        if value in usual and not margin:
            is_fill[labels[ndimage.minimum_filter(is_constant, MIN_HOLE_SIDE)]] = True
        is_fill[0] = False
        region = ndimage.maximum_filter(is_fill[labels], 3)
        fill = fill | ndimage.maximum_filter(region, 2 * margin + 1)
    return fill


def _get_border(plane: np.ndarray) -> np.ndarray:
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])


def _measure_transition(plane: np.ndarray, value: float) -> int | None:
    """Return how many interpolated pixels lie between runs of `value` and the scene.

    None if `value` belongs to the scene. A real or clipped background fades into its neighbours,
    as any blurred edge does, whereas fill ends in a step or in the middle of the noise.
    """
    sampled = [lines[:: max(1, len(lines) // SAMPLED_LINES)] for lines in (plane, plane.T)]
    found = []
    for lines in (*sampled, *(lines[:, ::-1] for lines in sampled)):
        equal = lines == value
        row, column = np.nonzero(equal[:, :-8] & equal[:, 1:-7] & equal[:, 2:-6] & ~equal[:, 3:-5])
        found.append(lines[row[:, None], column[:, None] + np.arange(3, 9)])
    profiles = np.concatenate(found).astype(np.float64) - value
    profiles = profiles[(np.isfinite(profiles) & (profiles != 0)).all(axis=1)]
    scene = np.concatenate([lines[::4, ::3].ravel() for lines in sampled]).astype(np.float64)
    scene = scene[np.isfinite(scene) & (scene != value)] - value
    if min(len(profiles), len(scene)) < MIN_TRANSITIONS:
        return None
    levels = np.unique(np.concatenate([scene, profiles.ravel(), [0]]))
    min_step = 3 * np.diff(levels).min()  # above quantisation
    distances = np.median(np.abs(profiles), axis=0)
    roughness = np.median(np.abs(profiles[:, -1] - profiles[:, -2]))
    is_within_range = 0.02 < np.mean(scene > 0) < 0.98  # so clipping cannot explain it
    if is_within_range and distances[0] > max(0.7 * distances[2], min_step):
        return 0
    contrast = np.median(np.abs(scene))
    min_step = max(min_step, 3 * roughness + 0.05 * contrast)
    is_step = np.mean(np.abs(profiles[:, :4]) > 0.85 * np.abs(profiles[:, 2:]), axis=0) > 0.5
    is_step &= distances[:4] > min_step
    # A wider rim could be a blurred edge, unless it undershoots as cubic interpolation does.
    is_step[2:] &= np.mean(profiles[:, 0] * profiles[:, -1] < 0) > 0.5
    return int(is_step.argmax()) if is_step.any() else None
