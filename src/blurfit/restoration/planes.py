"""Restoring an array plane by plane."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from blurfit.deconvolution.divergence import describe_divergence
from blurfit.deconvolution.recipe import apply_recipes, create_progress_bar
from blurfit.deconvolution.result import Restoration
from blurfit.deconvolution.threads import limit_blas_threads
from blurfit.estimation.default_method import estimate_by_default_method, estimate_with_shared_psf
from blurfit.estimation.estimate import Estimate, UnidentifiableError
from blurfit.estimation.explicit_method import estimate_by_method
from blurfit.estimation.planes import PlaneGroup, estimate_planes
from blurfit.estimation.requirements import require_data
from blurfit.preprocessing.frame import Frame
from blurfit.preprocessing.stack import Stack
from blurfit.psf import spread
from blurfit.restoration.exclusions import report_exclusions
from blurfit.restoration.request import Request
from blurfit.selection import Family, extract_prefixed_parameters, split_space
from blurfit.solvers.signature import get_parameters
from blurfit.solvers.traits import get_traits


def restore_planes(stack: Stack, request: Request) -> Restoration:
    reference = stack.find_most_detailed_plane()
    frames = {reference: stack.preprocess_plane(reference)}

    def estimate_plane(index: int, given: Estimate | None) -> Estimate:
        frame = frames.get(index) or stack.preprocess_plane(index)
        return estimate_frame(frame, request, given, bar.update)

    bar = create_progress_bar(request.progress, desc="Searching", unit=" trials", delay=2)
    with bar, limit_blas_threads():
        if request.method:  # its search can take minutes, so it runs once
            others = [index for index in range(len(stack.planes)) if index != reference]
            groups = [PlaneGroup([reference, *others], estimate_plane(reference, None))]
        else:
            groups = estimate_planes(stack, reference, estimate_plane)
    has_points = get_traits(groups[0].estimate.recipe.solver).has_point_prior
    if has_points and stack.planes.shape[-1] > 1 and not request.method:
        # Seeing and diffraction depend on the wavelength, and stars measure the difference.
        channels = Stack(np.moveaxis(stack.planes, -1, 1), colour=False)
        return _merge_channels(stack, restore_planes(channels, request))
    result = _describe_groups(groups, stack, frames[reference])
    recipes = {index: estimate.recipe for planes, estimate in groups for index in planes}
    try:
        ordered = [recipes[index] for index in sorted(recipes)]
        restored = apply_recipes(ordered, stack, frames, request.threads, request.progress)
    except FloatingPointError as error:
        warnings = [describe_divergence(error), *result.warnings]
        result = replace(result, status="diverged", reason=str(error), warnings=warnings)
        restored = stack.original.astype(stack.result_dtype)
    return replace(result, image=restored)


def estimate_frame(
    frame: Frame, request: Request, given: Estimate | None, on_trial: Callable[[], object]
) -> Estimate:
    """Return the estimate of one plane, with the PSF of `given` if there is one."""
    try:
        require_data(frame)
    except UnidentifiableError as error:
        return Estimate.from_error(error)
    _check_psf_size(*request.searched_family, frame)
    if request.method:
        return estimate_by_method(frame, request.method, request.restorer, on_trial)
    if given:
        return estimate_with_shared_psf(frame, given, request.planar_space, on_trial)
    return estimate_by_default_method(
        frame, request.family, request.solver, request.planar_space, on_trial
    )


def _describe_groups(groups: list[PlaneGroup], stack: Stack, frame: Frame) -> Restoration:
    """Return the first restored group's result, with no image yet. Masks are those of `frame`."""
    results = [Restoration(np.empty(0), plane=g.planes[0], **vars(g.estimate)) for g in groups]
    result = next((r for r in results if r.status == "restored"), results[0])
    counts = {k: int(np.count_nonzero(getattr(frame, k))) for k in ("missing", "saturated", "hot")}
    result = report_exclusions(result, counts, frame.grey.size, "px")
    if len(groups) > 1:
        unchanged_count = sum(len(g.planes) for g in groups if g.estimate.status != "restored")
        warning = (
            f"The {len(stack.planes)} planes differ in blur or noise, so they have {len(groups)} "
            f"estimates, listed in plane_groups. Planes left unchanged: {unchanged_count}."
        )
        pairs = list(zip(groups, results, strict=True))
        result = replace(
            result,
            warnings=[*result.warnings, warning],
            plane_groups=[{"planes": sorted(g.planes)} | r.as_dict() for g, r in pairs],
            rows=[row | {"plane": r.plane} for r in results for row in r.rows],
        )
    return result


def _merge_channels(stack: Stack, channels: Restoration) -> Restoration:
    """Return the result for a colour stack, from that for its channels as planes."""
    image = stack.original.astype(stack.result_dtype, order="C")
    stack.get_planes(image)[...] = np.moveaxis(channels.image, 1, -1)
    stack.get_planes(image)[...] += stack.pedestal
    return replace(channels, image=image, plane=channels.plane // stack.planes.shape[-1])


def _check_psf_size(family: Family | None, space: Mapping[str, Any], frame: Frame) -> None:
    """Refuse a fully specified PSF that leaves too little of the scene inside the frame."""
    fixed, ranges = split_space(space)
    if family is None or extract_prefixed_parameters("psf", ranges):
        return
    parameters, accepted = extract_prefixed_parameters("psf", fixed), get_parameters(family)
    if any(p.default is p.empty and name not in parameters for name, p in accepted.items()):
        return
    height, width = frame.grey.shape
    if (psf_spread := spread(family(**parameters))) > min(height, width) / 4:
        raise ValueError(
            f"the PSF is too wide for an image of {height} x {width} px: its spread, "
            f"{psf_spread:.3g} px, exceeds a quarter of the shorter side"
        )
