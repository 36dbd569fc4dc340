"""One search of a study: its trials, its final restoration and that restoration's metrics."""

import io
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from blurfit.arrays import Image
from blurfit.config.binding import (
    bind_function,
    build_method,
    build_restore_options,
    build_true_blur,
)
from blurfit.operators.convolution import Blur
from blurfit.operators.inpainting import inpaint_biharmonic
from blurfit.pipeline.fingerprint import hash_values
from blurfit.pipeline.specs import Task
from blurfit.pipeline.store import Store
from blurfit.search.space import Evaluate, Ranges, list_grid_points
from blurfit.selection import (
    Row,
    SearchError,
    Selection,
    bind_voxel_size,
    describe_error,
    extract_prefixed_parameters,
    format_trial_key,
    select,
)
from blurfit.simulation import metrics
from blurfit.simulation.alignment import choose_protocol
from blurfit.simulation.degradation import (
    Scene,
    create_mask_generator,
    is_colour_shape,
    map_channels,
)
from blurfit.solvers.borders import solve_with_unknown_borders
from blurfit.solvers.fit import Solver, run_solver


class _Restored(NamedTuple):
    image: Image
    blur: Blur
    rows: list[Row]  # the default method's trials
    estimate: Row


class TaskRunner:
    def __init__(self, task: Task, scene: Scene, store: Store) -> None:
        self._task, self._case, self._scene, self._store = task, task.case, scene, store
        self._protocol = None
        if self._case.truth:
            has_kernel = self._case.blur is not None
            self._protocol = choose_protocol(self._case.alignment, scene.observed.shape, has_kernel)

    def run_task(self, sources: dict[str, Row]) -> tuple[list[Row], Row]:
        """Return the trials and the estimate. `sources` has the estimate behind each `from`."""
        for key, estimate in sources.items():
            if key not in estimate:
                return [], {"error": f"the search that {key} is taken from has no result"}
            group, _, name = key.partition("_")
            self._case.get_values(group)[name] = estimate[key]
        if not self._case.is_automatic:
            return self._run_search()
        settings = self._case.get_values("psf"), self._case.get_values("solver")
        *trials, estimate = self._restore_once(hash_values(settings), self._run_default_method)
        return trials, estimate

    def _run_search(self) -> tuple[list[Row], Row]:
        case, grey = self._case, self._scene.to_grey()
        is_shared, seed = case.draws == "shared", self._task.noise_seed
        masks_before = is_shared * case.replicate * case.criterion.values.get("masks", 1)
        method = build_method(
            case,
            int(hash_values("search", seed, case.replicate), 16),
            seed=lambda: create_mask_generator(seed, self._scene.observed.shape, masks_before),
            clean=lambda: grey.clean,
            cropped=lambda: self._has_unknown_borders,
            protocol=lambda: self._protocol,
        )
        method = replace(method, psf=bind_voxel_size(method.psf, case.voxel_size))
        if self._task.grid_slice:
            method = replace(method, search=partial(_scan_grid_slice, *self._task.grid_slice))
        measure = partial(metrics.compute_true_errors, grey, self._protocol)
        try:
            selection = select(
                grey.observed,
                **vars(method),
                measure=measure,
                known=self._store,
                record_errors=True,
            )
        except SearchError as error:
            return error.rows, {"error": error.rows[0]["error"], "trials": len(error.rows)}
        estimate = selection.best | {"score": selection.score, "trials": len(selection.rows)}
        estimate["at_edge"] = " ".join(selection.at_edge)
        estimate["search_seconds"] = sum(row.get("seconds", 0) for row in selection.rows)
        if (case.refit or case.keep_images) and not self._task.grid_slice:
            refit = partial(self._refit_image, method.solver, selection)
            estimate |= self._restore_once(format_trial_key(selection.best), refit)[-1]
        return selection.rows, estimate

    @property
    def _has_unknown_borders(self) -> bool:
        return self._case.observed or self._case.borders == "crop"

    def _refit_image(self, solver: Solver, selection: Selection, blur: Blur | None) -> _Restored:
        weights, blur = (
            extract_prefixed_parameters("solver", selection.best),
            blur or selection.blur,
        )
        if self._case.restorer:
            solver, weights = bind_function(self._case.restorer), {}
        solve = solve_with_unknown_borders if self._has_unknown_borders else run_solver

        def restore_plane(y: Image) -> Image:
            kept = np.isfinite(y)
            return solve(solver, inpaint_biharmonic(y, kept), kept, blur, **weights).image

        return _Restored(map_channels(restore_plane, self._scene.observed), blur, [], {})

    def _run_default_method(self, blur: Blur | None) -> _Restored:
        from blurfit.restoration import restore  # slow to import, and most studies do not need it

        options = build_restore_options(self._case)
        if blur:
            space = {k: v for k, v in options["space"].items() if k.startswith("solver_")}
            options |= {"psf": blur.kernel, "space": space}
        y = self._scene.observed
        result = restore(y, colour=is_colour_shape(y.shape), threads=1, **options)
        return _Restored(result.image, result.recipe.blur, result.rows, result.as_row())

    def _restore_once(self, name: str, restore: Callable[[Blur | None], _Restored]) -> list[Row]:
        """Return any trials and then the metrics of `restore(None)`, from the store if it can."""
        key, store = f"restore {self._task.refit_hash} {name}", self._store
        images = store[key][-1].get("images") if key in store else None
        if key not in store or (images and not store.read_file(images.rpartition("/")[2])):
            try:
                start_time = time.perf_counter()
                restored = restore(None)
                row = restored.estimate | {"restore_seconds": time.perf_counter() - start_time}
                if self._case.refit or self._case.keep_images:
                    row |= self._measure_restoration(restored, restore)
            except MemoryError:
                raise
            except Exception as error:  # a plug-in can raise anything
                return [{"error": describe_error(error)}]
            if self._case.keep_images:
                row["images"] = self._store_images(restored)
            store[key] = [*restored.rows, row]
        return store[key]

    def _measure_restoration(
        self, restored: _Restored, restore: Callable[[Blur | None], _Restored]
    ) -> Row:
        case, scene = self._case, self._scene
        if scene.clean is None:
            return {}
        extra = {metric.option: bind_function(metric) for metric in case.metrics}
        row = metrics.measure_quality(scene, restored.image, self._protocol, extra)
        if case.truth and case.blur:
            true_blur = build_true_blur(case.blur, case.voxel_size)
            reference = restored if case.psf == case.blur else restore(true_blur)
            errors = [
                metrics.compute_mse(r.image, scene.clean, self._protocol)
                for r in (restored, reference)
            ]
            row["error_ratio"] = errors[0] / errors[1]
            row["kernel_similarity"] = metrics.compare_kernels(
                restored.blur.kernel, true_blur.kernel
            )
        return row

    def _store_images(self, restored: _Restored) -> str:
        """Return the path in the store of a file with the scene's and the restoration's planes.

        Of a volume, only the middle plane is kept.
        """
        planes: dict[str, Any] = {k: v for k, v in self._scene._asdict().items() if v is not None}
        planes |= {
            "restored": restored.image,
            "reblurred": map_channels(restored.blur, restored.image),
        }
        if restored.image.ndim == 3 and not is_colour_shape(restored.image.shape):
            planes = {name: volume[len(volume) // 2] for name, volume in planes.items()}
        np.savez(encoded := io.BytesIO(), **planes)
        return f"{self._store.directory.name}/{self._store.add_file(encoded.getvalue(), '.npz')}"


def _scan_grid_slice(index: int, count: int, evaluate: Evaluate, ranges: Ranges) -> None:
    points = list_grid_points(ranges)
    for parameters in points[index % len(points) :: count]:
        evaluate(parameters)
