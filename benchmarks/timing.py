"""Timers and test images for the benchmarks."""

import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

from blurfit import Blur
from blurfit.arrays import Image
from blurfit.io.storage import read_json
from blurfit.simulation import datasets

# A small parent, since Linux starts a child's peak memory at its parent's.
MEASURE_SCRIPT = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:])
print(code, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure_min_seconds(function: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(function, number=1, repeat=repeats))


def measure_process(*arguments: object, cwd: str | Path, status: int = 0) -> tuple[float, float]:
    """Return the seconds and peak gigabytes of `python ARGUMENTS...`, or of its largest child."""
    command = [sys.executable, "-c", MEASURE_SCRIPT, sys.executable, *map(str, arguments)]
    finished = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True)
    code, seconds, kilobytes = map(float, finished.stdout.split()[-3:])
    if code != status:
        raise RuntimeError(finished.stderr)
    return seconds, kilobytes / 1e6


def list_job_specs(directory: str, kind: str) -> list[Path]:
    """Return the jobs of one kind that a study run in `directory` has planned."""
    paths = Path(directory).glob("results/*/work/specs/*.json")
    return [path for path in paths if read_json(path).get("spec", {}).get("type") == kind]


def load_photograph(name: str, shape: tuple[int, int]) -> Image:
    """Return a bundled photograph, cropped or mirrored out to a shape."""
    image = datasets.load_grey_image(datasets.list_bundled_images()[name])
    widths = [
        (0, max(0, expected - actual)) for expected, actual in zip(shape, image.shape, strict=True)
    ]
    return np.pad(image, widths, "symmetric")[: shape[0], : shape[1]].astype(np.float32)


def simulate_observation(clean: Image, kernel: Image, seed: int = 1) -> Image:
    noise = np.random.default_rng(seed).standard_normal(clean.shape, np.float32)
    return Blur(kernel)(clean) + 0.01 * noise
