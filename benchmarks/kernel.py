"""One GAPG iteration at 512², beside NumPy with OpenCV and beside the machine's limits."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from benchmarks.published_loop import run_reference_gapg
from benchmarks.timing import load_photograph, measure_min_seconds, simulate_observation
from blurfit import Blur, psf, solvers

KERNEL, ITERATIONS = psf.gaussian(2.0, size=19), 200
MULTIPLY_ADDS = 4 * 11 + 12  # per pixel: four passes of the filter, and the update
ARRAYS_MOVED = 13  # per iteration: nine read and four written


def build_problem() -> tuple[np.ndarray, np.ndarray]:
    y = simulate_observation(load_photograph("camera", (512, 512)), KERNEL)
    return y, np.random.default_rng(0).random(y.shape) < 0.8


def measure_reference_seconds(precision: type) -> float:
    cv2.setNumThreads(1)
    y, kept = build_problem()
    start, taps = y.astype(precision), KERNEL.sum(axis=0)
    return measure_min_seconds(lambda: run_reference_gapg(start, kept, taps, 2e-6, 50), 5) / 50


def run_benchmarks() -> Iterator[dict[str, Any]]:
    y, kept = build_problem()
    settings: dict[str, Any] = {"lam": 2e-6, "tol": 0, "max_iterations": ITERATIONS}
    own_seconds = (
        measure_min_seconds(lambda: solvers.gapg(y, kept, Blur(KERNEL), **settings), 7) / ITERATIONS
    )
    matrix = np.ones((1024, 1024), np.float32)
    multiply_add = measure_min_seconds(lambda: matrix @ matrix, 10) / 1024**3
    source, copy = np.ones((2, 3 * y.size), np.float32)
    move = measure_min_seconds(lambda: np.add(source, 1, out=copy), 50) / 6
    for name, seconds in {
        "blurfit": own_seconds,
        "tidy float32 NumPy with OpenCV": measure_reference_seconds(np.float32),
        "its arithmetic, at BLAS's rate": multiply_add * MULTIPLY_ADDS * y.size,
        "its memory traffic, at a streaming loop's rate": move * ARRAYS_MOVED,
    }.items():
        yield {"one iteration": name, "ms": 1e3 * seconds, "ratio": seconds / own_seconds}
