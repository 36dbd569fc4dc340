"""The classical rules for the regularisation parameter. They assume that the blur is known."""

from collections.abc import Callable
from typing import Any

import numpy as np

from blurfit.arrays import Image, Mask
from blurfit.criteria.score import Score, Scorer
from blurfit.operators.convolution import Blur
from blurfit.operators.inpainting import inpaint_biharmonic
from blurfit.operators.spectrum import estimate_noise_sd
from blurfit.quantities import Positive
from blurfit.solvers.fit import Fit, Solver, run_solver

TINY = 1e-30  # keeps the logarithm of an exact fit finite


def discrepancy(
    y: Image, kept: Mask, solver: Solver, *, noise_sd: Positive | None = None, tau: Positive = 1.0
) -> Scorer:
    """Score Morozov's discrepancy principle: the residual's root mean square should be τσ.

    The score is the squared logarithm of their ratio. Every blur has a λ that meets the rule, so it
    cannot choose the blur.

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
    tau : float
        The safety factor τ. Larger values choose a smoother image.

    Returns
    -------
    callable
        ``score(blur, **weights) -> Score``; lower is better.

    Examples
    --------
    >>> from blurfit import Blur, psf, solvers
    >>> rng, blur = np.random.default_rng(0), Blur(psf.gaussian(1.5))
    >>> y = blur(np.kron(rng.random((8, 8)), np.ones((8, 8)))) + rng.normal(0, 0.01, (64, 64))
    >>> score = discrepancy(y, np.ones(y.shape, bool), solvers.wiener)
    >>> min([1e-6, 1e-2, 10], key=lambda lam: score(blur, lam=lam).value)
    0.01
    """
    y, require_one_blur = inpaint_biharmonic(y, kept), _build_blur_check()
    target = max(tau * (estimate_noise_sd(y) if noise_sd is None else noise_sd), TINY)

    def score_candidate(blur: Blur, **weights: object) -> Score:
        require_one_blur(blur)
        fit = run_solver(solver, y, kept, blur, **weights)
        prediction = fit.predict_data(blur)
        residual = _compute_rms((prediction - y)[kept])
        details = {"residual_norm": residual}
        return Score(float(np.log(residual / target) ** 2), details, fit, prediction)

    return score_candidate


def l_curve(
    y: Image,
    kept: Mask,
    solver: Solver,
    *,
    parameter: str = "lam",
    ratio: Positive = 2.0,
    norm: Positive = 2.0,
) -> Scorer:
    """Score the negative curvature of the L-curve, log ‖∇x‖ against log ‖Kx − y‖.

    The minimum is the curve's corner. The curvature is that of the circle through three solves, so
    any solver will do. The rule cannot choose the blur.

    Parameters
    ----------
    y : ndarray
        The observed image.
    kept : ndarray of bool
        True at the pixels that are data.
    solver : callable
        ``(y, kept, blur, **weights) -> image or Fit``.
    parameter : str
        The solver's regularisation parameter. Larger values must give a smoother image.
    ratio : float
        The other two solves divide and multiply the parameter by this.
    norm : float
        The p-norm of the gradient's magnitude: 2 for a quadratic penalty, 1 for total variation.

    Returns
    -------
    callable
        ``score(blur, **weights) -> Score``; lower is better.

    References
    ----------
    .. [1] P. C. Hansen, "Analysis of discrete ill-posed problems by means of the L-curve", SIAM
       Review 34(4), 1992.

    Examples
    --------
    >>> from blurfit import Blur, psf, solvers
    >>> rng, blur = np.random.default_rng(0), Blur(psf.gaussian(1.5))
    >>> y = blur(np.kron(rng.random((8, 8)), np.ones((8, 8)))) + rng.normal(0, 0.01, (64, 64))
    >>> score = l_curve(y, np.ones(y.shape, bool), solvers.wiener)
    >>> min([1e-6, 1e-3, 10], key=lambda lam: score(blur, lam=lam).value)
    0.001
    """
    if not ratio > 1:
        raise ValueError(f"ratio must be above 1; got {ratio}")
    y, require_one_blur = inpaint_biharmonic(y, kept), _build_blur_check()

    def locate_fit(fit: Fit, blur: Blur) -> complex:
        gradient = np.hypot(np.diff(fit.image, axis=0)[:, :-1], np.diff(fit.image, axis=1)[:-1])
        seminorm = np.mean(gradient**norm, dtype=float) ** (1 / norm) + TINY
        return complex(np.log(_compute_rms((fit.predict_data(blur) - y)[kept])), np.log(seminorm))

    def score_candidate(blur: Blur, **weights: Any) -> Score:
        require_one_blur(blur)
        if parameter not in weights:
            raise ValueError(f"parameter must be one of {sorted(weights)}; got {parameter!r}")
        values = (weights[parameter] * ratio**power for power in (-1, 0, 1))
        fits = [run_solver(solver, y, kept, blur, **weights | {parameter: v}) for v in values]
        before, point, after = (locate_fit(fit, blur) for fit in fits)
        turn = np.angle((after - point) * (point - before).conjugate())
        curvature = 2 * np.sin(turn) / (abs(after - before) + TINY)
        details = {"residual_norm": np.exp(point.real), "seminorm": np.exp(point.imag)}
        return Score(-float(curvature), details, fits[1], fits[1].predict_data(blur))

    return score_candidate


def _build_blur_check() -> Callable[[Blur], None]:
    """Return a function that raises a ValueError if it is given two different blurs."""
    kernels = set()

    def require_one_blur(blur: Blur) -> None:
        kernels.add(blur.kernel.tobytes())
        if len(kernels) > 1:
            raise ValueError("this criterion cannot choose the PSF; fix it, as in psf.sigma=2")

    return require_one_blur


def _compute_rms(values: Image) -> float:
    return float(np.sqrt(np.mean(np.square(values), dtype=float))) + TINY
