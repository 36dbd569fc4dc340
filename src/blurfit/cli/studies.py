"""`blurfit archive`, `verify` and `compare`: the commands on finished studies."""

import argparse
import os
import tempfile
from contextlib import chdir
from pathlib import Path

from blurfit.cli.run import run_snakemake
from blurfit.pipeline import archive, comparison
from blurfit.pipeline.session import ARCHIVE_VARIABLE
from blurfit.pipeline.stored_study import load_study, open_study


def run_command(command: str, options: argparse.Namespace) -> int:
    """Return the exit status. A damaged study raises a ValueError or an OSError."""
    if command == "archive":
        return _archive_study(options.study, options.output)
    if command == "verify":
        return _verify_study(options.study, options.recompute)
    return _compare_studies(options.first, options.second)


def _archive_study(directory: Path, output: Path) -> int:
    if not isinstance(open_study(directory), Path):
        raise ValueError(f"{directory} is an archive already")
    if output.exists():
        raise ValueError(f"{output} exists; remove it, or give another name")
    archive.write_archive(directory, output)
    print(f"{output}: {output.stat().st_size / 1e6:,.1f} MB, with the inputs and plug-ins.")
    return 0


def _verify_study(path: Path, should_recompute: bool) -> int:
    root = open_study(path)
    if problems := archive.check_outputs(root):
        print("\n".join(f"{path}: {problem}" for problem in problems))
        return 1
    print(f"{path}: every file matches its checksum.")
    if not should_recompute:
        print(
            "Nothing was recomputed, and no plug-in was run. --recompute runs the study's plug-ins."
        )
        return 0
    stored = load_study(path)
    plugins = ", ".join(stored.provenance["plugins"]) or "none"
    print(f"Recomputing, which runs the study's plug-ins: {plugins}.", flush=True)
    with tempfile.TemporaryDirectory() as name:
        archive.unpack_study(root, directory := Path(name))
        os.environ[ARCHIVE_VARIABLE] = name
        with chdir(directory):
            if run_snakemake(["--cores", "all"]):
                return 1
        recomputed = load_study(directory / archive.RECOMPUTED_DIRECTORY)
    if differences := list(comparison.compare_tables(stored, recomputed)):
        keys = "commit", "python", "platform", "versions"
        before, after = ({key: s.provenance[key] for key in keys} for s in (stored, recomputed))
        print(
            "The recomputed tables differ:",
            *differences,
            *comparison.compare_provenance(before, after),
            sep="\n  ",
        )
        return 1
    print(f"{len(stored.tables)} tables match to {comparison.RELATIVE_TOLERANCE:.1%}, times aside.")
    return 0


def _compare_studies(first_path: Path, second_path: Path) -> int:
    first, second = load_study(first_path), load_study(second_path)
    sections = {
        "Provenance": comparison.compare_provenance(first.provenance, second.provenance),
        "Tables": comparison.compare_tables(first, second),
    }
    for title, lines in sections.items():
        print(f"{title}:", *(list(lines) or ["no difference"]), sep="\n  ")
    return 0
