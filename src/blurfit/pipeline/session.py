"""What the Snakefile asks for: the plan, and each job's files and resources."""

import json
import logging
import os
import sys
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from blurfit.config.definition import Study
from blurfit.config.keys import OVERRIDES_VARIABLE, SettingError, split_override
from blurfit.pipeline.layout import Layout
from blurfit.pipeline.slurm import compute_time_request
from blurfit.pipeline.specs import Plan

if TYPE_CHECKING:
    from blurfit.pipeline.driver import Driver

PLAN_VARIABLE = "BLURFIT_PLAN"
ARCHIVE_VARIABLE = "BLURFIT_RECOMPUTE"  # an unpacked archive, which replaces the overrides
BASE_MEGABYTES, BYTES_PER_PIXEL = 900, 400
ROUTINE_MESSAGES = (
    "Select jobs to",
    "Execute ",
    "Finished jobid",
    "Touching output",
    "Terminating processes",
)


def should_emit_log_record(record: logging.LogRecord) -> bool:
    """A logging filter that leaves one line of progress per job."""
    return not str(record.msg).startswith(ROUTINE_MESSAGES)


@cache  # the command line validates a study before the Snakefile asks for it
def get_study(working_directory: Path, *overrides: str) -> Study:
    if archive := os.environ.get(ARCHIVE_VARIABLE):
        from blurfit.pipeline.archive import rebuild_study

        return rebuild_study(Path(archive))
    from blurfit.config.studies import compose_study  # cluster jobs do not need Hydra

    return compose_study(*overrides)


class Session:
    """Only the main process has a `driver`. Cluster jobs read the Snakefile too."""

    def __init__(self, plan: Plan, driver: Driver | None = None) -> None:
        self.plan, self.driver, self.layout = plan, driver, Layout(Path(plan.directory))

    @classmethod
    def open_workflow(cls, workflow: Any) -> Session:
        if not workflow.is_main_process:
            return cls(msgspec.json.decode(Path(os.environ[PLAN_VARIABLE]).read_bytes(), type=Plan))
        from blurfit.pipeline.driver import Driver

        try:
            # Snakemake has read `name=1.10` as a number, so take the text as it was typed.
            typed = workflow.config_settings.config_args
            config = workflow.config | dict(split_override(t) for t in typed if "=" in t)
            overrides = [f"{key}={value}" for key, value in config.items()]
            overrides += json.loads(os.environ.get(OVERRIDES_VARIABLE, "[]"))
            driver = Driver(get_study(Path.cwd(), *overrides))
            os.environ[PLAN_VARIABLE] = str(driver.plan_path)
            os.environ["PYTHONSAFEPATH"] = "1"  # no job imports from the working directory
            if workflow.output_settings.dryrun:
                print(driver.describe_dry_run(), file=sys.stderr)
            else:
                driver.start_run()
        except (SettingError, OSError) as error:
            print(f"blurfit: {error}", file=sys.stderr)
            raise SystemExit(2) from None
        return cls(driver.plan, driver)

    def list_inputs(self, job: str) -> list[Path]:
        needs, scene_jobs = self.plan.jobs[job].needs, self.plan.jobs[job].scene_jobs
        return [
            *map(self.layout.locate_receipt, needs),
            *map(self.layout.locate_scenes, scene_jobs),
        ]

    def list_targets(self) -> list[Path]:
        products = chain.from_iterable(self.plan.renders.values())
        files = [path for p in products for path in self.layout.locate_product(p.kind, p.name)]
        return [*map(self.layout.locate_receipt, (self.plan.gather, *self.plan.renders)), *files]

    @cached_property
    def critical_path_seconds(self) -> dict[str, float]:
        """Each job's longest chain of work. Starting those first leaves short jobs for the end."""
        seconds = dict.fromkeys(self.plan.jobs, 0.0)
        for name, job in reversed(self.plan.jobs.items()):
            seconds[name] += job.seconds
            seconds |= {earlier: max(seconds[earlier], seconds[name]) for earlier in job.needs}
        return seconds

    def estimate_minutes(self, job: str, attempt: int) -> int:
        return compute_time_request(self.plan.jobs[job].seconds, attempt)

    def estimate_megabytes(self, job: str, attempt: int) -> int:
        details = self.plan.jobs[job]
        usual = BASE_MEGABYTES + details.pixel_count * BYTES_PER_PIXEL // 2**20
        return attempt * max(usual, details.resources.mem_mb)
