"""The regularisation parameter λ, by guarded hold-out cross-validation on two crops."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from blurfit.arrays import Image, Mask
from blurfit.criteria.cross_validation import holdout
from blurfit.deconvolution.artifact_masks import find_overlays
from blurfit.deconvolution.recipe import Recipe
from blurfit.estimation.families import FAMILIES_WITH_ZEROS, get_family_name
from blurfit.estimation.spectral_fits import Candidate, SpectralFitter
from blurfit.operators.convolution import Blur
from blurfit.preprocessing.frame import Frame
from blurfit.search import Range, climb, continuous
from blurfit.selection import Minimum, minimise_score
from blurfit.solvers.borders import add_hidden_margin, compute_margins
from blurfit.solvers.defaults import photograph
from blurfit.solvers.fit import Solver, run_solver
from blurfit.solvers.point_sources import stars
from blurfit.solvers.signature import get_parameters
from blurfit.solvers.traits import get_bound_parameters, get_traits

CROP_SIDE = 144
DETAIL_QUANTILES = (0.55, 0.95)
LAMBDA_SPAN = 80  # the search reaches this factor from the guess
# No real blur is quite a disc, a line or an estimated path. Near such a kernel's zeros the error
# rings, which hold-out cannot see; this λ per pixel of spread damps it.
RINGING_FLOOR = 1.5e-4
LINEAR_DELTA_FACTOR = 0.35  # shadows have small gradients in linear intensity, and would ring


def get_default_solver(fitter: SpectralFitter) -> Solver:
    return stars if fitter.scene == "points" else photograph


def bind_holdout(y: Image, kept: Mask, solver: Solver) -> Callable[..., Any]:
    predictor = get_traits(solver).predictor or solver
    return holdout(y, kept, predictor, holdout_fraction=0.3, guard=1, fill="nearest")


def compute_initial_lam(candidate: Candidate, solver: Solver) -> float:
    """Return a first λ from the noise at the PSF's cut-off, for values that span 0-1."""
    density = max(candidate.diagnostics.noise_density, 1e-3)
    if get_traits(solver).has_point_prior:
        return density * float(np.linalg.norm(candidate.kernel)) / 10
    return max(density**1.5 / max(candidate.spread, 1), compute_ringing_floor(candidate))


def compute_ringing_floor(candidate: Candidate) -> float:
    has_zeros = candidate.family in FAMILIES_WITH_ZEROS or candidate.is_freeform
    return RINGING_FLOOR * max(candidate.spread, 1) * has_zeros


def search_weights(candidate: Candidate, solver: Solver, space: Mapping[str, Any]) -> Minimum:
    """Return the solver parameters of least hold-out risk. `space` holds the user's."""
    fitter, blur = candidate.fitter, candidate.selection.blur
    y, kept = map(np.hstack, zip(*_extract_crops(fitter.frame, blur), strict=True))
    guess = compute_initial_lam(candidate, solver)
    # Smaller values of λ are the slowest to solve for, so TV climbs from the guess.
    climbs = get_traits(solver).has_gradient_prior and not space
    span = Range(guess if climbs else guess / LAMBDA_SPAN, guess * LAMBDA_SPAN, 7, log=True)
    space = ({"solver_lam": span} if "lam" in get_parameters(solver) else {}) | dict(space)
    descend = partial(continuous, tol=0.04, max_evaluations=10 * len(space))

    def minimise_risk(kept: Mask) -> Minimum:
        return minimise_score(
            bind_holdout(y, kept, solver),
            space,
            psf=lambda: blur.kernel,
            search=climb if climbs else descend,
            on_trial=fitter.on_trial,
        )

    found = minimise_risk(kept)
    if climbs and found.best["solver_lam"] > span.to_value(2 * span.step):
        fit = run_solver(solver, y, kept, blur, lam=guess)
        if (overlays := find_overlays(y, kept, blur, fit.image, guess)).any():  # they inflate λ
            found = minimise_risk(kept & ~overlays)
    labels = {"stage": "weight", "psf_family": get_family_name(candidate.family)}
    fitter.rows += [labels | candidate.selection.best | row for row in found.rows]
    is_at_guess = climbs and found.best["solver_lam"] < span.to_value(span.step)
    return found._replace(at_edge=[]) if is_at_guess else found


def build_recipe(frame: Frame, blur: Blur, solver: Solver, weights: Mapping[str, Any]) -> Recipe:
    if frame.white_level and "delta_factor" not in get_bound_parameters(solver):
        weights = {"delta_factor": LINEAR_DELTA_FACTOR, **weights}
    units = frame.low, frame.span, frame.pixel_noise
    return Recipe(blur, solver, weights, *units, linear_light=bool(frame.white_level))


def _extract_crops(frame: Frame, blur: Blur) -> list[tuple[Image, Mask]]:
    """Return a typical and a high-contrast crop, or the whole frame, in hidden margins."""
    size, kept = max(CROP_SIDE, 5 * max(compute_margins(blur))), frame.kept
    shape = tuple(np.minimum(kept.shape, size).tolist())
    regions = [np.s_[:, :]]
    if kept.size > (len(DETAIL_QUANTILES) + 1) * shape[0] * shape[1]:
        step = max(size // 2, int(kept.size**0.5 / 30))
        greys, masks = (
            sliding_window_view(a, shape)[::step, ::step, ::4, ::4] for a in (frame.grey, kept)
        )
        detail = sum(np.abs(np.diff(greys, axis=axis)).mean(axis=(-2, -1)) for axis in (-2, -1))
        kept_counts = np.count_nonzero(masks, axis=(-2, -1))
        corners = np.argwhere(kept_counts >= 0.8 * kept_counts.max())
        corners = step * corners[np.argsort(np.asarray(detail)[tuple(corners.T)])]
        chosen = corners[[int(quantile * len(corners)) for quantile in DETAIL_QUANTILES]]
        regions = [np.s_[top : top + size, left : left + size] for top, left in chosen]
    return [
        add_hidden_margin((frame.grey[p] - frame.low) / frame.span, kept[p], blur) for p in regions
    ]
