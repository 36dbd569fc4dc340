"""The default method for a volume: its optics, its λ, and whether it is worth restoring in 3-D."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from blurfit import psf
from blurfit.arrays import Image, Mask
from blurfit.deconvolution.recipe import Recipe
from blurfit.deconvolution.result import Restoration
from blurfit.estimation.families import describe_psf
from blurfit.microscopy.descent import Optimum, Trials, compute_z_score
from blurfit.microscopy.unknown_optics import Model, plan_optical_search
from blurfit.operators.convolution import Blur
from blurfit.preprocessing.crops import find_detailed_crop
from blurfit.preprocessing.volume import Region, Volume
from blurfit.search.space import Parameters, Range
from blurfit.selection import (
    Family,
    Method,
    bind_voxel_size,
    build_blur,
    choose_start,
    extract_prefixed_parameters,
    select,
    split_space,
)
from blurfit.solvers.fit import Solver
from blurfit.solvers.photon_counts import poisson
from blurfit.solvers.signature import get_parameters

CROP_VOXELS, MAX_CROP_DEPTH = 32 * 96**2, 48
MIN_Z_SCORE = 3  # by which a volume must predict better than its planes
MAX_STATIC_VARIANCE = 1.1  # along Z, over that of the noise
MAX_UNCHECKED_RATIO = 1.3
SEARCH_ITERATIONS = 50
# The λ that restores best is above the one that predicts best, except for isolated points.
LAM_FACTOR, POINT_OCCUPANCY = 2.3, 0.005
MIN_LAM_RATIO = 1 / 8  # to the search's start; below it, the score only rewards faster convergence
SOLVER_RANGES = {
    "lam": Range(4.0**-13, 4.0**3, 17, log=True),
    "iterations": Range(2, 512, 9, log=True, integer=True),
}


def estimate_volume(
    volume: Volume,
    family: Family | None,
    solver: Solver,
    space: Mapping[str, Any],
    voxel_size: Sequence[float] | None,
    *,
    may_decline: bool,
    threads: int | None,
    on_trial: Callable[[], object],
) -> Restoration | None:
    """Return the result without its image. If `may_decline`, None where planes predict as well."""
    crop = find_detailed_region(volume)
    y = volume.scale_region(crop, volume.noise.zero_level, volume.noise.gain)
    if may_decline and _is_static(y, volume.kept[crop]):
        return None
    models = [
        _plan_search(candidate, solver, space, voxel_size, len(volume.voxels), float(y.max()))
        for candidate in ([family] if family else [psf.widefield, psf.confocal])
    ]
    with ThreadPoolExecutor(threads or os.process_cpu_count()) as pool:
        trials = Trials(y, volume.kept[crop], solver, pool, on_trial)
        searches = [_Search(trials, model) for model in models]
        for search in searches:
            names = [name for name in search.psf_names if "aberration" not in name]
            search.minimise_each(names)
            if not family:  # a coarse estimate would handicap the right family
                search.minimise_each(names[:1], refinement=3)
        search = min(searches, key=lambda s: s.evaluate_best().sum()) if not family else searches[0]
        if may_decline or search.psf_names:
            search.minimise_each(search.solver_names)
        if may_decline and not _is_better_than_planes(search):
            return None
        search.minimise_each([name for name in search.psf_names if "aberration" in name])
        search.best |= search.model.extent
        search.revert_unconfirmed_steps()
        search.minimise_each(search.psf_names, refinement=3)
        search.minimise_each(search.solver_names)
    model, optima = (
        search.model,
        {k.removeprefix("psf_"): search.optima[k] for k in search.psf_names},
    )
    description = describe_psf(model.family, search.best)
    if "psf_z_step" in search.best:  # the other values are then only typical ones
        description = {key: description[key] for key in ("family", "spherical_aberration")}
    elif voxel_size:
        description["voxel_size"] = list(voxel_size)
    best = dict(search.best)
    if solver is poisson and "solver_iterations" not in space:
        del best["solver_iterations"]
    if solver is poisson and "solver_lam" not in space:
        factor = min(LAM_FACTOR, trials.rows[-1]["occupancy"] / POINT_OCCUPANCY)
        lowest = MIN_LAM_RATIO * model.start["solver_lam"]
        best["solver_lam"] = max(factor * best["solver_lam"], lowest)
        del search.optima["solver_lam"]  # the end of its range is then no bound
    result = _build_result(volume, search.build_blur(), solver, best, description)
    return replace(
        result,
        intervals={k: o.interval for k, o in optima.items() if o.interval and k in description},
        at_edge=[name for name, optimum in search.optima.items() if optimum.is_at_edge],
        warnings=model.warnings,
        rows=trials.rows,
    )


def estimate_volume_by_method(
    volume: Volume,
    method: Method,
    restorer: Solver | None,
    voxel_size: Sequence[float] | None,
    on_trial: Callable[[], object],
) -> Restoration:
    """Return the selection of `method` on the photon counts, without the image."""
    crop = find_detailed_region(volume)
    y = volume.scale_region(crop, volume.noise.zero_level, volume.noise.gain)
    kept, method = volume.kept[crop], replace(method, psf=bind_voxel_size(method.psf, voxel_size))
    y, kept = (y[0], kept[0]) if len(y) == 1 else (y, kept)
    selection = select(y, **vars(method), kept=kept, on_trial=on_trial)
    weights, description = (
        {} if restorer else selection.best,
        describe_psf(method.psf, selection.best),
    )
    result = _build_result(volume, selection.blur, restorer or method.solver, weights, description)
    return replace(result, at_edge=selection.at_edge, rows=selection.rows)


def find_detailed_region(volume: Volume) -> Region:
    """Return a region of about `CROP_VOXELS`, round the most detail in a maximum projection."""
    depth = min(len(volume.voxels), MAX_CROP_DEPTH)
    floor = volume.voxels.dtype.type(volume.mean)
    projection = volume.voxels.max(axis=0, where=volume.kept, initial=floor)
    area = find_detailed_crop(
        projection, volume.kept.any(axis=0), round((CROP_VOXELS / depth) ** 0.5)
    )
    energies = volume.scale_region((slice(None), *area), volume.mean, volume.span).var(axis=(1, 2))
    first = int(np.convolve(energies, np.hanning(depth + 2)[1:-1], "valid").argmax())
    return slice(first, first + depth), *area


class _Search:
    """One model's best parameters so far."""

    def __init__(self, trials: Trials, model: Model, stage: str | None = None) -> None:
        self.trials, self.model, self.best, self._stage = trials, model, dict(model.start), stage
        self.optima: dict[str, Optimum] = {}
        self.psf_names, self.solver_names = (
            [name for name in model.ranges if name.startswith(prefix)]
            for prefix in ("psf", "solver")
        )

    def minimise_each(self, names: list[str], refinement: int = 1) -> None:
        for name in names:
            span, stage = self.model.ranges[name], "blur" if name in self.psf_names else "weight"
            if isinstance(span, Range):
                span = replace(span, points=refinement * (span.points - 1) + 1)
            arguments = self.model.family, self.best, name, span, self._stage or stage
            self.optima[name] = self.trials.minimise_along(*arguments)
            self.best = self.best | {name: self.optima[name].value}

    def revert_unconfirmed_steps(self) -> None:
        """Undo each large move that the whole kernel does not confirm.

        With few photons and no fine detail, a kernel's core alone can drift to any width.
        """
        for name in self.psf_names if self.model.extent else ():
            span, values = self.model.ranges[name], [self.best[name], self.model.start[name]]
            if (
                isinstance(span, Range)
                and span.log
                and max(values) > MAX_UNCHECKED_RATIO * min(values)
            ):
                optimum = self.trials.minimise_along(
                    self.model.family, self.best, name, values, "blur"
                )
                self.best = self.best | {name: optimum.value}

    def evaluate_best(self) -> Image:
        return self.trials.evaluate_candidates(self.model.family, [self.best], "dimensions")[0]

    def build_blur(self) -> Blur:
        return build_blur(self.model.family, self.best)


