"""Turning a case into a task: its seeds, the hashes that name its results, and its work."""

import math
from collections.abc import Container
from functools import cache
from typing import NamedTuple

import numpy as np

from blurfit.config.binding import build_space, list_sources
from blurfit.config.case import Case, Component
from blurfit.config.definition import Labels
from blurfit.config.keys import SettingError
from blurfit.pipeline.fingerprint import hash_file_once, hash_values
from blurfit.pipeline.sources import Sources, find_sources
from blurfit.pipeline.specs import SceneSpec, Task
from blurfit.search.space import count_grid_points, list_grid_points
from blurfit.selection import format_trial_key, split_space
from blurfit.simulation.datasets import find_central_square, load_images
from blurfit.simulation.degradation import is_colour_shape

SOLVE_SECONDS = 1.2e-6  # per pixel, for a solver and a criterion of `cost` 1
AUTOMATIC_SECONDS, AUTOMATIC_SOLVES = 1.0, 10
VOLUME_SEARCH_SECONDS = 40


class _Hashes(NamedTuple):
    """A component's. Its files count by their content."""

    settings: str = ""
    code: str = ""  # with its files, but without its other values


@cache
def find_trial_sources(is_automatic: bool) -> Sources:
    """Return the code that every trial runs through, besides its plug-ins."""
    return find_sources(
        "blurfit.pipeline.jobs.solve", "" if is_automatic else "blurfit.restoration"
    )


class TaskBuilder:
    def __init__(self) -> None:
        self.scenes: dict[str, SceneSpec] = {}
        self._hashes: dict[int, _Hashes] = {id(None): _Hashes()}  # cases share their components
        self._solve_counts: dict[tuple[int, ...], int] = {}
        self._ids: set[str] = set()

    def build_task(self, experiment: str, labels: Labels, case: Case) -> Task:
        seed, noise_seed = self._derive_seeds(case)
        scene, get_hashes = self._build_scene(case, noise_seed), self._get_hashes
        problem = hash_values(
            [
                scene.key,
                case.replicate,
                case.draws,
                case.alignment,
                case.blur is None,
                case.dimensions,
            ],
            [get_hashes(case.criterion), get_hashes(case.psf).code, get_hashes(case.solver).code],
            find_trial_sources(case.is_automatic).hash,
        )
        refit = [case.refit, case.keep_images, [metric.option for metric in case.metrics]]
        refit += [get_hashes(c) for c in (case.blur, case.restorer, *case.metrics)]
        task_id = hash_values(experiment, labels)
        while task_id in self._ids:  # two rows of a manifest may have the same labels
            task_id = hash_values(task_id)
        self._ids.add(task_id)
        solve_count = self._estimate_solve_count(case)
        cost = case.criterion.cost * (case.solver.cost if case.solver else 1)
        seconds = math.prod(scene.shape) * SOLVE_SECONDS * (solve_count * cost + 0.05 + case.refit)
        seconds += solve_count * 5e-4 + AUTOMATIC_SECONDS * case.is_automatic
        seconds += VOLUME_SEARCH_SECONDS * (case.is_automatic and case.voxel_size is not None)
        size = case.size and max(
            scene.shape[:2] if is_colour_shape(scene.shape) else scene.shape[-2:]
        )
        identity = task_id, experiment, labels, case, scene.key, seed, noise_seed, size
        return Task(*identity, problem, hash_values(refit), solve_count, seconds)

    def _get_hashes(self, component: Component | None) -> _Hashes:
        if component and id(component) not in self._hashes:
            files = [hash_file_once(path) for path in component.list_files()]
            values = {name: value for name, value in component.values.items() if name != "file"}
            code = component.target and find_sources(component.target).hash
            self._hashes[id(component)] = _Hashes(
                hash_values(component.target, values, files), f"{component.target} {code} {files}"
            )
        return self._hashes[id(component)]

    def _derive_seeds(self, case: Case) -> tuple[int, int]:
        """Return the `seed` setting, derived if it is null, and the seed of the noise and masks.

        Neither depends on the method, on any path or on the code.
        """
        seed, image = case.seed, hash_file_once(case.image)
        if seed is None:
            degradation = [self._get_hashes(c).settings for c in (case.blur, case.noise)]
            content = [image, case.size, *([] if case.observed else [case.borders, *degradation])]
            seed = int(hash_values(content)[:8], 16)
        if case.draws == "shared" or (case.seed is None and not case.replicate):
            return seed, seed
        return seed, int(hash_values(seed, image, case.replicate)[:13], 16)  # exact as a float

    def _build_scene(self, case: Case, noise_seed: int) -> SceneSpec:
        is_colour = case.truth is not None if case.colour is None else case.colour
        shape = _read_shape(case.image, case.truth, case.size, is_colour)
        is_cropped, blur = case.borders == "crop", None if case.observed else case.blur
        key = hash_values(
            [hash_file_once(case.image), case.truth and hash_file_once(case.truth), shape],
            [is_cropped, noise_seed, self._get_hashes(blur), self._get_hashes(case.noise)],
            case.voxel_size,
            find_sources("blurfit.pipeline.jobs.degrade").hash,
        )
        source = case.image, case.truth, case.size, is_colour, is_cropped, blur, case.noise
        return self.scenes.setdefault(
            key, SceneSpec(key, noise_seed, shape, *source, case.voxel_size)
        )

    def _estimate_solve_count(self, case: Case) -> int:
        """Return the count: exact for a grid, and typical for an adaptive search."""
        key = id(case.psf), id(case.solver), id(case.search), id(case.criterion)
        if case.search and key not in self._solve_counts:
            ranges = split_space(build_space(case))[1]
            count = count_grid_points(ranges)
            if ranges and case.search.target == "blurfit.search.continuous":
                count = 10 * len(ranges)
            elif ranges and not case.is_grid:
                count = case.search.values.get("max_evaluations", count + 25 * len(ranges))
            self._solve_counts[key] = count * case.criterion.values.get("masks", 1)
        return self._solve_counts.get(key, AUTOMATIC_SOLVES)


def count_remaining_solves(task: Task, stored: Container[str]) -> int:
    """Return the solves that the stored trials leave: exact for a grid, and otherwise all."""
    if not task.case.is_grid or list_sources(task.case):
        return task.solve_count
    fixed, ranges = split_space(build_space(task.case))
    missing = [format_trial_key(fixed | point) not in stored for point in list_grid_points(ranges)]
    return task.solve_count * sum(missing) // len(missing)


@cache
def _read_shape(
    image: str, truth: str | None, size: int | None, is_colour: bool
) -> tuple[int, ...]:
    if size:
        shape = _read_shape(image, truth, None, is_colour)
        return np.broadcast_to(0, shape)[find_central_square(shape, size)].shape
    try:
        return tuple(load_images(image, truth, None, is_colour)[0].shape)
    except ValueError as error:
        raise SettingError(f"image: {error}") from None
