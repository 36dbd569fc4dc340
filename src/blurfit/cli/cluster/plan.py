"""What the driver tells the workflow and its jobs. Fast to import."""

import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from blurfit.config.case import Resources
from blurfit.io.storage import write_bytes

RUN_VARIABLE = "BLURFIT_RESTORE_RUN"  # the path of the `RunDirectory`
WORK_NAME = ".blurfit"  # in the output directory, for the lock and the unfinished results


class Task(Struct):
    index: int
    path: str
    directory_name: str  # reserved, so that it does not depend on which job finishes first
    seconds: float  # estimated, on one core
    megabytes: int


class Settings(Struct):
    overrides: list[str]
    config_dir: str | None
    like: str | None


class Plan(Struct):
    output: str
    settings: Settings
    resources: Resources  # that plug-ins declare
    jobs: list[list[Task]]


class RunDirectory:
    """One run's files. Their paths are the only ones that reach Snakemake or a shell."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.plan = self.path / "plan.json"

    def locate_outcome(self, task: Task) -> Path:
        return self.path / f"outcomes/{task.index}.json"

    def locate_marker(self, job: int | str) -> Path:
        return self.path / f"jobs/{job}.done"


def write_record(path: Path, record: Any) -> None:
    """Write JSON with the standard library, since msgspec refuses names that are not UTF-8."""
    write_bytes(path, json.dumps(msgspec.to_builtins(record)).encode())


def read_record[T](path: Path, record_type: type[T]) -> T:
    return msgspec.convert(json.loads(path.read_bytes()), record_type)
