"""Estimating a stack. Planes share an estimate only if their blur and noise look the same."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from blurfit.arrays import Image
from blurfit.estimation.estimate import Estimate
from blurfit.preprocessing.stack import Stack

LAG_COUNT = 4  # 1, 2, 4 and 8 px
MAX_LOG_DIFFERENCE = 0.03  # between two structure functions; 5% of a width is about as much
MAX_SAMPLE_SIDE = 500


class PlaneGroup(NamedTuple):
    planes: list[int]  # the estimate is the first one's
    estimate: Estimate


def estimate_planes(
    stack: Stack, reference: int, estimate_plane: Callable[[int, Estimate | None], Estimate]
) -> list[PlaneGroup]:
    """Return the groups, that of `reference` first.

    `estimate_plane(index, given)` estimates one plane, with the PSF of `given` if there is one. A
    plane that is too faint to show its blur gets the PSF of the reference, and its own λ.
    """
    groups = [PlaneGroup([reference], estimate_plane(reference, None))]
    if len(stack.planes) == 1:
        return groups
    signatures = [_compute_structure_function(stack.planes[reference])]
    for index in (i for i in range(len(stack.planes)) if i != reference):
        signature = _compute_structure_function(stack.planes[index])
        distances = np.ptp(signatures - signature, axis=1) / 2  # a change of gain shifts them all
        if distances.min() < MAX_LOG_DIFFERENCE:
            groups[int(distances.argmin())].planes.append(index)
            continue
        estimate, first = estimate_plane(index, None), groups[0].estimate
        # Noise flattens the structure function, and blur steepens it.
        is_noisier = np.ptp(signature) < np.ptp(signatures[0]) / 2
        is_refused = estimate.status in ("low_signal_to_noise", "unidentifiable")
        if is_refused and is_noisier and first.status == "restored":
            estimate = estimate_plane(index, first)
        groups.append(PlaneGroup([index], estimate))
        signatures.append(signature)
    return groups


def _compute_structure_function(plane: np.ndarray) -> Image:
    """Return the log RMS differences at several lags in four directions, with NaN as 0."""
    lags, step = [2**n for n in range(LAG_COUNT)], 1 + min(plane.shape[:2]) // MAX_SAMPLE_SIDE
    rows, columns = (np.arange(lags[-1], side - lags[-1], step) for side in plane.shape[:2])

    def sample_pixels(down: int, across: int) -> Image:
        return np.asarray(plane[np.ix_(rows + down, columns + across)].mean(axis=-1, dtype=float))

    with np.errstate(invalid="ignore"):
        centre = sample_pixels(0, 0)
        differences = (
            np.nan_to_num(sample_pixels(lag * down, lag * across) - centre, posinf=0, neginf=0)
            for lag in lags
            for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
        )
        return np.log([np.linalg.norm(difference) + 1e-300 for difference in differences])
