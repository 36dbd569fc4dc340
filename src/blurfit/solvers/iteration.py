"""What the iterative solvers share: argument checks and the accelerated main loop."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from blurfit.arrays import Image, Mask, allocate_aligned_array, allocate_padded_array
from blurfit.operators._numba.formulas import Real, Scalars
from blurfit.operators._numba.solver_steps import BUFFER_ROW_COUNT
from blurfit.operators.convolution import Blur
from blurfit.solvers.fit import Fit


def prepare_initial_image(y: Image, kept: Mask, lam: float) -> Image:
    """Validate a solver's arguments; return a copy of y, with the mean at non-finite pixels."""
    y, kept = np.asarray(y), np.asarray(kept, dtype=bool)
    if y.ndim == 3:
        raise ValueError("the solver is 2-D; for a volume use poisson or richardson_lucy")
    if y.ndim != 2 or kept.shape != y.shape:
        raise ValueError(f"y and kept must be 2-D with one shape; got {y.shape} and {kept.shape}")
    if not 0 <= lam < math.inf:
        raise ValueError(f"lam must be finite and non-negative; got {lam}")
    finite = np.isfinite(y)
    if not kept.any() or (kept & ~finite).any():
        raise ValueError("kept must select at least one pixel, and only finite pixels of y")
    return allocate_aligned_array(
        y.shape, y if finite.all() else np.where(finite, y, y[kept].mean())
    )


def run_iterations(
    x: Image,
    kept: Mask,
    blur: Blur,
    run_step: Callable[..., tuple[float, float]],
    get_scalars: Callable[[int, float], Scalars],
    tol: float,
    max_iterations: int,
    bounds: tuple[float | None, float | None] = (None, None),
    state: Sequence[Image] = (),
    min_iterations: int = 20,  # momentum starts at zero, so the first steps are always short
) -> Fit:
    """Update x in place until ‖x⁺ − x‖ ≤ tol ‖x‖, and return it.

    x starts as the observation. `run_step` is one of `solver_steps`, and `state` its own arrays.
    `get_scalars` receives the iteration number, from 1, and FISTA's momentum.
    """
    lower = -math.inf if bounds[0] is None else bounds[0]
    upper = math.inf if bounds[1] is None else bounds[1]
    if not lower < upper:
        raise ValueError(f"lower must be below upper; got lower={lower}, upper={upper}")
    height, width = x.shape
    extrapolated = allocate_padded_array(height, width)
    extrapolated[:, :width] = x
    buffer = allocate_padded_array(BUFFER_ROW_COUNT, width)
    gradient = blur.build_data_gradient(x, np.asarray(kept, bool), extrapolated.shape[1])
    n, t = 0, 1.0
    for n in range(1, max_iterations + 1):
        t, previous = (1 + math.sqrt(1 + 4 * t * t)) / 2, t
        packed = np.array(get_scalars(n, (previous - 1) / t), Real)
        packed[-2], packed[-1] = lower, upper
        change, norm = run_step(x, extrapolated, gradient(extrapolated), buffer, packed, *state)
        if not math.isfinite(change):
            raise FloatingPointError(f"iteration {n} diverged; check that the kernel sums to 1")
        if n >= min_iterations and change <= tol * tol * norm:
            break
    return Fit(np.clip(x, Real(lower), Real(upper), out=x), n)
