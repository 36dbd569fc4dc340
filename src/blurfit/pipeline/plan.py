"""Which jobs a study needs. Each job gets an immutable spec, named by the hash of its content."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple, replace

from blurfit.config.binding import build_space, list_sources
from blurfit.config.case import Component, Resources
from blurfit.config.definition import Study
from blurfit.config.keys import SettingError
from blurfit.pipeline import provenance, specs
from blurfit.pipeline.fingerprint import hash_bytes, hash_file_once
from blurfit.pipeline.products import group_products
from blurfit.pipeline.sources import Sources, find_sources
from blurfit.pipeline.specs import Job, Plan, Product, Spec, SpecFile, Task
from blurfit.pipeline.tasks import TaskBuilder, find_trial_sources

MAX_SOLVES = 5_000_000
MAX_JOBS = 900
SCENE_PIXELS = 50_000_000  # per degrade job: 600 MB on disk until its solves are done


class PlannedStudy(NamedTuple):
    plan: Plan
    specs: dict[str, bytes]  # each job's, encoded
    tasks_by_job: dict[str, list[Task]]  # without the slices of a grid
    input_paths: dict[str, str]  # by SHA-256


def plan_study(study: Study) -> PlannedStudy:
    return _Planner(study).build_plan()


class _Planner:
    def __init__(self, study: Study) -> None:
        self._study, self._builder = study, TaskBuilder()
        self._specs: dict[str, bytes] = {}
        self._jobs: dict[str, Job] = {}
        self._scene_jobs: dict[str, str] = {}
        self._task_jobs: dict[str, str] = {}

    def build_plan(self) -> PlannedStudy:
        study, experiments = self._study, self._study.experiments
        by_experiment = {
            name: [self._builder.build_task(name, *pair) for pair in experiment.cases]
            for name, experiment in experiments.items()
        }
        tasks = [task for group in by_experiment.values() for task in group]
        if (solve_count := sum(task.solve_count for task in tasks)) > MAX_SOLVES:
            raise SettingError(f"the study has {solve_count:,} solves; the limit is {MAX_SOLVES:,}")
        batch_seconds = max(study.batch_seconds, sum(task.seconds for task in tasks) / MAX_JOBS)
        scene_jobs = self._plan_scenes()
        solve_jobs: dict[str, list[Task]] = {}
        index = _SourceIndex(by_experiment)
        # Neighbouring experiments share jobs if they wait for the same others.
        for _, wave in groupby(tasks, lambda task: set(list_sources(task.case).values())):
            by_resources: dict[Resources, list[Task]] = {}
            for task in wave:
                resources = merge_resources(task.case.list_components())
                by_resources.setdefault(resources, []).append(
                    index.link_task(task, self._task_jobs)
                )
            for group in by_resources.values():
                solve_jobs |= self._plan_solves(group, batch_seconds)
        simulation_jobs = {
            name: self._add_job(specs.SimulateSpec(simulation), components=[simulation], seconds=5)
            for name, experiment in experiments.items()
            if (simulation := experiment.definition.simulation)
        }
        products = group_products(study)
        description, input_paths = provenance.describe_study(study, products)
        gather = self._add_job(
            specs.GatherSpec(
                [*solve_jobs], simulation_jobs, description, study.skipped_experiments
            ),
            needs=[*solve_jobs, *simulation_jobs.values()],
        )
        tables = ["trials", "estimates", *simulation_jobs]
        tables += ["images"] * any(task.case.keep_images for task in tasks)
        renders = {self._add_render(group, gather): group for group in products}
        warm_up = self._add_job(specs.WarmUpSpec())
        plan = Plan(str(study.directory), warm_up, scene_jobs, gather, tables, renders, self._jobs)
        return PlannedStudy(plan, self._specs, solve_jobs, input_paths)

    def _add_job(
        self,
        spec: Spec,
        *,
        components: Iterable[Component] = (),
        sources: Iterable[Sources] = (),
        inputs: Iterable[str] = (),
        seconds: float = 2,  # a job's imports
        pixel_count: int = 0,
        needs: Iterable[str] = (),
        scene_jobs: Iterable[str] = (),
    ) -> str:
        """Return the job's name. `sources` default to those of the job's module."""
        components = list({id(component): component for component in components}.values())
        sources = list(sources) or [
            find_sources(f"blurfit.pipeline.jobs.{spec.__struct_config__.tag}")
        ]
        sources += [find_sources(target) for target in {c.target for c in components} if target]
        distinct = {one.hash: one for one in sources}
        paths: list[str | Path] = [path for one in distinct.values() for path in one.files.values()]
        paths += [*inputs, *(file for component in components for file in component.list_files())]
        hashes = {str(path): hash_file_once(path) for path in paths}
        config_dir = str(self._study.config_dir) if self._study.config_dir else None
        content = SpecFile(
            str(self._study.directory),
            config_dir,
            dict(sorted(hashes.items())),
            sorted(distinct),
            spec,
        )
        job = hash_bytes(encoded := msgspec.json.encode(content))
        self._specs[job] = encoded
        dependencies = sorted(set(needs)), sorted(set(scene_jobs))
        self._jobs[job] = Job(seconds, pixel_count, merge_resources(components), *dependencies)
        return job

    def _plan_scenes(self) -> list[str]:
        scenes, jobs = list(self._builder.scenes.values()), []
        limit = max(SCENE_PIXELS, sum(math.prod(scene.shape) for scene in scenes) // 50)
        for batch in split_batches(scenes, lambda scene: math.prod(scene.shape), limit):
            components = [
                c for scene in batch if scene.noise for c in (scene.blur, scene.noise) if c
            ]
            inputs = {path for scene in batch for path in (scene.image, scene.truth) if path}
            jobs.append(
                self._add_job(specs.DegradeSpec(batch), components=components, inputs=inputs)
            )
            self._scene_jobs |= {scene.key: jobs[-1] for scene in batch}
        return jobs

    def _plan_solves(self, tasks: list[Task], batch_seconds: float) -> dict[str, list[Task]]:
        """A long grid is first scanned in slices; its own job then finds every trial stored."""
        slice_jobs: dict[str, list[str]] = {}
        seconds = {task.id: task.seconds for task in tasks}
        for task in tasks:
            count = min(int(task.seconds / batch_seconds), task.solve_count)
            if count > 1 and task.case.is_grid:
                parts = [replace(task, grid_slice=(i, count)) for i in range(count)]
                slice_jobs[task.id] = [self._add_solve([p], task.seconds / count) for p in parts]
                seconds[task.id] /= 5 * count

        def get_seconds(task: Task) -> float:
            return seconds[task.id]

        batches = list(split_batches(tasks, get_seconds, batch_seconds))
        if len(batches) > 3:  # a few short jobs, which run last, keep every core busy to the end
            batches[-1:] = split_batches(batches[-1], get_seconds, batch_seconds / 3)
        jobs = {}
        for batch in batches:
            slices = [job for task in batch for job in slice_jobs.get(task.id, ())]
            jobs[job := self._add_solve(batch, sum(map(get_seconds, batch)), slices)] = batch
            self._task_jobs |= {task.id: job for task in batch}
        return jobs

    def _add_solve(self, tasks: list[Task], seconds: float, slices: Iterable[str] = ()) -> str:
        scene_jobs = {task.scene: self._scene_jobs[task.scene] for task in tasks}
        paths = dict.fromkeys(path for task in tasks for path in task.case.list_files())
        return self._add_job(
            specs.SolveSpec(tasks, scene_jobs, {p: provenance.get_input_name(p) for p in paths}),
            components=(component for task in tasks for component in task.case.list_components()),
            sources=map(find_trial_sources, {task.case.is_automatic for task in tasks}),
            seconds=seconds,
            pixel_count=max(math.prod(self._builder.scenes[key].shape) for key in scene_jobs),
            needs=[*slices, *(job for task in tasks for job, _ in task.sources.values())],
            scene_jobs=scene_jobs.values(),
        )

    def _add_render(self, products: list[Product], gather: str) -> str:
        targets = ["blurfit.pipeline.jobs.render", *(product.target for product in products)]
        spec = specs.RenderSpec(products, gather)
        return self._add_job(spec, sources=map(find_sources, targets), needs=[gather])


def merge_resources(components: Iterable[Component]) -> Resources:
    requests = [astuple(c.resources) for c in components if c.resources]
    return Resources(*map(max, zip(*requests, strict=True)))


class _SourceIndex:
    """Matches each `{from: NAME}` to the search in NAME that has the same labels on NAME's axes."""

    def __init__(self, by_experiment: dict[str, list[Task]]) -> None:
        self._by_experiment = by_experiment
        self._indices: dict[str, tuple[list[str], dict[str, Task]]] = {}

    def link_task(self, task: Task, task_jobs: dict[str, str]) -> Task:
        ids = {
            key: self._find_source(task, key, name).id
            for key, name in list_sources(task.case).items()
        }
        return (
            replace(task, sources={k: (task_jobs[i], i) for k, i in ids.items()}) if ids else task
        )

    def _find_source(self, task: Task, key: str, name: str) -> Task:
        if name not in self._indices:
            tasks = self._by_experiment.get(name, [])
            axes = sorted({axis for t in tasks for axis in t.labels}) if len(tasks) > 1 else []
            self._indices[name] = axes, {repr([*map(t.labels.get, axes)]): t for t in tasks}
        axes, index = self._indices[name]
        source = index.get(repr([*map(task.labels.get, axes)]))
        if not source or key not in build_space(source.case):
            raise SettingError(f"{key}: no search in {name!r} finds it for {task.labels}")
        return source


def split_batches[T](items: list[T], size: Callable[[T], float], limit: float) -> Iterator[list[T]]:
    """Yield consecutive runs of about equal size, so that row order ignores the batch size."""
    total = sum(map(size, items))
    batch_size = total / max(1, math.ceil(total / limit))
    batch, filled = [], 0.0
    for item in items:
        batch.append(item)
        filled += size(item)
        if filled >= batch_size:
            yield batch
            batch, filled = [], filled % batch_size
    if batch:
        yield batch
