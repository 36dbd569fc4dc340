"""Stars on simulated galaxies: the figures of docs/astronomy.md, with 95% intervals."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from skimage.restoration import richardson_lucy

import blurfit
from blurfit.analysis.intervals import estimate_mean
from blurfit.arrays import Image
from blurfit.simulation.galaxies import GalaxyField, score_galaxy_restoration, simulate_galaxy_field

SEEDS = range(1000, 1040)  # none was used to design the solver
MAX_ERROR_RATIO, MIN_RING_LEVEL, MAX_FLUX_ERROR = 0.8, 0.7, 0.02


def run_richardson_lucy(field: GalaxyField) -> Image:
    margin = len(field.kernel)
    padded = np.pad(field.observed, margin, "symmetric")
    restored = richardson_lucy(padded, field.kernel.astype(np.float32), num_iter=30, clip=False)
    return np.asarray(restored[margin:-margin, margin:-margin])


RESTORERS: dict[str, Callable[[GalaxyField], Image]] = {
    "richardson_lucy, 30 iterations, PSF given": run_richardson_lucy,
    "restore, PSF given": lambda field: blurfit.restore(field.observed, psf=field.kernel).image,
    "restore, no settings": lambda field: blurfit.restore(field.observed).image,
}


def format_scores(values: pd.Series, worst: float, meets_target: pd.Series) -> str:
    mean, low, high = estimate_mean(values)
    counts = f"{meets_target.sum()} of {len(values)} on target"
    return f"{mean:.3f} ({low:.3f} to {high:.3f}); worst {worst:.3f}; {counts}"


def run_benchmarks() -> Iterator[dict[str, Any]]:
    fields = [simulate_galaxy_field(np.random.default_rng(seed)) for seed in SEEDS]
    reference_seconds = None
    for name, restore in RESTORERS.items():
        restore(fields[0])  # compiles the kernels
        started = time.process_time()
        images = [restore(field) for field in fields]
        seconds = time.process_time() - started
        reference_seconds = reference_seconds or seconds
        scores = pd.DataFrame(map(score_galaxy_restoration, fields, images, strict=True))
        errors, rings, fluxes = scores.error_ratio, scores.ring_level, scores.flux_error.dropna()
        yield {
            "method": name,
            "error ratio": format_scores(errors, errors.max(), errors <= MAX_ERROR_RATIO),
            "ring level": format_scores(rings, rings.min(), rings >= MIN_RING_LEVEL),
            "flux error": format_scores(fluxes, fluxes.max(), fluxes <= MAX_FLUX_ERROR),
            "CPU time ratio": seconds / reference_seconds,
        }
