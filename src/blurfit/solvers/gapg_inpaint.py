"""GAPG-Inpaint, as the notebooks behind Tierney's figures compute it."""

import math

import numpy as np

from blurfit.arrays import Image, Mask, allocate_aligned_array
from blurfit.operators._numba.formulas import Scalars
from blurfit.operators._numba.solver_steps import run_gapg_step
from blurfit.operators.convolution import LAPLACIAN, Blur
from blurfit.quantities import Count, NonNegative, Whole
from blurfit.solvers.fit import Fit
from blurfit.solvers.iteration import prepare_initial_image, run_iterations


def gapg(
    y: Image,
    kept: Mask,
    blur: Blur,
    *,
    lam: NonNegative,
    isotropic: bool = False,
    lower: float | None = 0.0,
    upper: float | None = 1.0,
    tol: NonNegative = 1e-4,
    min_iterations: Whole = 51,
    max_iterations: Count = 10_000,
) -> Fit:
    """Descend on ½‖M(Kx − y)‖² + ½‖Dx − d‖² + μλ‖d‖₁ within the bounds, and stop early.

    From x = y, d = Dy and μ = ‖y‖, with FISTA's momentum on both x and d::

        x⁺ = clip(x̃ − [KᵀM(Kx̃ − y) + Dᵀ(Dx̃ − d̃)] / (√μ + 4)²)
        d⁺ = shrink(Dx̃, μλ)
        μ ← μ (0.9 + 0.1 ((n − 1)/n)^⅛)

    Since μ grows with the image, `lam` does not transfer between image sizes. Because of the early
    stop, the result depends on the initial values of the hidden pixels.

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
    min_iterations, max_iterations : int
        Limits on the iteration count.

    Returns
    -------
    Fit
        The restored image and the iteration count.

    References
    ----------
    .. [1] S. Tierney, "Single Image Blind Parameter Recovery", and its notebooks,
       https://github.com/sjtrny/sibpr-dicta25.

    Examples
    --------
    >>> from blurfit import Blur, psf
    >>> blur, x = Blur(psf.gaussian(1.5)), np.pad(np.ones((12, 12)), 10)
    >>> fit = gapg(blur(x), np.ones(x.shape, bool), blur, lam=1e-5)
    >>> bool(np.std(fit.image - x) < np.std(blur(x) - x))
    True
    """
    start = prepare_initial_image(y, kept, lam)
    mu = math.sqrt(np.square(start, dtype=np.float64).sum())
    curvature = -LAPLACIAN(start)
    splits = [allocate_aligned_array(start.shape, curvature) for _ in range(2)]
    last_momentum = 0.0

    def get_scalars(n: int, momentum: float) -> Scalars:
        nonlocal mu, last_momentum
        step = (math.sqrt(mu) + 4) ** -2
        scalars = Scalars(momentum, step, mu * lam, isotropic, split_momentum=last_momentum)
        mu *= 0.9 + 0.1 * ((n - 1) / n) ** 0.125
        last_momentum = momentum
        splits.reverse()  # each step overwrites the older of the two
        return scalars

    options = tol, max_iterations, (lower, upper), splits, min_iterations
    return run_iterations(start, kept, blur, run_gapg_step, get_scalars, *options)
