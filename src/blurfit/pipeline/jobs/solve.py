"""The solve job: run a batch of searches, reusing every stored trial."""

import json
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

import msgspec

from blurfit.io.storage import read_json, write_json
from blurfit.pipeline.jobs.context import JobContext, JobResult
from blurfit.pipeline.jobs.degrade import load_scene
from blurfit.pipeline.jobs.task_runner import TaskRunner
from blurfit.pipeline.provenance import map_input_files
from blurfit.pipeline.specs import SolveSpec, Task
from blurfit.pipeline.store import Store
from blurfit.selection import Row
from blurfit.simulation.degradation import Scene, is_colour_shape


def run_job(spec: SolveSpec, context: JobContext) -> JobResult:
    layout = context.layout

    @lru_cache(1)
    def get_scene(key: str) -> Scene:
        return load_scene(layout.locate_scenes(spec.scene_jobs[key]), key)

    @cache
    def read_estimates(source_job: str) -> dict[str, Row]:
        results = read_json(layout.locate_output(source_job))["results"]
        return {result["columns"]["search_id"]: result["estimate"] for result in results}

    results, files, failures = [], [layout.locate_output(context.job)], []
    for problem, tasks in groupby(spec.tasks, lambda task: task.problem):
        store = Store(layout.store / problem, context.guard.check_sources)
        try:
            for task in tasks:
                labels = " ".join(f"{key}={label}" for key, label in task.labels.items())
                context.set_activity(f"in experiment {task.experiment}, {labels}")
                sources = {k: read_estimates(job)[name] for k, (job, name) in task.sources.items()}
                scene = get_scene(task.scene)
                trials, estimate = TaskRunner(task, scene, store).run_task(sources)
                failed = [row["error"] for row in trials if "error" in row]
                if (failed or "error" in estimate) and not task.grid_slice:
                    outcome = "no result" if "error" in estimate else f"{len(failed)} failed"
                    failures.append(
                        f"{outcome} {context.activity}: {estimate.get('error') or failed[0]}"
                    )
                config = _describe_config(task, spec.input_names)
                estimate = estimate | {"failed_trials": len(failed), "config": config}
                columns = _describe_columns(task, scene)
                results.append({"columns": columns, "trials": trials, "estimate": estimate})
        finally:
            store.flush_entries()
        files += store.paths
    write_json(files[0], {"results": results})
    return JobResult(files, failures)


def _describe_config(task: Task, input_names: dict[str, str]) -> str:
    """Return all that `verify --recompute` needs to repeat the search, as JSON."""
    case = msgspec.to_builtins(map_input_files(task.case, input_names.__getitem__))
    return json.dumps(case | {"noise_seed": task.noise_seed, "labels": task.labels})


def _describe_columns(task: Task, scene: Scene) -> Row:
    """Return the columns that are the same on every row of one search."""
    case, shape = task.case, scene.observed.shape
    height, width = shape[:2] if is_colour_shape(shape) else shape[-2:]
    columns: dict[str, Any] = {
        "experiment": task.experiment,
        "search_id": task.id,
        "scene": task.scene,
        "method": case.method or case.criterion.option,
        "replicate": case.replicate,
        "psf_choice": case.psf.option,
        "psf_family": case.psf.option,
        "solver": case.solver and case.solver.option,
        "criterion": case.criterion.option,
        "restorer": (restorer := case.restorer or case.solver) and restorer.option,
        "holdout_fraction": case.criterion.values.get("holdout_fraction"),
    }
    for key, component in ("blur", case.blur), ("noise", case.noise):
        if component and case.has_truth:
            columns[key] = component.option
            columns |= {f"{key}_{name}": value for name, value in component.values.items()}
    columns |= task.labels | {"seed": task.seed, "noise_seed": task.noise_seed}
    columns |= {"size": task.size, "image_height": height, "image_width": width}
    return {name: value for name, value in columns.items() if value is not None}
