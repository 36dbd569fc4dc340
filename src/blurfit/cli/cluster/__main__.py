"""Run one job of the plan: `python -P -m blurfit.cli.cluster JOB`.

It exits 1, so that Snakemake retries it with more memory, only if a file's process died.
"""

import multiprocessing
import os
import signal
import sys
from itertools import chain
from pathlib import Path

from blurfit.cli import restore
from blurfit.cli.cluster import receipts
from blurfit.cli.cluster.plan import (
    RUN_VARIABLE,
    WORK_NAME,
    Plan,
    RunDirectory,
    Task,
    read_record,
    write_record,
)
from blurfit.cli.cluster.settings import ResolvedSettings, resolve_settings
from blurfit.cli.directory_names import get_stem, iter_directory_names, move_to_unused_name
from blurfit.config.keys import SettingError


def run_job(run: RunDirectory, job: int) -> bool:
    """Return whether every file has an outcome that a retry would not change."""
    plan = read_record(run.plan, Plan)
    settings, output = resolve_settings(plan.settings), Path(plan.output)
    restore.configure_process()
    index, is_complete = receipts.ResultIndex(output, settings.hash), True
    # A file that exhausted the time limit of an earlier attempt must not hold up the others again.
    for task in sorted(plan.jobs[job], key=lambda task: run.locate_outcome(task).exists()):
        path, outcome_path = Path(task.path), run.locate_outcome(task)
        if outcome_path.exists() and (found := index.find_result(path)):  # by an earlier attempt
            if not read_record(outcome_path, restore.Outcome).summary:
                outcome = restore.describe_directory(path, found[0], found[1].diverged)
                write_record(outcome_path, outcome)
            continue
        write_record(outcome_path, restore.Outcome(error="its job was cancelled or timed out"))
        # A process of its own, so that a crash or the out-of-memory killer spares the other files.
        process = multiprocessing.get_context("fork").Process(
            target=_run_task, args=(task, output, settings, outcome_path)
        )
        process.start()
        process.join()
        if code := process.exitcode:
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            error = f"its process crashed or ran out of memory ({cause})"
            write_record(outcome_path, restore.Outcome(error=error))
            is_complete = False
        restore.print_outcome(path, read_record(outcome_path, restore.Outcome))
    return is_complete


def _run_task(task: Task, output: Path, settings: ResolvedSettings, outcome_path: Path) -> None:
    path = Path(task.path)

    def publish_results(directory: Path, diverged: bool) -> Path:
        if not source or receipts.get_file_state(path) != source.state:
            raise ValueError("it changed while it was being restored, so no result was kept")
        receipts.write_receipt(directory, source, settings.hash, diverged)
        names = chain([task.directory_name], iter_directory_names(get_stem(path)))
        return move_to_unused_name(directory, output, names)

    try:
        source = receipts.describe_input(path) if path.is_file() else None
        outcome = restore.restore_file(path, settings.restorer, output / WORK_NAME, publish_results)
    except MemoryError:
        raise
    except Exception as error:  # plug-ins can raise anything
        outcome = restore.describe_error(path, error)
    write_record(outcome_path, outcome)


if __name__ == "__main__":
    try:
        sys.exit(not run_job(RunDirectory(os.environ[RUN_VARIABLE]), int(sys.argv[1])))
    except SettingError as error:
        sys.exit(f"blurfit: {error}")