def _plan_search(
    family: Family,
    solver: Solver,
    space: Mapping[str, Any],
    voxel_size: Sequence[float] | None,
    plane_count: int,
    peak_count: float,
) -> Model:
    start, ranges = choose_start(space), split_space(space)[1]
    if family in (psf.widefield, psf.confocal):
        model = plan_optical_search(family, start, voxel_size, plane_count)
    else:
        model = Model(bind_voxel_size(family, voxel_size), start, {}, [], {})
    starts = {"lam": 0.03 / max(peak_count, 1) ** 0.5, "iterations": 32}
    for name, parameter in get_parameters(solver).items():
        key = f"solver_{name}"
        if name in SOLVER_RANGES and parameter.default is parameter.empty and key not in start:
            model.start[key], model.ranges[key] = starts[name], SOLVER_RANGES[name]
    if solver is poisson:
        model.start.setdefault("solver_iterations", SEARCH_ITERATIONS)
    model.ranges.update(ranges)
    return model


def _is_static(counts: Image, kept: Mask) -> bool:
    """Return whether the planes differ by little more than their photon noise."""
    columns = counts[:, kept.all(axis=0)].astype(np.float64)
    return bool(
        columns.var(axis=0, ddof=1).sum() <= MAX_STATIC_VARIANCE * columns.mean(axis=0).sum()
    )


def _is_better_than_planes(search: _Search) -> bool:
    """Compare with the focal plane's kernel in each plane, under the same solver and its own λ."""
    kernel = search.build_blur().kernel
    if search.optima.get("psf_z_step", Optimum(None)).is_at_edge:  # repeated or unrelated frames
        return False

    def read_focal_plane_psf() -> Image:  # the trials call this family "focal_plane"
        return np.asarray(kernel[None, len(kernel) // 2] / kernel[len(kernel) // 2].sum())

    start = {k: value for k, value in search.best.items() if k.startswith("solver_")}
    planar = _Search(
        search.trials, search.model._replace(family=read_focal_plane_psf, start=start), "planes"
    )
    planar.minimise_each(planar.solver_names)
    return compute_z_score(planar.evaluate_best(), search.evaluate_best()) > MIN_Z_SCORE


def _build_result(
    volume: Volume, blur: Blur, solver: Solver, best: Parameters, description: dict[str, Any]
) -> Restoration:
    noise, weights = volume.noise, extract_prefixed_parameters("solver", best)
    noise_sd = noise.describe_at(volume.mean)["read_noise"]
    blur = (
        Blur(blur.kernel.astype(np.float32)) if blur.kernel.ndim == 3 else blur
    )  # as it is stored
    return Restoration(
        np.empty(0),
        Recipe(blur, solver, weights, noise.zero_level, noise.gain, grain=noise_sd),
        description,
        fwhm=psf.fwhm(blur.kernel),
        noise_sd=noise_sd,
        reason="its parameters predict held-out voxels best",
        photon_noise=noise.describe_at(volume.dark_level),
    )
