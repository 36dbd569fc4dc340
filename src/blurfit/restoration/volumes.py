"""Restoring an array as volumes, or as planes, of photon counts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from blurfit.deconvolution.recipe import create_progress_bar
from blurfit.deconvolution.result import Restoration
from blurfit.deconvolution.threads import limit_blas_threads
from blurfit.estimation.estimate import Estimate, UnidentifiableError
from blurfit.microscopy.volume_method import estimate_volume, estimate_volume_by_method
from blurfit.preprocessing.frame import Frame
from blurfit.preprocessing.stack import Stack
from blurfit.preprocessing.volume import Volume, preprocess_volume
from blurfit.restoration.exclusions import report_exclusions
from blurfit.restoration.planes import estimate_frame
from blurfit.restoration.request import Dimensions, Request
from blurfit.solvers.photon_counts import poisson

MIN_SIDE = 16


def restore_volumes(stack: Stack, request: Request, dimensions: Dimensions) -> Restoration | None:
    """Return the restoration, or None if `dimensions` is "auto" and planes predict as well."""
    volumes = stack.split_volumes(stack.planes, 1 if dimensions == 2 else stack.depth)
    index = int(np.argmax([_measure_contrast(voxels) for voxels in volumes])) if volumes[1:] else 0
    volume, plane = preprocess_volume(volumes[index]), index // stack.planes.shape[-1]
    try:
        _require_data(volume)
    except UnidentifiableError as error:
        if dimensions == "auto":
            return None
        image = stack.original.astype(stack.result_dtype)
        return Restoration(image, **vars(Estimate.from_error(error)))
    result: Restoration | None
    bar = create_progress_bar(request.progress, desc="Searching", unit=" trials", delay=2)
    with bar, limit_blas_threads():
        if request.method:
            result = estimate_volume_by_method(
                volume, request.method, request.restorer, request.voxel_size, bar.update
            )
        elif dimensions == 2:
            result = _estimate_plane(stack.preprocess_plane(plane), volume, request, bar.update)
        else:
            result = _estimate_by_default(volume, request, dimensions == "auto", bar.update)
    if result is None:
        return None
    image = result.recipe.apply_to_volumes(
        stack, {index: volume}, request.threads, request.progress
    )
    result = replace(result, image=image, plane=plane)
    return report_exclusions(result, volume.excluded_counts, volume.voxels.size, "voxels")


def _require_data(volume: Volume) -> None:
    if (side := min(volume.voxels.shape[1:])) < MIN_SIDE:
        raise UnidentifiableError("too_small", f"a side of {side} px is below {MIN_SIDE}")
    if (count := np.count_nonzero(volume.kept)) < MIN_SIDE**2:
        reason = f"too few of its voxels ({count}) are finite and unsaturated"
        raise UnidentifiableError("too_few_valid_pixels", reason)
    if not volume.span:
        raise UnidentifiableError("constant", "it is constant")


def _estimate_plane(
    frame: Frame, volume: Volume, request: Request, on_trial: Callable[[], object]
) -> Restoration:
    """Return the default method's PSF, with the weights of the solver of photon counts."""
    psf_space = {key: value for key, value in request.space.items() if key.startswith("psf_")}
    weights = {key: value for key, value in request.space.items() if key not in psf_space}
    planar = estimate_frame(frame, replace(request, solver=None, space=psf_space), None, on_trial)
    given = replace(request, family=planar.recipe.blur.kernel.copy, space=weights)
    result = planar.status == "restored" and _estimate_by_default(volume, given, False, on_trial)
    if not result:
        return Restoration(np.empty(0), **vars(planar))
    rows = [row | {"psf_family": planar.psf["family"]} for row in result.rows]
    return replace(result, psf=planar.psf, intervals=planar.intervals, rows=rows)


def _estimate_by_default(
    volume: Volume, request: Request, may_decline: bool, on_trial: Callable[[], object]
) -> Restoration | None:
    arguments = volume, request.family, request.solver or poisson, request.space, request.voxel_size
    return estimate_volume(
        *arguments, may_decline=may_decline, threads=request.threads, on_trial=on_trial
    )


def _measure_contrast(voxels: np.ndarray) -> float:
    sample = voxels[:, ::4, ::4].astype(np.float64)
    finite = sample[np.isfinite(sample)]
    return float(finite.std()) if finite.size else 0
