"""Masked TV deblurring to a relative objective gap of 1e-3, beside SCICO and PyProximal."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.peers import Problem, Run
from benchmarks.timing import load_photograph, measure_min_seconds
from blurfit import Blur, psf, solvers
from blurfit.arrays import Image
from blurfit.operators import inpainting

GAP, LAMBDA = 1e-3, 4.8e-4
KERNELS = {
    "gaussian": psf.gaussian(2.0, size=19),
    "disc": psf.disc(4.0),
    "motion": psf.motion(11.0, 30.0),
}


def compute_objective(problem: Problem, x: Image, periodic: bool) -> float:
    blur = peers.build_periodic_blur(problem.kernel, x.shape) if periodic else Blur(problem.kernel)
    slopes = (np.roll(x, -1, a) - x if periodic else np.diff(x, axis=a) for a in (0, 1))
    misfit = np.sum((blur(x) - problem.y)[problem.kept] ** 2, dtype=float)
    return float(misfit / 2 + problem.lam * sum(np.abs(s).sum(dtype=float) for s in slopes))


@cache
def build_problem(kernel: str, size: int, periodic: bool) -> Problem:
    """Return one scene, noise and mask, blurred with the borders that the solver assumes."""
    clean, rng, taps = (
        load_photograph("camera", (512, 512)),
        np.random.default_rng(1),
        KERNELS[kernel],
    )
    clean = clean[(512 - size) // 2 :, (512 - size) // 2 :][:size, :size]
    blur = peers.build_periodic_blur(taps, clean.shape) if periodic else Blur(taps)
    y, kept = blur(clean) + 0.01 * rng.standard_normal(clean.shape), rng.random(clean.shape) < 0.8
    return Problem(inpainting.inpaint_biharmonic(y, kept), kept, taps, LAMBDA)


def run_tv(problem: Problem, iterations: int) -> Image:
    blur = Blur(problem.kernel)
    return solvers.tv(
        problem.y, problem.kept, blur, lam=LAMBDA, tol=0, max_iterations=iterations
    ).image


@cache
def count_iterations(kernel: str, size: int) -> tuple[int, float]:
    problem = build_problem(kernel, size, False)
    target = (1 + GAP) * compute_objective(problem, run_tv(problem, 3000), False)
    counts = range(30, 1000, 5)
    return next(
        n for n in counts if compute_objective(problem, run_tv(problem, n), False) <= target
    ), target


@cache
def compute_peer_target(kernel: str, size: int) -> float:
    problem = build_problem(kernel, size, True)
    return (1 + GAP) * compute_objective(
        problem, peers.build_scico_admm(problem, 0.1, 0.03)(600, None), True
    )


@cache
def count_peer_iterations(
    peer: Callable[..., Run], kernel: str, size: int
) -> tuple[int, tuple[float, ...]]:
    """Return the peer's minimum iteration count, and the settings that reach it."""
    problem, target = build_problem(kernel, size, True), compute_peer_target(kernel, size)
    best = 1000, peers.SETTINGS[peer][0]
    for settings in peers.SETTINGS[peer]:
        reached: list[bool] = []

        def has_converged(x: Image, reached: list[bool] = reached) -> bool:
            reached.append(compute_objective(problem, x, True) <= target)
            return reached[-1]

        peer(problem, *settings)(best[0], has_converged)
        best = (len(reached), settings) if reached[-1] else best
    return best


def measure_peer_seconds(peer: Callable[..., Run], kernel: str, size: int) -> float:
    small = min(size, 512)
    count, settings = count_peer_iterations(peer, kernel, small)
    run = peer(_tile_problem(build_problem(kernel, small, True), size, "wrap"), *settings)
    run(2, None)  # compilation is left out
    return measure_min_seconds(partial(run, count, None), 1 if size > 512 else 3)


def _tile_problem(problem: Problem, size: int, mode: Any) -> Problem:
    """Return a larger problem, made of copies, that takes the same number of iterations."""
    extra = size - len(problem.y)
    return replace(
        problem, y=np.pad(problem.y, (0, extra), mode), kept=np.pad(problem.kept, (0, extra), mode)
    )


def run_benchmarks() -> Iterator[dict[str, Any]]:
    for kernel, size in [
        ("gaussian", 256),
        ("gaussian", 512),
        ("gaussian", 2048),
        ("disc", 512),
        ("motion", 512),
    ]:
        small = min(size, 512)
        count, target = count_iterations(kernel, small)
        problem = _tile_problem(build_problem(kernel, small, False), size, "symmetric")
        if (
            compute_objective(problem, run_tv(problem, count), False)
            > target * (size / small) ** 2 * 1.0001
        ):
            raise RuntimeError("the larger problem did not reach the gap")
        seconds = measure_min_seconds(partial(run_tv, problem, count))
        peer_seconds = {
            peer.__name__.removeprefix("build_"): measure_peer_seconds(peer, kernel, size)
            for peer in peers.SETTINGS
        }
        counts = "/".join(
            str(n)
            for n in (count, *(count_peer_iterations(p, kernel, small)[0] for p in peers.SETTINGS))
        )
        yield {
            "kernel": kernel,
            "size": size,
            "iterations": counts,
            "blurfit (s)": seconds,
            **peer_seconds,
            "ratio": min(peer_seconds.values()) / seconds,
        }
