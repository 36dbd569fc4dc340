"""Slurm's time requests, and the jobs that a killed run left behind."""

import math
import shutil
import subprocess
import sys
import time
from pathlib import Path

from blurfit.config.keys import SettingError
from blurfit.pipeline.fingerprint import hash_bytes

CANCEL_TIMEOUT_SECONDS = 300


def compute_time_request(seconds: float, attempt: int) -> int:
    """Return minutes: five times the estimate, for slow nodes, and doubled on each retry."""
    return int(2 ** (attempt - 1) * (5 + math.ceil(5 * seconds / 60)))


def get_job_name_prefix(directory: Path) -> str:
    """Return the start of the name of every Slurm job that writes to this directory."""
    return f"blurfit-{hash_bytes(bytes(directory.resolve()))[:12]}"


def cancel_orphaned_jobs(directory: Path) -> None:
    """Cancel the user's jobs for `directory`, and wait until they end. Hold its lock."""
    prefix = get_job_name_prefix(directory)
    deadline = time.monotonic() + CANCEL_TIMEOUT_SECONDS
    if jobs := _list_jobs(prefix):
        print(f"Cancelling {len(jobs):,} Slurm jobs of an earlier run.", file=sys.stderr)
        subprocess.run(["scancel", *jobs], check=False)  # one may have ended meanwhile
    while jobs and (jobs := _list_jobs(prefix)):
        if time.monotonic() > deadline:
            raise SettingError(f"the Slurm jobs {', '.join(jobs)} of an earlier run have not ended")
        time.sleep(2)


def _list_jobs(prefix: str) -> list[str]:
    if not shutil.which("squeue"):
        raise SettingError("--slurm needs Slurm's commands, and squeue is not on PATH")
    command = ["squeue", "--me", "--noheader", "--format", "%i %j"]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        raise SettingError(f"squeue failed: {' '.join(process.stderr.split())}")
    jobs = (line.partition(" ") for line in process.stdout.splitlines())
    return [job for job, _, name in jobs if name.startswith(prefix)]
