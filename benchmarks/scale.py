"""Planning and gathering a study of 100,000 solves."""

import tempfile
from collections.abc import Iterator
from typing import Any

from benchmarks.timing import list_job_specs, measure_process

COMMON = ["-m", "blurfit", "run", "study=custom", "refit=false"]
TEN_EACH = ["psf.sigma=2.0", "replicate=range(100)", "seed=range(100)"]
ONE_EACH = ["psf.sigma=2.0", "solver.lam=2e-6", "replicate=range(1000)", "seed=range(100)"]
CHEAP = ["size=32", "solver.max_iterations=1", "criterion.fill=zeros"]
RANGES = (
    "{noise.sd:{low:0.005,high:0.05},blur.sigma:{low:1,high:3},solver.lam:{low:1e-6,high:1e-5}}"
)
PLANS = {
    "10,000 searches of 10": TEN_EACH,
    "100,000 searches of 1": ONE_EACH,
    "a Sobol design of 100,000": [
        "psf.sigma=2.0",
        "design.samples=20000",
        f"design.factors={RANGES}",
    ],
}


def run_benchmarks() -> Iterator[dict[str, Any]]:
    for name, settings in PLANS.items():
        with tempfile.TemporaryDirectory() as directory:
            seconds, peak = measure_process(*COMMON, *settings, "--dry-run", cwd=directory)
            yield {"work": f"plan {name}", "s": seconds, "GB": peak}
    with tempfile.TemporaryDirectory() as directory:
        seconds, peak = measure_process(*COMMON, *TEN_EACH, *CHEAP, cwd=directory)
        yield {"work": "run 100,000 one-iteration solves at 32²", "s": seconds, "GB": peak}
        seconds, peak = measure_process(
            "-m", "blurfit.pipeline", *list_job_specs(directory, "gather"), cwd=directory
        )
        yield {"work": "gather them", "s": seconds, "GB": peak}
