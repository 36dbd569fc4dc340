"""`smooth_tv` in fewer, costlier steps, for kernels that cost more to apply than an FFT."""

import math
from functools import lru_cache

import numpy as np
from scipy import fft

from blurfit.arrays import Image, Mask, allocate_aligned_array
from blurfit.operators._numba.formulas import Real, Scalars
from blurfit.operators._numba.solver_steps import run_smoothed_step, run_sparse_step
from blurfit.operators.convolution import LAPLACIAN, Blur
from blurfit.operators.data_gradient import filter_periodic_image
from blurfit.solvers.fit import Fit
from blurfit.solvers.iteration import prepare_initial_image, run_iterations

INITIAL_LAMBDA, LAMBDA_RATIO = 0.3, 1.3  # in units of δ; λ's decrease per step


def preconditioned(y: Image, kept: Mask, blur: Blur, lam: float, delta: float, steps: int) -> Fit:
    """Return the fit, dividing each frequency of the gradient by a bound on its curvature.

    The bound holds only if no kept pixel depends on pixels outside the frame, so the margin must be
    hidden. Hidden pixels converge slowly for a small λ, so continuation lowers λ to `lam` first.
    """
    start = prepare_initial_image(y, kept, lam)
    height, width = start.shape
    shape = [fft.next_fast_len(side, real=True) for side in start.shape]
    grid = 2 * np.pi * fft.fftfreq(shape[0]), 2 * np.pi * fft.rfftfreq(shape[1])
    power_response = (np.abs(blur.compute_frequency_response(*grid)) ** 2).astype(Real)
    roughness = (-LAPLACIAN.compute_frequency_response(*grid).real / delta).astype(Real)
    ramp_steps = max(math.ceil(math.log(INITIAL_LAMBDA * delta / lam, LAMBDA_RATIO)), 0)
    lambdas = (lam * LAMBDA_RATIO ** max(ramp_steps - n, 0) for n in range(ramp_steps + steps))
    trial, gradient = allocate_aligned_array(start.shape), np.zeros(shape, Real)
    gain = lru_cache(1)(lambda weight: 1 / (power_response + weight * roughness))

    def run_step(
        x: Image, x_bar: Image, slope: Image, buffer: Image, packed: Image
    ) -> tuple[float, float]:
        weight = next(lambdas)
        unit_step = np.array(Scalars(0, 1, weight, delta=delta), Real)
        run_smoothed_step(trial, x_bar.copy(), slope, buffer, unit_step)
        np.subtract(x_bar[:, :width], trial, out=gradient[:height, :width])
        slope[...] = filter_periodic_image(gradient, gain(weight))[:height, :width]
        return run_sparse_step(x, x_bar, slope, buffer, packed)  # λ = 0

    def get_scalars(_: int, momentum: float) -> Scalars:
        return Scalars(momentum, 1, 0)

    return run_iterations(start, kept, blur, run_step, get_scalars, 0, ramp_steps + steps)
