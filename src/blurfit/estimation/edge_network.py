"""A neural estimate of an isotropic PSF's width, from the profiles of the image's edges.

A power spectrum cannot tell a blur from a scene that is poor in detail, but an edge can. Small
patches are cut at the scale of a trial width, and a network says how far off that width is.
`python -m training` makes its weights, `edge_network.npz`.
"""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from blurfit.arrays import Image, Mask

WEIGHTS_FILE = Path(__file__).with_suffix(".npz")
SIDE = 13
SPACING = 0.9  # between a patch's samples, in widths; the blur leaves nothing finer
WIDTHS = (0.9, 4.0)  # the trial widths trained on, in pixels; a wider blur looks like the widest
DISC_RADIUS = 1.8  # per unit of width
DISC_FRACTION = 0.2  # of the examples trained on
PATCH_COUNT = 1536
MIN_UNCERTAIN_LOG_ERROR = -0.5  # of the output, on patches that are far smaller than the blur
POOLS = (2, 2, 1, 0)  # each starts from weights that are this inverse power of a prediction's error


class EdgeEstimate(NamedTuple):
    width: float  # σ, or a disc's radius over DISC_RADIUS
    disc_log_odds: float  # the log odds of a disc against a Gaussian, from an even prior
    log_error: float  # the log of the likely error of the log width, in tenths


def estimate_from_edges(y: Image, kept: Mask, guess: float | None) -> EdgeEstimate | None:
    """Correct a guess at the width, or else find the narrowest that fits.

    None if the image has too few whole patches.
    """
    width = guess or 1
    for _ in range(8):
        patches = extract_edge_patches(y, kept, width, PATCH_COUNT if guess else PATCH_COUNT // 4)
        if patches is None:
            return None
        output = run_network(_load_weights(), patches, np.float32(np.clip(width, *WIDTHS)))[1]
        step = (
            3 if not guess and output[0] > 0 and output[1] > MIN_UNCERTAIN_LOG_ERROR else output[0]
        )
        width *= math.exp(step / 10)
        if abs(step) < 1 or width < WIDTHS[0]:  # large corrections fall short
            break
    disc_log_odds = float(output[2]) - math.log(DISC_FRACTION / (1 - DISC_FRACTION))
    return EdgeEstimate(width, disc_log_odds, float(output[1]))


def extract_edge_patches(y: Image, kept: Mask, width: float, count: int) -> Image | None:
    """Flat patches of zero mean and about unit norm, drawn in proportion to their squared slope."""
    shape = [round(side / (SPACING * width)) for side in y.shape]
    if min(shape) < 2 * SIDE:
        return None
    unit = np.ptp(y) or 1  # a flux in physical units would underflow when squared
    spectrum = fft.dctn(((y - y.mean()) / unit).astype(np.float32), norm="forward")
    small = fft.idctn(spectrum, s=shape, norm="forward")
    centres = np.s_[SIDE // 2 : -(SIDE // 2), SIDE // 2 : -(SIDE // 2)]
    row_slope, column_slope = (slope[centres] for slope in np.gradient(small))
    probability = np.square(row_slope, dtype=np.float64) + np.square(column_slope, dtype=np.float64)
    if not kept.all():
        invalid = np.zeros(shape, bool)
        hidden = zip(np.nonzero(~kept), shape, y.shape, strict=True)
        invalid[tuple(index * new // old for index, new, old in hidden)] = True
        probability[ndimage.maximum_filter(invalid, SIDE)[centres]] = 0
    if np.count_nonzero(probability) < SIDE**2:
        return None
    cumulative = probability.cumsum()
    drawn = cumulative.searchsorted((np.arange(count) + 0.5) / count * cumulative[-1])
    at = np.unravel_index(drawn, probability.shape)
    patches = sliding_window_view(small, (SIDE, SIDE))[at]

    # Turning every slope into one octant leaves an eighth as much to learn.
    row_slope, column_slope = row_slope[at][:, None, None], column_slope[at][:, None, None]
    patches = np.where(row_slope < 0, patches[:, ::-1], patches)
    patches = np.where(column_slope < 0, patches[:, :, ::-1], patches)
    patches = np.where(abs(row_slope) > abs(column_slope), patches.mT, patches).reshape(count, -1)
    patches -= patches.mean(axis=1, keepdims=True)
    return np.asarray(patches / np.exp(np.log(np.linalg.norm(patches, axis=1)).mean()))


def run_network(weights: Mapping[str, Any], patches: Any, width: Any) -> tuple[Any, Any]:
    """Return each patch's prediction and the pooled output, in NumPy or in JAX.

    Both start with the correction to the log width, in tenths, and the log of its likely error.
    The output's third entry is the log odds of a disc.
    """
    xp = patches.__array_namespace__()

    def apply_layer(name: str, x: Any) -> Any:
        return x @ weights[name][:-1] + weights[name][-1]

    def apply_swish(x: Any) -> Any:
        return x * (1 + xp.tanh(x / 2)) / 2

    # The scene's own softness, and the grain of the noise, matter more to a narrow blur.
    scale = xp.stack([xp.log(width) - 0.7, 0.7 / width**2])
    contrast = xp.linalg.norm(patches, axis=1, keepdims=True)
    shapes = xp.concat([patches / contrast, xp.log(contrast)], axis=1)
    hidden = apply_swish(shapes @ weights["patch"] + apply_layer("scale", scale))
    predictions = apply_layer(
        "vote", apply_swish(apply_layer("third", apply_swish(apply_layer("second", hidden))))
    )

    def pool_patches(name: str, features: Any) -> Any:
        logits, shared = xp.split(apply_layer(name, features), [len(POOLS)], axis=1)
        logits = logits - predictions[:, 1:2] * xp.asarray(POOLS, dtype=predictions.dtype)
        attention = xp.exp(logits - logits.max(axis=0))
        return (
            (attention / attention.sum(axis=0)).T @ xp.concat([predictions[:, :2], shared], axis=1)
        ).ravel()

    # A soft edge may be out of focus, which only the image's other edges can show.
    features = apply_swish(apply_layer("alone", predictions))
    features += apply_swish(
        apply_layer("compared", features) + apply_layer("context", pool_patches("survey", features))
    )
    pooled = pool_patches("choice", features)
    hidden = apply_swish(apply_layer("pooled", xp.concat([pooled, features.mean(axis=0)])))
    return predictions, apply_layer("verdict", hidden) + pooled[0] * (xp.arange(3) == 0)


@cache
def _load_weights() -> dict[str, Image]:
    with np.load(WEIGHTS_FILE) as stored:
        return dict(stored)
