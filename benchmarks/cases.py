"""python -m benchmarks.cases PHOTOGRAPHS DIRECTORY [COUNT]: the cases of `study=evaluation`.

PHOTOGRAPHS is the output of `benchmarks.photographs`. No fitted parameter has seen its images.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from blurfit.simulation.datasets import load_grey_image
from blurfit.simulation.random_cases import Mix, generate_case

SEED = 1  # training uses 0


def sample_photograph(photographs, rng):
    return photographs[rng.integers(len(photographs))]


def write_cases(photograph_directory, directory, count=1000):
    photographs = [load_grey_image(path) for path in sorted(photograph_directory.glob("*.png"))]
    directory.mkdir(parents=True, exist_ok=True)
    rows = []
    for index in range(count):
        rng = np.random.default_rng([SEED, index])
        case = generate_case(rng, partial(sample_photograph, photographs), Mix())
        paths = {name: f"{index:04}_{name}.tif" for name in ("observed", "truth", "kernel")}
        for name, path in paths.items():
            tifffile.imwrite(directory / path, getattr(case, name))
        rows.append(paths | case.labels)
    pd.DataFrame(rows).to_csv(directory / "manifest.csv", index=False)


if __name__ == "__main__":
    write_cases(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
