"""Solvers that converge to the minimum of a stated objective. Their λ is per pixel."""

import math

import numpy as np

from blurfit.arrays import Image, Mask, allocate_padded_array
from blurfit.operators._numba.formulas import Scalars
from blurfit.operators._numba.solver_steps import (
    run_primal_dual_step,
    run_proximal_step,
    run_smoothed_step,
    run_sparse_step,
)
from blurfit.operators.convolution import Blur
from blurfit.quantities import Count, NonNegative, Positive
from blurfit.solvers.fit import Fit
from blurfit.solvers.iteration import prepare_initial_image, run_iterations

OVER_RELAXATION = 0.7  # any value below one converges


def fista(
    y: Image,
    kept: Mask,
    blur: Blur,
    *,
    lam: NonNegative,
    isotropic: bool = False,
    lower: float | None = 0.0,
    upper: float | None = 1.0,
    tol: NonNegative = 1e-4,
    max_iterations: Count = 500,
) -> Fit:
    """Minimise ½‖M(Kx − y)‖² + 2λ TV(x) within the bounds, by FISTA.

    The bounds are part of the proximal operator, which is solved on its dual with a warm start.
    Momentum amplifies that operator's error, so the number of dual iterations grows.

    Parameters
    ----------
    y : ndarray
        The observed image; its hidden pixels are the initial estimate.
    kept : ndarray of bool
        The mask M, true at the pixels that are data.
    blur : Blur
        The operator K.
    lam : float
        The regularisation parameter λ.
    isotropic : bool
        Whether TV sums each pixel's gradient norm, rather than each absolute difference.
    lower, upper : float or None
        Bounds on the pixel values.
    tol : float
        Stop when ‖x⁺ − x‖ ≤ tol ‖x‖.
    max_iterations : int
        The iteration limit.

    Returns
    -------
    Fit
        The restored image and the iteration count.

    References
    ----------
    .. [1] S. Tierney, "Single Image Blind Parameter Recovery", Algorithm 2.

    Examples
    --------
    >>> from blurfit import Blur, psf
    >>> blur, x = Blur(psf.gaussian(1.5)), np.pad(np.ones((12, 12)), 10)
    >>> fit = fista(blur(x), np.ones(x.shape, bool), blur, lam=1e-4)
    >>> bool(np.std(fit.image - x) < np.std(blur(x) - x))
    True
    """
    start = prepare_initial_image(y, kept, lam)
    duals = _allocate_duals(2, start)
    step = 1 / blur.estimate_squared_norm(start.shape)
    dual_step = 0.2 / step  # below the limit of 2/‖D‖²

    def get_scalars(n: int, momentum: float) -> Scalars:
        return Scalars(
            momentum, step, 2 * lam, isotropic, dual_step=dual_step, inner_steps=n // 8 + 1
        )

    options = tol, max_iterations, (lower, upper)
    return run_iterations(start, kept, blur, run_proximal_step, get_scalars, *options, duals)


def tv(
    y: Image,
    kept: Mask,
    blur: Blur,
    *,
    lam: NonNegative,
    isotropic: bool = False,
    lower: float | None = None,
    upper: float | None = None,
    tol: NonNegative = 1e-4,
    max_iterations: Count = 2000,
) -> Fit:
    """Minimise ½‖M(Kx − y)‖² + λ TV(x) within the bounds, by over-relaxed Chambolle-Pock steps.

    It needs no inner loop, so it is much faster than `fista`. K passes low frequencies and D high
    ones, which lets both dual steps be almost as long as either could be alone.

    Parameters
    ----------
    y : ndarray
        The observed image; its hidden pixels are the initial estimate.
    kept : ndarray of bool
        The mask M, true at the pixels that are data.
    blur : Blur
        The operator K.
    lam : float
        The regularisation parameter λ.
    isotropic : bool
        Whether TV sums each pixel's gradient norm, rather than each absolute difference.
    lower, upper : float or None
        Bounds on the pixel values.
    tol : float
        Stop when ‖x⁺ − x‖ ≤ tol ‖x‖.
    max_iterations : int
        The iteration limit.

    Returns
    -------
    Fit
        The restored image and the iteration count.

    Examples
    --------
    >>> from blurfit import Blur, psf
    >>> blur, x = Blur(psf.gaussian(1.5)), np.pad(np.ones((12, 12)), 10)
    >>> fit = tv(blur(x), np.ones(x.shape, bool), blur, lam=1e-4)
    >>> bool(np.std(fit.image - x) < np.std(blur(x) - x))
    True
    """
    start = prepare_initial_image(y, kept, lam)
    duals = _allocate_duals(3, start)
    frequencies = np.linspace(-np.pi, np.pi, 65)
    power_response = np.abs(blur.compute_frequency_response(frequencies, frequencies)) ** 2
    roughness = np.add.outer(*[np.sin(frequencies / 2) ** 2 / 2] * 2)
    overlap = float((power_response / power_response.max() + roughness).max())
    norm = blur.estimate_squared_norm(start.shape)
    # Any step converges; this function of lam and the image's range does so fastest.
    base_step = float(np.clip(0.09 * np.sqrt(float(np.ptp(start)) / max(lam, 1e-30)), 0.1, 40))

    def get_scalars(n: int, momentum: float) -> Scalars:
        step = base_step * (1 + 6.5 * math.exp(-n / 25))  # longer while x is far from the optimum
        dual = 1 / (step * overlap)
        steps = {"dual_step": dual / 8, "data_dual_step": dual / (norm + dual)}
        return Scalars(OVER_RELAXATION, step, lam, isotropic, **steps)

    options = tol, max_iterations, (lower, upper)
    return run_iterations(start, kept, blur, run_primal_dual_step, get_scalars, *options, duals)


