"""The solvers of `restore`. Their iteration counts do not depend on the pixel values, so that
neighbouring tiles agree in their overlap."""

from functools import partial

import numpy as np

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur
from blurfit.psf import spread
from blurfit.quantities import Positive
from blurfit.solvers.borders import crop_margin
from blurfit.solvers.fit import Fit
from blurfit.solvers.iteration import prepare_initial_image
from blurfit.solvers.preconditioned import preconditioned
from blurfit.solvers.reduction import choose_downsampling_factor, solve_reduced
from blurfit.solvers.traits import SolverTraits, declare_traits
from blurfit.solvers.variational import smooth_tv


@declare_traits(SolverTraits(has_gradient_prior=True))
def photograph(
    y: Image, kept: Mask, blur: Blur, *, lam: Positive, delta_factor: Positive = 1
) -> Fit:
    """Minimise ½‖M(Kx − y)‖² + λ Σ √(|∇x|² + δ²), as `smooth_tv` does, for values that span 0-1.

    δ and the iteration count follow from the PSF's spread, and `delta_factor` scales δ. A wide PSF
    is solved on a coarser grid.
    """
    start, factor = prepare_initial_image(y, kept, lam), choose_downsampling_factor(blur)
    has_hidden_margin = np.count_nonzero(crop_margin(kept, blur)) == np.count_nonzero(kept)
    solver = partial(
        _solve_smooth_tv,
        lam=lam / factor,
        delta_factor=delta_factor,
        has_hidden_margin=has_hidden_margin,
    )
    if factor == 1:
        return solver(start, kept, blur)
    return solve_reduced(solver, start, kept, blur, factor)


def _solve_smooth_tv(
    y: Image, kept: Mask, blur: Blur, lam: float, delta_factor: float, has_hidden_margin: bool
) -> Fit:
    width = max(spread(blur.kernel), 1.5)
    delta = 0.07 / width  # a wider PSF leaves smaller gradients
    if has_hidden_margin and blur.is_costly:
        steps = round(6 * (width / delta_factor) ** 0.5)
        return preconditioned(y, kept, blur, lam, delta_factor * delta, steps)
    condition = (1 + 8 * lam / delta) * width**2 * delta / lam
    steps = int(np.clip(5 * condition**0.5, 25, 300))
    return smooth_tv(
        y, kept, blur, lam=lam, delta=delta_factor * delta, tol=0, max_iterations=steps
    )
