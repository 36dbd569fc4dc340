"""The login node's part: find the files that remain, submit them in batches, and report."""

import argparse
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path

from filelock import FileLock, Timeout

from blurfit.cli import restore
from blurfit.cli.cluster.estimates import estimate_megabytes, estimate_seconds
from blurfit.cli.cluster.plan import (
    RUN_VARIABLE,
    WORK_NAME,
    Plan,
    RunDirectory,
    Settings,
    Task,
    read_record,
    write_record,
)
from blurfit.cli.cluster.receipts import ResultIndex
from blurfit.cli.cluster.settings import ResolvedSettings, resolve_settings
from blurfit.cli.directory_names import get_stem, iter_directory_names
from blurfit.cli.run import SLURM_BATCH_SECONDS, build_slurm_flags, run_snakemake
from blurfit.config.composition import parse_overrides
from blurfit.config.keys import ROOT, SettingError
from blurfit.config.values import validate_value
from blurfit.io.images import read_shapes
from blurfit.pipeline.plan import MAX_JOBS, split_batches
from blurfit.pipeline.slurm import cancel_orphaned_jobs, get_job_name_prefix
from blurfit.quantities import Positive

RUNS = Path(".snakemake/blurfit")
DRY_RUN_FLAGS = {"-n", "--dry-run", "--dryrun"}


def restore_on_slurm(
    paths: list[Path], overrides: list[str], options: argparse.Namespace, snakemake_flags: list[str]
) -> int:
    """Return the exit status, which is 1 if any file has no good result."""
    batch_overrides = [text for text in overrides if text.startswith("batch_seconds=")]
    batch_seconds = parse_overrides(batch_overrides).get("batch_seconds", SLURM_BATCH_SECONDS)
    batch_seconds = validate_value("batch_seconds", Positive, batch_seconds)
    settings = Settings(
        [text for text in overrides if text not in batch_overrides],
        *(path and str(path) for path in (options.config_dir, options.like)),
    )
    resolved, output = resolve_settings(settings), options.output
    flags = [*build_slurm_flags(output), *snakemake_flags]
    is_dry_run = not DRY_RUN_FLAGS.isdisjoint(snakemake_flags)
    restore.configure_process()
    paths, failed = restore.list_input_files(paths)
    with _open_run(output, is_dry_run) as run:
        tasks, has_errors = _list_remaining_tasks(paths, output, resolved, not settings.like)
        seconds = sum(task.seconds for task in tasks)
        # Files of similar size share a job, so that a small one does not hold a large one's memory.
        ordered = sorted(tasks, key=attrgetter("seconds"), reverse=True)
        limit = max(batch_seconds, seconds / MAX_JOBS)
        jobs = list(split_batches(ordered, attrgetter("seconds"), limit))
        print(
            f"{output}: {len(tasks):,} of {len(paths):,} files and about {seconds / 60:,.0f} "
            f"core-minutes remain, in {len(jobs):,} jobs.",
            file=sys.stderr,
        )
        if jobs:
            write_record(run.plan, Plan(str(output), settings, resolved.resources, jobs))
            os.environ |= {RUN_VARIABLE: str(run.path), "PYTHONSAFEPATH": "1"}
            status = run_snakemake(flags, ROOT / "workflow/restore.smk")
            failed |= bool(status) if is_dry_run else not _print_outcomes(tasks, run)
    return int(failed or has_errors)


@contextmanager
def _open_run(output: Path, is_dry_run: bool) -> Iterator[RunDirectory]:
    """Lock `output`, clear what a killed run left, and yield a directory for this run alone."""
    work, runs = output / WORK_NAME, RUNS / get_job_name_prefix(output)
    run, lock = RunDirectory(runs / uuid.uuid4().hex), FileLock(work / "lock")
    try:
        work.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)  # the system releases it after a kill
        if not is_dry_run:
            cancel_orphaned_jobs(output)
            for stale in [runs, *work.glob(".partial-*")]:
                shutil.rmtree(stale, ignore_errors=True)
        run.path.mkdir(parents=True)
        yield run
    except Timeout:
        raise SettingError(f"another run is using {output}; wait, or give another -o") from None
    except OSError as error:
        raise SettingError(str(error)) from None
    finally:
        shutil.rmtree(run.path, ignore_errors=True)
        lock.release()


def _list_remaining_tasks(
    paths: list[Path], output: Path, resolved: ResolvedSettings, has_search: bool
) -> tuple[list[Task], bool]:
    """Return a task for each file with no current result, and whether a result had diverged."""
    index = ResultIndex(output, resolved.hash)
    tasks, used_names, has_diverged = list[Task](), set(index.names), False
    for path in paths:
        if not (found := index.find_result(path)):
            name = next(n for n in iter_directory_names(get_stem(path)) if n not in used_names)
            used_names.add(name)
            shapes = read_shapes(path)
            seconds = estimate_seconds(shapes, has_search, resolved.has_criterion)
            tasks.append(Task(len(tasks), str(path), name, seconds, estimate_megabytes(shapes)))
        elif found[1].diverged:
            restore.print_outcome(path, restore.describe_directory(path, found[0], True))
            has_diverged = True
    return tasks, has_diverged


def _print_outcomes(tasks: list[Task], run: RunDirectory) -> bool:
    """Print what a local run would have, and return whether every file was restored."""
    started = [task for task in tasks if run.locate_outcome(task).exists()]
    outcomes = [read_record(run.locate_outcome(task), restore.Outcome) for task in started]
    for task, outcome in zip(started, outcomes, strict=True):
        restore.print_outcome(Path(task.path), outcome)
    if count := len(tasks) - len(started):
        print(f"blurfit: no job reached {count:,} files; the same command resumes", file=sys.stderr)
    return not count and not any(outcome.error for outcome in outcomes)
