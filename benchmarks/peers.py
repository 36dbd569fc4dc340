"""Other packages' solvers for ½‖M(Kx − y)‖² + λ‖Dx‖₁, with their fast periodic borders.

Each takes a problem and its step settings, and returns `run(iterations, has_converged)`. A run
stops early once `has_converged(x)` is true.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unittest.mock import Mock

import numpy as np
from scipy import fft

from blurfit.arrays import Image, Mask

Run = Callable[[int, Callable[[Image], bool] | None], Image]


@dataclass
class Problem:
    y: Image  # with the hidden pixels inpainted, which every solver starts from
    kept: Mask
    kernel: Image
    lam: float


def build_periodic_blur(kernel: Image, shape: tuple[int, ...]) -> Callable[..., Image]:
    padded = np.zeros(shape, np.float32)
    padded[: len(kernel), : len(kernel)] = kernel
    response = fft.rfft2(np.roll(padded, -(len(kernel) // 2), (0, 1)))
    responses = response, response.conj()
    return lambda x, adjoint=False: fft.irfft2(fft.rfft2(x) * responses[adjoint], shape)


def build_scico_admm(problem: Problem, data_penalty: float, tv_penalty: float) -> Run:
    """The mask is split off, so that the x step is one FFT solve with CircularConvolveSolver."""
    # SCICO pins a Flax that Python 3.14 cannot import. Only its neural denoisers use it.
    sys.modules.setdefault("scico.flax", Mock())
    import jax
    import scico.numpy as snp
    from scico import functional, linop, loss
    from scico.optimize.admm import ADMM, CircularConvolveSolver

    y, shape = snp.array(problem.y), problem.y.shape
    kernel, centre = snp.array(problem.kernel, np.float32), [len(problem.kernel) // 2] * 2
    solver = ADMM(
        f=None,
        g_list=[
            loss.SquaredL2Loss(y=y, W=linop.Diagonal(snp.array(problem.kept, np.float32))),
            problem.lam * functional.L1Norm(),
        ],
        C_list=[
            linop.CircularConvolve(kernel, shape, h_center=centre),
            linop.FiniteDifference(shape, circular=True),
        ],
        rho_list=[data_penalty, tv_penalty],
        alpha=1.8,
        x0=y,
        subproblem_solver=CircularConvolveSolver(),
    )

    def run_iterations(iterations: int, has_converged: Any) -> Image:
        solver.x = y
        solver.z_list, solver.z_list_old = solver.z_init(y)
        solver.u_list = solver.u_init(y)
        for _ in range(iterations):
            solver.step()
            if has_converged and has_converged(np.asarray(solver.x)):
                break
        return np.asarray(jax.block_until_ready(solver.x))

    return run_iterations


def build_pyproximal_primal_dual(problem: Problem, step: float) -> Run:
    """Chambolle-Pock on the stacked operator, scaled so that its two blocks have one norm."""
    import pylops
    import pyproximal

    shape, size = problem.y.shape, problem.y.size
    blur, kept, scale = (
        build_periodic_blur(problem.kernel, shape),
        problem.kept.astype("f4"),
        8**-0.5,
    )

    def apply_forward(flat: Image) -> Image:
        x = flat.reshape(shape)
        slopes = [scale * (np.roll(x, -1, axis) - x) for axis in (0, 1)]
        return np.concatenate([kept * blur(x), *slopes], axis=None)

    def apply_adjoint(flat: Image) -> Image:
        data, dy, dx = flat.reshape(3, *shape)
        slopes = np.roll(dy, 1, 0) - dy + np.roll(dx, 1, 1) - dx
        return np.ravel(blur(kept * data, True) + scale * slopes)

    operator = pylops.FunctionOperator(
        apply_forward, apply_adjoint, 3 * size, size, dtype="float32"
    )
    terms = [pyproximal.L2(b=(kept * problem.y).ravel()), pyproximal.L1(sigma=problem.lam / scale)]
    penalty = pyproximal.VStack(terms, nn=[size, 2 * size])

    def run_iterations(iterations: int, has_converged: Any) -> Image:
        def stop_if_converged(x: Image) -> None:
            if has_converged(x.reshape(shape)):
                raise StopIteration(x)

        try:
            x = pyproximal.optimization.primaldual.PrimalDual(
                pyproximal.Box(), penalty, operator, problem.y.ravel(), step, 0.98 / step,
                niter=iterations, callback=stop_if_converged if has_converged else None,
            )  # fmt: skip
        except StopIteration as stop:
            x = stop.value
        return np.reshape(x, shape)

    return run_iterations


SETTINGS: dict[Callable[..., Run], list[tuple[float, ...]]] = {
    build_scico_admm: [
        (0.1, 0.01),
        (0.1, 0.02),
        (0.05, 0.01),
        (0.2, 0.01),
        (0.1, 0.005),
        (0.2, 0.03),
    ],
    build_pyproximal_primal_dual: [(10.0,), (6.0,), (16.0,)],
}
