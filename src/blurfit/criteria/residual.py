"""Criteria on the residual of any solver's fit to all the pixels."""

import numpy as np
from scipy import fft

from blurfit.arrays import Image, Mask
from blurfit.criteria.score import Score, Scorer
from blurfit.operators.convolution import Blur
from blurfit.operators.inpainting import inpaint_biharmonic
from blurfit.operators.spectrum import estimate_noise_sd
from blurfit.quantities import Positive
from blurfit.solvers.fit import Solver, run_solver

PROBE_SIZE = 0.1  # in noise sds: within the linear range, and above a solver's tolerance


def monte_carlo_sure(
    y: Image,
    kept: Mask,
    solver: Solver,
    *,
    noise_sd: Positive | None = None,
    seed: int | np.random.Generator = 0,
) -> Scorer:
    """Score Stein's unbiased risk estimate (SURE) of the re-blurred fit, for any solver.

    A second solve, on a randomly perturbed image, estimates the divergence.

    Parameters
    ----------
    y : ndarray
        The observed image.
    kept : ndarray of bool
        True at the pixels that are data.
    solver : callable
        ``(y, kept, blur, **weights) -> image or Fit``.
    noise_sd : float, optional
        The noise's standard deviation σ; by default, estimated from y.
    seed : int or numpy.random.Generator
        The source of the perturbation.

    Returns
    -------
    callable
        ``score(blur, **weights) -> Score``; lower is better.

    Examples
    --------
    >>> from blurfit import Blur, psf, solvers
    >>> rng, blur = np.random.default_rng(0), Blur(psf.gaussian(1.5))
    >>> y = blur(np.kron(rng.random((8, 8)), np.ones((8, 8)))) + rng.normal(0, 0.01, (64, 64))
    >>> score = monte_carlo_sure(y, np.ones(y.shape, bool), solvers.wiener)
    >>> score(blur, lam=0.01).value < score(Blur(psf.gaussian(4.0)), lam=0.01).value
    True
    """
    y = inpaint_biharmonic(y, kept)
    sd = estimate_noise_sd(y) if noise_sd is None else noise_sd
    probe = np.random.default_rng(seed).choice(np.array([-1, 1], np.float32), y.shape) * kept

    def score_candidate(blur: Blur, **weights: object) -> Score:
        fit = run_solver(solver, y, kept, blur, **weights)
        perturbed = run_solver(solver, y + PROBE_SIZE * sd * probe, kept, blur, **weights)
        prediction = fit.predict_data(blur)
        response = np.mean((probe * (perturbed.predict_data(blur) - prediction))[kept], dtype=float)
        misfit = np.mean((prediction - y)[kept] ** 2, dtype=float)
        return Score(float(misfit + 2 * sd * response / PROBE_SIZE - sd**2), {}, fit, prediction)

    return score_candidate


def whiteness(y: Image, kept: Mask, solver: Solver) -> Scorer:
    """Score the energy of the residual's normalised autocorrelation: about 2 for white noise.

    Parameters
    ----------
    y : ndarray
        The observed image.
    kept : ndarray of bool
        True at the pixels that are data.
    solver : callable
        ``(y, kept, blur, **weights) -> image or Fit``.

    Returns
    -------
    callable
        ``score(blur, **weights) -> Score``; lower is better.

    Examples
    --------
    >>> from blurfit import Blur, psf, solvers
    >>> rng, blur = np.random.default_rng(0), Blur(psf.gaussian(1.5))
    >>> y = blur(np.kron(rng.random((8, 8)), np.ones((8, 8)))) + rng.normal(0, 0.01, (64, 64))
    >>> score = whiteness(y, np.ones(y.shape, bool), solvers.wiener)
    >>> score(blur, lam=0.01).value < score(Blur(psf.gaussian(4.0)), lam=0.01).value
    True
    """
    y = inpaint_biharmonic(y, kept)

    def score_candidate(blur: Blur, **weights: object) -> Score:
        fit = run_solver(solver, y, kept, blur, **weights)
        prediction = fit.predict_data(blur)
        power = np.abs(fft.fft2((prediction - y) * kept)).astype(float) ** 2
        return Score(float(np.mean(power**2) / np.mean(power) ** 2), {}, fit, prediction)

    return score_candidate
