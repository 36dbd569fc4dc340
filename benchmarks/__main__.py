"""python -m benchmarks [SECTION...]: print a Markdown table for each section."""

import importlib
import os
import subprocess
import sys

from tabulate import tabulate

# The cores that each section may use.
SECTIONS = {
    "solvers": 1,
    "kernel": 1,
    "blind": 2,
    "study": 2,
    "scale": 2,
    "features": 1,
    "galaxies": 1,
    "volumes": 2,
}


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--here"]:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: SECTIONS[arguments[1]]])
        rows = list(importlib.import_module(f"benchmarks.{arguments[1]}").run_benchmarks())
        print(f"\n## {arguments[1]}\n\n{tabulate(rows, 'keys', 'github', floatfmt='.3g')}")
        return
    if unknown := set(arguments) - set(SECTIONS):
        sys.exit(f"unknown section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    # Without these, glibc returns each temporary array to the system, which slows NumPy unfairly.
    allocator = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
    for section in arguments or SECTIONS:
        command = [sys.executable, "-m", "benchmarks", "--here", section]
        subprocess.run(command, env=os.environ | allocator, check=True)


main(sys.argv[1:])
