"""What the main process does to a study's directory, before and after its jobs."""

import math
import shutil
import sys
from itertools import chain
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from blurfit.config.definition import Study
from blurfit.config.keys import SettingError
from blurfit.io.storage import write_bytes, write_json
from blurfit.pipeline.fingerprint import hash_bytes
from blurfit.pipeline.layout import Layout
from blurfit.pipeline.outputs import Output, read_input_paths, read_outputs, write_outputs
from blurfit.pipeline.plan import plan_study
from blurfit.pipeline.receipts import find_pending_jobs, read_receipt
from blurfit.pipeline.store import Store
from blurfit.pipeline.tasks import count_remaining_solves

MAX_REPORTED_FAILURES = 5


class Driver:
    """Plans a study. Nothing is written until `start_run`."""

    def __init__(self, study: Study) -> None:
        self.study, self.layout = study, Layout(study.directory)
        self._planned = plan_study(study)
        self.plan = self._planned.plan
        self._encoded_plan = msgspec.json.encode(self.plan)
        self.plan_path = self.layout.locate_spec(hash_bytes(self._encoded_plan))
        self._lock = FileLock(self.layout.work / "lock")  # the system releases it after a kill

    def describe_work(self, pending: set[str]) -> str:
        """Return one line that counts the searches, solves and jobs that remain."""
        jobs = self._planned.tasks_by_job
        tasks = [task for job in jobs if job in pending for task in jobs[job]]
        stored = {path.name for path in self.layout.store.glob("*")}
        counts = [
            count_remaining_solves(task, Store(self.layout.store / task.problem))
            if task.problem in stored
            else task.solve_count
            for task in tasks
        ]
        seconds = sum(t.seconds * n / t.solve_count for t, n in zip(tasks, counts, strict=True))
        search_count = sum(map(bool, counts))
        return (
            f"{self.layout.root}: {search_count:,} searches, about {sum(counts):,} solves "
            f"and {math.ceil(seconds / 60):,} core-minutes remain, in {len(pending):,} jobs."
        )

    def describe_dry_run(self) -> str:
        return self.describe_work(find_pending_jobs(self.plan, self.layout))

    def start_run(self) -> None:
        """Lock the directory, withdraw whatever is damaged or stale, and write the specs."""
        layout = self.layout
        self._refuse_links()
        layout.work.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise SettingError(f"another run is using {layout.root}; wait, or give name=") from None
        pending = find_pending_jobs(self.plan, layout)
        print(self.describe_work(pending), file=sys.stderr)
        for path in [*map(layout.locate_receipt, pending), *[layout.report] * bool(pending)]:
            _remove_path(path)
        for name in "scenes", "progress":
            _remove_path(layout.work / name)
        files = {layout.locate_spec(job): spec for job, spec in self._planned.specs.items()}
        for product in chain.from_iterable(self.plan.renders.values()):
            caption = f"{{% raw %}}{product.caption}{{% endraw %}}"  # Snakemake reads a template
            files[layout.locate_caption(product.kind, product.name)] = caption.encode()
        for path, content in (files | {self.plan_path: self._encoded_plan}).items():
            if not path.is_file() or path.read_bytes() != content:
                write_bytes(path, content)
        write_json(layout.input_paths, read_input_paths(layout) | self._planned.input_paths)
        write_outputs(layout, self._list_planned_outputs() | read_outputs(layout.root))
        if not pending:  # then Snakemake calls no hook
            self.finish_run()

    def finish_run(self) -> bool:
        """Record the checksums and remove outdated files. Return whether any search succeeded."""
        receipts = {job: read_receipt(self.layout, job) for job in self.plan.jobs}
        publishing = [receipts[job] for job in (self.plan.gather, *self.plan.renders)]
        if not all(publishing):  # Snakemake was asked for only some of the jobs
            return True
        checksums = {k: v for receipt in publishing if receipt for k, v in receipt.files.items()}
        outputs, planned = read_outputs(self.layout.root), self._list_planned_outputs()
        is_partial = bool(self.study.skipped_experiments)
        for name, output in list(outputs.items()):
            is_kept = is_partial and output.experiment not in self.study.experiments
            if name not in checksums and not (is_kept and (self.layout.root / name).exists()):
                _remove_path(self.layout.root / name)
                del outputs[name]
        for name in filter(lambda name: not name.startswith("work/"), checksums):
            outputs[name] = Output(planned.get(name, Output(None)).experiment, checksums[name])
        write_outputs(self.layout, outputs)
        self._remove_work_files(is_partial)
        failures = [line for receipt in receipts.values() if receipt for line in receipt.failures]
        return self._report_failures(failures)

    def report_crashes(self) -> None:
        """Name the case that each job was running when it died without a message."""
        for path in self.layout.work.glob("progress/*"):
            case = path.read_text("utf-8", "replace").strip()
            print(f"blurfit: a job crashed or was killed {case}", file=sys.stderr)

    def _refuse_links(self) -> None:
        """A link in someone else's study would lead a write or a deletion out of it."""
        root = self.layout.root
        for path in chain(root.glob("*"), root.glob("*/*"), self.layout.work.glob("*/*")):
            if path.is_symlink():
                raise SettingError(
                    f"{path} is a link; remove it. To move results, give results_dir="
                )

    def _list_planned_outputs(self) -> dict[str, Output]:
        layout = self.layout
        paths = dict.fromkeys(map(layout.locate_table, self.plan.tables), Output(None))
        for product in chain.from_iterable(self.plan.renders.values()):
            files = layout.locate_product(product.kind, product.name)
            paths |= dict.fromkeys(files, Output(product.experiment))
        return {layout.get_name(path): output for path, output in paths.items()}

    def _remove_work_files(self, is_partial: bool) -> None:
        """Remove half-written files and, after a whole study, those of earlier plans."""
        root, current = self.layout.root, {*self.plan.jobs, self.plan_path.stem}
        for pattern in ".partial-*", "*/.partial-*", "*/*/.partial-*":
            for path in root.glob(pattern):
                _remove_path(path)
        for name in () if is_partial else ("specs", "solved", "receipts"):
            for path in self.layout.work.glob(f"{name}/*"):
                if path.stem not in current:
                    _remove_path(path)

    def _report_failures(self, failures: list[str]) -> bool:
        if failures:
            lines = "\n  ".join(failures[:MAX_REPORTED_FAILURES])
            print(
                f"blurfit: trials failed in {len(failures):,} searches. The `error` columns have "
                f"the causes, and the same command tries them again.\n  {lines}",
                file=sys.stderr,
            )
        print(f"Figures and tables are in {self.layout.root.resolve()}", file=sys.stderr)
        search_count = sum(map(len, self._planned.tasks_by_job.values()))
        return not 0 < search_count == sum(line.startswith("no result") for line in failures)


def _remove_path(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
