"""Every family, criterion and solver, and the report, on a small and a large image."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import blurfit
from benchmarks.timing import (
    load_photograph,
    measure_min_seconds,
    measure_process,
    simulate_observation,
)
from blurfit import Blur, Range, criteria, psf, search, solvers
from blurfit.cli.report import Section, write_report

KERNELS = {
    "gaussian": psf.gaussian(2.0),
    "elliptical": psf.elliptical(3.0, 0.5, 30.0),
    "disc": psf.disc(4.0),
    "airy": psf.airy(5.0),
    "box": psf.box(7.0),
    "moffat": psf.moffat(3.0, 3.0),
    "motion": psf.motion(11.0, 30.0),
}
LAMBDAS = {
    "gapg": 2e-6,
    "fista": 2.4e-4,
    "tv": 5e-4,
    "smooth_tv": 6e-4,
    "points": 1e-4,
    "wiener": 1e-2,
}
SPACE = {"psf_sigma": Range(0.5, 8, 9, True), "solver_lam": Range(1e-6, 10, 5, True)}
COMPILE = """
import blurfit, numpy
blurfit.solvers.gapg(y := numpy.ones((64, 64)), y > 0, blurfit.Blur([[1]]), lam=0)
"""


def build_workloads(size: int) -> dict[str, Callable[[], object]]:
    clean = load_photograph("coffee", (size, size))
    y, kept, blur = (
        simulate_observation(clean, KERNELS["gaussian"]),
        np.ones(clean.shape, bool),
        Blur(KERNELS["gaussian"]),
    )
    jobs: dict[str, Callable[[], object]] = {}
    for name, kernel in KERNELS.items():
        jobs[f"restore, psf={name}"] = partial(
            blurfit.restore, simulate_observation(clean, kernel), psf=name
        )
    for name, lam in LAMBDAS.items():
        jobs[f"solve, {name}"] = partial(getattr(solvers, name), y, kept, blur, lam=lam)
    jobs["solve, sure_let"] = partial(solvers.sure_let, y, kept, blur)
    estimate = partial(blurfit.select, y, solver=solvers.wiener, search=search.scan_and_refine)
    for name in ("sure", "gcv", "likelihood"):
        jobs[f"estimate, {name}"] = partial(estimate, SPACE, criterion=getattr(criteria, name))
    free = SPACE | {"solver_nu": Range(0.5, 4.5, 1)}
    jobs["estimate, gcv with free ν"] = partial(estimate, free, criterion=criteria.gcv)
    for name in ("holdout", "monte_carlo_sure", "whiteness"):
        jobs[f"one trial of smooth_tv, {name}"] = partial(
            blurfit.select,
            y,
            {"psf_sigma": 2.0, "solver_lam": 6e-4},
            solver=solvers.smooth_tv,
            criterion=getattr(criteria, name),
        )
    jobs["the HTML report"] = partial(write_temporary_report, blurfit.restore(y, psf="gaussian"), y)
    return jobs


def write_temporary_report(result: blurfit.Restoration, y: np.ndarray) -> None:
    with tempfile.TemporaryDirectory() as directory:
        planes = y[..., None], result.image[..., None]
        write_report(Path(directory) / "report.html", "image", [Section(result, *planes, 1.0)])


def run_benchmarks() -> Iterator[dict[str, Any]]:
    small, large = build_workloads(512), build_workloads(1536)
    for name in small:
        yield {
            "work": name,
            "512² (s)": measure_min_seconds(small[name], 2),
            "1536² (s)": measure_min_seconds(large[name], 1),
        }
    with tempfile.TemporaryDirectory() as directory:
        os.environ["NUMBA_CACHE_DIR"] = directory
        cold, warm = (measure_process("-c", COMPILE, cwd=directory)[0] for _ in range(2))
    yield {"work": "compiling gapg, once", "512² (s)": cold - warm}
