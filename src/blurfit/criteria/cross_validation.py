"""Pixel-wise hold-out cross-validation: Tierney's Algorithm 1."""

from typing import Literal

import numpy as np
from scipy import ndimage, special

from blurfit.arrays import Image, Mask
from blurfit.criteria.score import Score, Scorer
from blurfit.operators.convolution import Blur
from blurfit.operators.inpainting import INPAINTERS
from blurfit.quantities import Count, Fraction, Whole
from blurfit.solvers.fit import Solver, run_solver
from blurfit.solvers.traits import get_traits


def holdout(
    y: Image,
    kept: Mask,
    solver: Solver,
    *,
    holdout_fraction: Fraction = 0.2,
    masks: Count = 1,
    guard: Whole = 0,
    fill: Literal["biharmonic", "nearest", "zeros"] = "biharmonic",
    seed: int | np.random.Generator = 0,
) -> Scorer:
    """Score the mean squared error of the re-blurred fit on pixels hidden from the solver.

    For a solver of photon counts, such as `solvers.poisson`, the error is the Poisson deviance.

    Parameters
    ----------
    y : ndarray
        The observed image.
    kept : ndarray of bool
        True at the pixels that are data.
    solver : callable
        ``(y, kept, blur, **weights) -> image or Fit``.
    holdout_fraction : float
        The fraction of pixels hidden, guard rings included.
    masks : int
        The number of random masks, which all candidates share.
    guard : int
        The width of a ring hidden around each scored pixel, so that noise that is correlated
        between neighbours cannot be predicted.
    fill : {"biharmonic", "nearest", "zeros"}
        How the hidden pixels are initialised.
    seed : int or numpy.random.Generator
        The source of the masks.

    Returns
    -------
    callable
        ``score(blur, **weights) -> list[Score]``; lower is better.

    References
    ----------
    .. [1] S. Tierney, "Single Image Blind Parameter Recovery", Algorithm 1.

    Examples
    --------
    >>> from blurfit import Blur, psf, solvers
    >>> rng, blur = np.random.default_rng(0), Blur(psf.gaussian(1.5))
    >>> y = blur(np.kron(rng.random((8, 8)), np.ones((8, 8)))) + rng.normal(0, 0.01, (64, 64))
    >>> score = holdout(y, np.ones(y.shape, bool), solvers.wiener)
    >>> score(blur, lam=0.01)[0].value < score(Blur(psf.gaussian(4.0)), lam=0.01)[0].value
    True
    """
    if not 0 < holdout_fraction < 1:
        raise ValueError(f"holdout_fraction must be between 0 and 1; got {holdout_fraction}")
    if masks < 1 or guard < 0:
        raise ValueError(f"holdout requires masks ≥ 1 and guard ≥ 0; got {masks=}, {guard=}")
    rng, side = np.random.default_rng(seed), 2 * guard + 1
    compute_loss = compute_deviance if get_traits(solver).models_photons else _square_errors
    splits = []
    for _ in range(masks):
        centres = rng.random(y.shape) >= (1 - holdout_fraction) ** (1 / side**2)
        training, scored = kept & ~ndimage.maximum_filter(centres, side), kept & centres
        if not training.any() or scored.sum() < 2:
            raise ValueError(f"too few pixels in shape {y.shape} for {holdout_fraction=:g}")
        # Indices are several times faster than a random mask.
        splits.append((INPAINTERS[fill](y, training), training, scored, np.flatnonzero(scored)))

    def score_candidate(blur: Blur, **weights: object) -> list[Score]:
        scores = []
        for filled, training, scored, indices in splits:
            fit = run_solver(solver, filled, training, blur, **weights)
            prediction = fit.predict_data(blur)
            errors = compute_loss(y.take(indices), prediction.take(indices).astype(np.float64))
            details = {
                "holdout_fraction": holdout_fraction,
                "standard_error": float(errors.std(ddof=1) / np.sqrt(errors.size)),
            }
            scores.append(Score(float(errors.mean()), details, fit, prediction, scored))
        return scores

    return score_candidate


def compute_deviance(counts: Image, expected: Image) -> Image:
    """Return each count's Poisson deviance. Negative counts, from read noise, count as zero."""
    return np.asarray(2 * special.kl_div(np.maximum(counts, 0), expected))


def _square_errors(observed: Image, expected: Image) -> Image:
    return np.asarray((expected - observed) ** 2)
