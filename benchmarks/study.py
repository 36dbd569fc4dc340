"""The paper study from a clean directory, beside the published loop."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.kernel import measure_reference_seconds
from benchmarks.timing import list_job_specs, measure_process
from blurfit import read_table
from blurfit.io.storage import read_json

PUBLISHED_ITERATIONS, CORES = 262_000, 2


def run_benchmarks() -> Iterator[dict[str, Any]]:
    published = PUBLISHED_ITERATIONS * measure_reference_seconds(np.float64)
    with tempfile.TemporaryDirectory() as directory:
        seconds, _ = measure_process("-m", "blurfit", "run", cwd=directory)
        tables = Path(directory) / "results" / "paper" / "tables"
        trials, estimates = (read_table(tables / f"{t}.parquet") for t in ("trials", "estimates"))
        # A trial that two searches share was solved once. `restore` is timed as a whole.
        solving = trials.query("method != 'default'")["seconds"].drop_duplicates().sum()
        solving += estimates["restore_seconds"].drop_duplicates().sum()
        yield {
            "work": "paper",
            "s": seconds,
            "published loop (s)": published,
            "ratio": published / seconds,
            "share not solving": 1 - solving / CORES / seconds,
        }
        yield {
            "work": "paper, again",
            "s": measure_process("-m", "blurfit", "run", cwd=directory)[0],
        }
        for spec in list_job_specs(directory, "render"):
            names = ", ".join(product["name"] for product in read_json(spec)["spec"]["products"])
            seconds, _ = measure_process("-m", "blurfit.pipeline", spec, cwd=directory)
            yield {"work": f"draw {names}", "s": seconds}
        yield {
            "work": "smoke",
            "s": measure_process("-m", "blurfit", "run", "study=smoke", cwd=directory)[0],
        }
