"""Z-stacks, in iterations of scikit-image's `richardson_lucy` on the same volume and kernel."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from scipy import signal
from skimage.restoration import richardson_lucy

import blurfit
from benchmarks.timing import measure_min_seconds, measure_process
from blurfit import Blur, solvers
from blurfit.arrays import Image
from blurfit.simulation.specimens import Specimen, generate_specimen

VOXEL_SIZE = (0.25, 0.09, 0.09)
KERNEL = blurfit.psf.widefield(1.3, 0.52, 1.518, voxel_size=VOXEL_SIZE).astype(np.float32)
BLIND = ["psf=widefield", "psf.wavelength=0.52", "psf.refractive_index=1.518"]


def simulate_counts(kind: Specimen, shape: tuple[int, ...], peak: float) -> tuple[Image, Image]:
    rng = np.random.default_rng(5)
    scene = generate_specimen(kind, tuple(np.add(shape, KERNEL.shape) - 1), VOXEL_SIZE, rng)
    blurred = signal.fftconvolve(scene, KERNEL, "valid").clip(0)
    truth = scene[*(slice(radius, -radius) for radius in Blur(KERNEL).radii)]
    scale = peak / blurred.max()
    return rng.poisson(scale * blurred).astype(np.float32), scale * truth


def measure_iteration_seconds(y: Image) -> float:
    return measure_min_seconds(lambda: richardson_lucy(y, KERNEL, 3, clip=False)) / 3


def compare_solvers(kind: Specimen) -> dict[str, Any]:
    """Time `poisson` to the error of accelerated Richardson-Lucy at its best, on one thread."""
    from RedLionfishDeconv.RLDeconv3DScipy import doRLDeconvolution

    y, truth = simulate_counts(kind, (32, 128, 128), 300)
    arguments, lam = (
        (y, np.ones(y.shape, bool), Blur(KERNEL)),
        blurfit.restore(y, psf=KERNEL).weight,
    )

    def solve(solver: Callable[..., Any], count: int) -> float:
        return float(np.std(solver(*arguments, iterations=count).image - truth))

    target = min(solve(solvers.richardson_lucy, count) for count in (20, 30, 45, 65, 90, 130))
    poisson, unit = partial(solvers.poisson, lam=lam), measure_iteration_seconds(y)
    count = next(count for count in range(10, 200, 4) if solve(poisson, count) <= target)
    seconds = measure_min_seconds(partial(solve, poisson, count))
    errors = {n: np.std(doRLDeconvolution(y, KERNEL, niter=n) - truth) for n in (10, 30, 100)}
    best_count = min(errors, key=errors.__getitem__)
    return {
        "work": f"poisson to the baseline's best, {kind}: {count} evaluations",
        "s": seconds,
        "iterations": seconds / unit,
        "RedLionfish (s)": measure_min_seconds(
            partial(doRLDeconvolution, y, KERNEL, niter=best_count), 1
        ),
        "RedLionfish's loss (dB)": 20 * np.log10(errors[best_count] / target),
    }


def run_benchmarks() -> Iterator[dict[str, Any]]:
    yield from map(compare_solvers, ("filaments", "beads", "nuclei"))
    y = simulate_counts("filaments", (32, 512, 512), 300)[0]
    unit, levels = measure_iteration_seconds(y), (2 * y + 100).astype(np.uint16)
    with tempfile.TemporaryDirectory() as directory:
        tifffile.imwrite(Path(directory) / "psf.tif", KERNEL)
        for repeats, settings in (
            ((1, 1, 1), ["psf.file=psf.tif"]),
            ((1, 1, 1), BLIND),
            ((2, 4, 4), ["psf.file=psf.tif"]),
        ):
            stack = np.tile(levels, repeats)
            tifffile.imwrite(Path(directory) / "a.tif", stack)
            command = (
                "-m",
                "blurfit",
                "restore",
                "a.tif",
                "-o",
                "out",
                f"voxel_size={[*VOXEL_SIZE]}",
            )
            seconds, peak = measure_process(*command, *settings, cwd=directory)
            yield {
                "work": f"blurfit restore {settings[0]}, {' x '.join(map(str, stack.shape))}",
                "s": seconds,
                "iterations": seconds / unit / np.prod(repeats),
                "GB": peak,
            }
