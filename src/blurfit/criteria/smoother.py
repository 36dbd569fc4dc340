"""Criteria on the complementary smoother of Xue, Xue and Liu, M = λ|ω|^ν / (|H|² + λ|ω|^ν).

M y is the Wiener solver's residual, so these need its parameters but never call it.
"""

from collections.abc import Callable

import numpy as np

from blurfit.arrays import Image, Mask
from blurfit.criteria.score import Scorer
from blurfit.operators.convolution import Blur
from blurfit.operators.inpainting import inpaint_biharmonic
from blurfit.operators.spectrum import Spectrum
from blurfit.quantities import Positive
from blurfit.solvers.fit import Solver

Mean = Callable[[Image], float]


def sure(y: Image, kept: Mask, solver: Solver, *, noise_sd: Positive | None = None) -> Scorer:
    """Score Stein's unbiased risk estimate (SURE), ‖My‖²/N − 2σ² Tr(M)/N + σ².

    Parameters
    ----------
    y : ndarray
        The observed image.
    kept : ndarray of bool
        True at the pixels that are data.
    solver : callable
        Not called.
    noise_sd : float, optional
        The noise's standard deviation σ; by default, estimated from y.

    Returns
    -------
    callable
        ``score(blur, *, lam, nu=2.0) -> float``; lower is better.

    References
    ----------
    .. [1] F. Xue, L. Xue and J. Liu, "A family of risk estimators as criteria for PSF estimation:
       from SURE to GCV".

    Examples
    --------
    >>> from blurfit import Blur, psf, solvers
    >>> rng, blur = np.random.default_rng(0), Blur(psf.gaussian(1.5))
    >>> y = blur(np.kron(rng.random((8, 8)), np.ones((8, 8)))) + rng.normal(0, 0.01, (64, 64))
    >>> score = sure(y, np.ones(y.shape, bool), solvers.wiener)
    >>> score(blur, lam=0.01) < score(Blur(psf.gaussian(4.0)), lam=0.01)
    True
    """
    spectrum = Spectrum(inpaint_biharmonic(y, kept))
    variance = (spectrum.noise_sd if noise_sd is None else noise_sd) ** 2
    return _build_scorer(
        spectrum, lambda m, power, mean: mean(m * m * power) - 2 * variance * mean(m) + variance
    )


def gcv(y: Image, kept: Mask, solver: Solver) -> Scorer:
    """Score generalised cross-validation (GCV), N ‖My‖² / Tr(M)².

    Parameters
    ----------
    y : ndarray
        The observed image.
    kept : ndarray of bool
        True at the pixels that are data.
    solver : callable
        Not called.

    Returns
    -------
    callable
        ``score(blur, *, lam, nu=2.0) -> float``; lower is better.

    References
    ----------
    .. [1] F. Xue, L. Xue and J. Liu, "A family of risk estimators as criteria for PSF estimation:
       from SURE to GCV".

    Examples
    --------
    >>> from blurfit import Blur, psf, solvers
    >>> rng, blur = np.random.default_rng(0), Blur(psf.gaussian(1.5))
    >>> y = blur(np.kron(rng.random((8, 8)), np.ones((8, 8)))) + rng.normal(0, 0.01, (64, 64))
    >>> score = gcv(y, np.ones(y.shape, bool), solvers.wiener)
    >>> score(blur, lam=0.01) < score(Blur(psf.gaussian(4.0)), lam=0.01)
    True
    """
    spectrum = Spectrum(inpaint_biharmonic(y, kept))
    return _build_scorer(spectrum, lambda m, power, mean: mean(m * m * power) / mean(m) ** 2)


def likelihood(y: Image, kept: Mask, solver: Solver) -> Scorer:
    """Score the negative log marginal likelihood, log mean(M|Y|²) − mean(log M).

    The model is Gaussian, with the noise level profiled out.

    Parameters
    ----------
    y : ndarray
        The observed image.
    kept : ndarray of bool
        True at the pixels that are data.
    solver : callable
        Not called.

    Returns
    -------
    callable
        ``score(blur, *, lam, nu=2.0) -> float``; lower is better.

    Examples
    --------
    >>> from blurfit import Blur, psf, solvers
    >>> rng, blur = np.random.default_rng(0), Blur(psf.gaussian(1.5))
    >>> y = blur(np.kron(rng.random((8, 8)), np.ones((8, 8)))) + rng.normal(0, 0.01, (64, 64))
    >>> score = likelihood(y, np.ones(y.shape, bool), solvers.wiener)
    >>> score(blur, lam=0.01) < score(Blur(psf.gaussian(4.0)), lam=0.01)
    True
    """

    def compute_score(m: Image, power: Image, mean: Mean) -> float:
        # The image's mean has M = 0 and no prior.
        return float(np.log(mean(m * power))) - mean(np.log(np.where(m > 0, m, 1)))

    return _build_scorer(Spectrum(inpaint_biharmonic(y, kept)), compute_score)


def _build_scorer(spectrum: Spectrum, formula: Callable[[Image, Image, Mean], float]) -> Scorer:
    weights = spectrum.weights.ravel()

    def compute_mean(values: Image) -> float:
        return float((values.reshape(-1, weights.size) @ weights).sum()) / len(values)

    def score_candidate(blur: Blur, *, lam: float, nu: float = 2.0) -> float:
        power_response, power = spectrum.compute_power_response(blur)
        penalty = lam * spectrum.frequency**nu
        return formula(penalty / (power_response + penalty), power, compute_mean)

    return score_candidate
