"""Receipts: each finished job's checksums, from which a later run sees what to compute again."""

import re

import msgspec

from blurfit.io.storage import FORMAT_VERSION
from blurfit.pipeline.fingerprint import hash_file
from blurfit.pipeline.guard import are_imports_current
from blurfit.pipeline.layout import Layout
from blurfit.pipeline.specs import Plan

RELATIVE_PATH = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*")  # so none leads out of the study


class Receipt(msgspec.Struct):
    files: dict[str, str]  # the SHA-256 of each file that the job wrote or reused
    imports: dict[str, str]  # see `SourceGuard.check_sources`
    failures: list[str]  # one line for each search with a failed trial
    format_version: int = FORMAT_VERSION


def read_receipt(layout: Layout, job: str) -> Receipt | None:
    """Return a job's receipt, or None if it is missing or damaged."""
    try:
        return msgspec.json.decode(layout.locate_receipt(job).read_bytes(), type=Receipt)
    except OSError, ValueError, msgspec.DecodeError:
        return None


def find_pending_jobs(plan: Plan, layout: Layout) -> set[str]:
    """Return the jobs that have not finished, are damaged or stale, or depend on one that is."""
    pending: set[str] = set()
    for name, job in plan.jobs.items():
        is_auxiliary = name == plan.warm_up or name in plan.scene_jobs
        if not is_auxiliary and (not pending.isdisjoint(job.needs) or not _is_intact(layout, name)):
            pending.add(name)
    return pending


def _is_intact(layout: Layout, job: str) -> bool:
    if not (receipt := read_receipt(layout, job)) or receipt.failures or not receipt.files:
        return False
    return are_imports_current(receipt.imports) and all(
        RELATIVE_PATH.fullmatch(name) and hash_file(layout.root / name) == checksum
        for name, checksum in receipt.files.items()
    )
