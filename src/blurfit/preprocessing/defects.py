"""Detecting pixels that violate the blur model: saturation and sensor defects."""

import numpy as np

from blurfit.arrays import Image, Indices, Mask


def find_saturated_pixels(channel: np.ndarray, missing: Mask, sample: Image) -> Mask:
    """Return the pixels at the maximum, if they far outnumber those at the next lower value."""
    maximum = channel.max(where=~missing, initial=channel.dtype.type(sample.min()))
    at_maximum = (channel == maximum) & ~missing
    below = sample[sample < maximum]
    if not below.size:
        return np.zeros_like(missing)
    expected_count = np.count_nonzero(below == below.max()) * channel.size / sample.size
    count = np.count_nonzero(at_maximum)
    # A maximum that covers half the image is a background, such as paper.
    return np.asarray(
        at_maximum
        if max(3, 2 * expected_count) < count < channel.size / 2
        else np.zeros_like(missing)
    )


def repair_hot_pixels(grey: Image, noise_sd: float) -> Mask:
    """Interpolate isolated outlier pixels and lines in `grey`, in place, and return their mask.

    Each of the four opposite pairs of neighbours predicts a pixel at any gradient. A hot or dead
    pixel is far from all four predictions while they agree; at a star or a line they disagree.
    """
    hot = np.zeros(grey.shape, bool)
    if min(grey.shape) < 3:
        return hot
    threshold = 7 * max(noise_sd, float(np.ptp(grey)) * 1e-3)
    for plane, mask in ((grey, hot), (grey.T, hot.T)):
        lines = _find_bad_columns(plane, 0.7 * threshold)
        neighbours = np.pad(np.arange(plane.shape[1]), 1, "reflect")[np.array([lines, lines + 2])]
        plane[:, lines], mask[:, lines] = plane[:, neighbours].mean(axis=1), True
    padded = np.pad(grey, 1, "reflect")
    curvature = padded[1:-1, :-2] + padded[1:-1, 2:]
    curvature *= -0.5
    curvature += grey
    rows, columns = np.nonzero(np.abs(curvature, out=curvature) > threshold)
    predictions = (
        np.array(
            [
                padded[rows + 1 + i, columns + 1 + j] + padded[rows + 1 - i, columns + 1 - j]
                for i, j in ((0, 1), (1, 0), (1, 1), (1, -1))
            ]
        )
        / 2
    )
    distance = np.abs(predictions - grey[rows, columns]).min(axis=0)
    found = distance > threshold + 4 * np.ptp(predictions, axis=0)
    hot[rows[found], columns[found]] = True
    grey[rows[found], columns[found]] = predictions[:2, found].mean(axis=0)
    return hot


def _find_bad_columns(grey: Image, threshold: float) -> Indices:
    """Return the columns that are outliers in a quarter of their rows, or none if many are."""
    curvature = (
        np.diff(np.pad(grey[:: max(1, len(grey) // 100)], ((0, 0), (2, 2)), "reflect"), 2) / 2
    )
    centre = curvature[:, 1:-1]
    neighbour_residual = np.maximum(
        np.abs(curvature[:, :-2] + centre / 2), np.abs(curvature[:, 2:] + centre / 2)
    )
    found = np.flatnonzero(
        (np.abs(centre) > np.maximum(threshold, 4 * neighbour_residual)).mean(axis=0) > 0.25
    )
    return found if found.size <= 1 + grey.shape[1] // 100 else found[:0]


def is_mosaic(grey: Image, low: float, span: float) -> bool:
    """Return whether the four phases of the 2x2 blocks differ in mean, as in a Bayer mosaic."""
    step = 2 * max(1, int(grey.size**0.5 / 1000))
    phases = [grey[i::step, j::step].clip(low, low + span) - low for i in (0, 1) for j in (0, 1)]
    levels, deviations = zip(
        *((phase.mean(), (phase / span).std()) for phase in phases), strict=True
    )
    return bool(np.ptp(levels) > 0.5 * span * np.mean(deviations))
