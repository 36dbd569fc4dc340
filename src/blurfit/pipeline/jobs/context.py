"""What a job is given besides its spec, and what it returns."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from blurfit.pipeline.guard import SourceGuard
from blurfit.pipeline.layout import Layout


class JobResult(NamedTuple):
    files: Sequence[Path]  # all that it wrote or reused; damage to one makes the job run again
    failures: Sequence[str] = ()


class JobContext:
    def __init__(self, job: str, layout: Layout, guard: SourceGuard) -> None:
        self.job, self.layout, self.guard = job, layout, guard
        self.activity = "while starting"
        self._path = layout.locate_progress(job)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)

    def set_activity(self, activity: str) -> None:
        """Record what the job is doing, on disk too, in case a segmentation fault ends it."""
        self.activity = activity
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        os.write(self._descriptor, activity.encode()[:512].ljust(512))

    def clear_activity(self) -> None:
        os.close(self._descriptor)
        self._path.unlink(missing_ok=True)
