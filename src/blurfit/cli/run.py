"""`blurfit run`: validate a study, then hand it to Snakemake."""

import argparse
import importlib.util
import json
import os
import signal
from pathlib import Path
from types import FrameType

from blurfit.config.keys import OVERRIDES_VARIABLE, ROOT, SettingError
from blurfit.pipeline.session import get_study
from blurfit.pipeline.slurm import get_job_name_prefix

PROFILES = ROOT / "workflow" / "profiles"
SLURM_BATCH_SECONDS = 300  # as in its profile


def run_study(options: argparse.Namespace, snakemake_flags: list[str]) -> int:
    """Return the exit status."""
    overrides = options.arguments + [f"config_dir={options.config_dir}"] * bool(options.config_dir)
    defaults = [f"batch_seconds={SLURM_BATCH_SECONDS}"] * options.slurm
    study = get_study(Path.cwd(), *defaults, *overrides)
    if options.dry_run and not snakemake_flags:
        from blurfit.pipeline.driver import Driver

        print(Driver(study).describe_dry_run())
        return 0
    os.environ[OVERRIDES_VARIABLE] = json.dumps(overrides)
    flags: list[object] = (
        build_slurm_flags(study.directory) if options.slurm else ["--cores", "all"]
    )
    flags += snakemake_flags
    if options.dry_run:
        flags += ["--dry-run"]
    elif options.report:
        flags += ["--report-after-run", "--report", study.directory / "report.html"]
    return run_snakemake(flags)


def build_slurm_flags(directory: Path) -> list[object]:
    """Return Snakemake's flags for submitting the jobs that write to `directory`."""
    if not importlib.util.find_spec("snakemake_executor_plugin_slurm"):
        raise SettingError('--slurm needs Snakemake\'s Slurm plugin: pip install "blurfit[slurm]"')
    # Snakemake's own report of a failed job gives the path of Slurm's log.
    flags = ["--profile", PROFILES / "slurm", "--quiet", "host", "reason"]
    return [*flags, "--slurm-jobname-prefix", get_job_name_prefix(directory)]


def run_snakemake(flags: list[object], snakefile: Path = ROOT / "Snakefile") -> int:
    """Return the exit status of a shipped workflow, or raise KeyboardInterrupt."""
    from snakemake import cli, logging  # slow to import, so after validation

    interrupts = []

    def handle_interrupt(number: int, frame: FrameType | None) -> None:
        interrupts.append(number)
        logging.logger.disabled = True  # it would report each stopped job as a failure
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, handle_interrupt)
    flags = ["--snakefile", snakefile, "--workflow-profile", PROFILES / "default", *flags]
    try:
        cli.main([*map(str, flags)])
    except SystemExit as exit_request:
        if not interrupts:
            return int(exit_request.code or 0)
    raise KeyboardInterrupt