def smooth_tv(
    y: Image,
    kept: Mask,
    blur: Blur,
    *,
    lam: NonNegative,
    delta: Positive = 0.02,
    lower: float | None = None,
    upper: float | None = None,
    tol: NonNegative = 5e-5,
    max_iterations: Count = 500,
) -> Fit:
    """Minimise ½‖M(Kx − y)‖² + λ Σ √(|Dx|² + δ²), by accelerated gradient descent.

    Parameters
    ----------
    y : ndarray
        The observed image; its hidden pixels are the initial estimate.
    kept : ndarray of bool
        The mask M, true at the pixels that are data.
    blur : Blur
        The operator K.
    lam : float
        The regularisation parameter λ.
    delta : float
        δ. The penalty is quadratic for gradients below it, which avoids staircasing, and
        isotropic TV above it, which preserves edges.
    lower, upper : float or None
        Bounds on the pixel values.
    tol : float
        Stop when ‖x⁺ − x‖ ≤ tol ‖x‖.
    max_iterations : int
        The iteration limit.

    Returns
    -------
    Fit
        The restored image and the iteration count.

    Examples
    --------
    >>> from blurfit import Blur, psf
    >>> blur, x = Blur(psf.gaussian(1.5)), np.pad(np.ones((12, 12)), 10)
    >>> fit = smooth_tv(blur(x), np.ones(x.shape, bool), blur, lam=1e-4)
    >>> bool(np.std(fit.image - x) < np.std(blur(x) - x))
    True
    """
    start = prepare_initial_image(y, kept, lam)
    if not delta > 0:
        raise ValueError(f"delta must be positive; got {delta}")
    step = 1 / (blur.estimate_squared_norm(start.shape) + 8 * lam / delta)

    def get_scalars(_: int, momentum: float) -> Scalars:
        return Scalars(momentum, step, lam, delta=delta)

    options = tol, max_iterations, (lower, upper)
    return run_iterations(start, kept, blur, run_smoothed_step, get_scalars, *options)


def points(
    y: Image,
    kept: Mask,
    blur: Blur,
    *,
    lam: NonNegative,
    sky: float | None = None,
    tol: NonNegative = 1e-4,
    max_iterations: Count = 500,
) -> Fit:
    """Minimise ½‖M(Kx − y)‖² + λ Σ (x − sky) over x ≥ sky: point sources on a flat background.

    Parameters
    ----------
    y : ndarray
        The observed image; its hidden pixels are the initial estimate.
    kept : ndarray of bool
        The mask M, true at the pixels that are data.
    blur : Blur
        The operator K.
    lam : float
        The regularisation parameter λ.
    sky : float, optional
        The background level; by default, the median of the kept pixels.
    tol : float
        Stop when ‖x⁺ − x‖ ≤ tol ‖x‖.
    max_iterations : int
        The iteration limit.

    Returns
    -------
    Fit
        The restored image and the iteration count.

    Examples
    --------
    >>> from blurfit import Blur, psf
    >>> blur, x = Blur(psf.gaussian(1.5)), np.pad(np.ones((12, 12)), 10)
    >>> fit = points(blur(x), np.ones(x.shape, bool), blur, lam=1e-4)
    >>> bool(np.std(fit.image - x) < np.std(blur(x) - x))
    True
    """
    start = prepare_initial_image(y, kept, lam)
    level = float(np.median(start[kept])) if sky is None else sky
    start -= level
    step = 1 / blur.estimate_squared_norm(start.shape)

    def get_scalars(_: int, momentum: float) -> Scalars:
        return Scalars(momentum, step, lam)

    fit = run_iterations(
        start, kept, blur, run_sparse_step, get_scalars, tol, max_iterations, (0, None)
    )
    return Fit(fit.image + level, fit.iterations)


def _allocate_duals(count: int, image: Image) -> list[Image]:
    height, width = image.shape
    return [allocate_padded_array(height + 1, width) for _ in range(count)]
