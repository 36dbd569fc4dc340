"""The chosen candidate's final parameters, their intervals and λ, by fitted regressions."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from blurfit import psf
from blurfit.arrays import Image
from blurfit.criteria.patch_model import SCENES
from blurfit.estimation.families import (
    FAMILIES_WITH_ZEROS,
    FINE_LOG_STEP,
    build_local_ranges,
    get_family_name,
)
from blurfit.estimation.measurements import Features, Measured, measure_curvature, measure_fit
from blurfit.estimation.model import Model, predict_outputs
from blurfit.estimation.proposers import LOCAL_TOLERANCE
from blurfit.estimation.regularisation import (
    compute_initial_lam,
    compute_ringing_floor,
)
from blurfit.estimation.spectral_fits import Candidate
from blurfit.operators.convolution import Blur
from blurfit.selection import extract_prefixed_parameters
from blurfit.solvers.defaults import photograph

GAPS = ("spectral_gap", "nearest_edge_gap", "narrowest_edge_gap")
MAX_GAP = 0.3  # in log width; beyond it, one of the two estimates is an outlier


class WidthError(NamedTuple):
    """The scales of a two-piece Laplace distribution of the true log width about its estimate."""

    below: float
    above: float


def refine_candidate(measured: Measured) -> Measured:
    """Return the spectral minimum to full precision, with its curvature among the features."""
    candidate, features = measured
    if candidate.searched_parameters and not (candidate.is_from_edges or candidate.is_user_limited):
        space = build_local_ranges(candidate.selection.best, 2 * LOCAL_TOLERANCE)
        fit = candidate.fitter.fit_family(candidate.family, candidate.scale, space)
        is_widest = candidate.scale == candidate.fitter.scales[-1] and not candidate.is_negligible
        at_edge = [n for n in fit.selection.at_edge if is_widest and n == candidate.width_name]
        shift = math.log(fit.spread / candidate.spread)
        features = _shift_gaps(features, shift)
        candidate = replace(
            fit, selection=fit.selection._replace(at_edge=at_edge), space=candidate.space
        )
    return Measured(
        candidate, features | {"curvature": measure_curvature(candidate, LOCAL_TOLERANCE)}
    )


def compute_gaps(features: Features) -> list[float]:
    """Return the distances to the other width estimates. Only a round blur's are comparable."""
    is_blended = features["is_gaussian"] or features["is_from_edges"]
    return [is_blended * MAX_GAP * math.tanh(features[name] / MAX_GAP) for name in GAPS]


def compute_smoothness(features: Features) -> float:
    """Return how much faster the scene's spectrum falls than a typical photograph's.

    Such a scene may be soft, which can only have made a blur without zeros look wider.
    """
    has_zeros = any(features[f"is_{family.__name__}"] for family in FAMILIES_WITH_ZEROS)
    return 0 if has_zeros else min(max(features["scene_slope"] - SCENES["photograph"].slope, 0), 2)


def pool_widths(chosen: Measured, measured: Sequence[Measured], weights: Image) -> Measured:
    """Return a PSF from the edges at the weighted mean of its log width and the spectrum's.

    Where two Gaussians agree, return the spectrum's, whose calibration blends in the edges'.
    """
    candidate, features = chosen
    if not (candidate.is_from_edges and (name := candidate.width_name)):
        return chosen
    log_ratios, family_weights = [], []
    for other, weight in zip(measured, weights, strict=True):
        if (
            other.candidate.family is candidate.family
            and other.candidate.fitter is candidate.fitter
        ):
            log_ratio = math.log(
                other.candidate.selection.best[name] / candidate.selection.best[name]
            )
            if candidate.family is psf.gaussian and 0 < abs(log_ratio) < FINE_LOG_STEP:
                return other
            log_ratios.append(log_ratio)
            family_weights.append(weight)
    shift = float(np.average(log_ratios, weights=family_weights))
    space = {name: candidate.selection.best[name] * math.exp(shift)}
    fit = candidate.fitter.fit_family(candidate.family, candidate.scale, space)
    return Measured(replace(fit, is_from_edges=True), _shift_gaps(features, shift))


def _shift_gaps(features: Features, shift: float) -> Features:
    """Return the features of a candidate whose log width has grown. A missing gap stays 0."""
    return features | {name: features[name] - shift for name in GAPS if features[name]}


def calibrate_width(model: Model, measured: Measured) -> tuple[Candidate, WidthError]:
    """Return the candidate at a weighted mean of its width estimates, and that mean's error."""
    candidate, features = measured
    *weights, skew, log_below, log_above = predict_outputs(model, "width", [features])[0]
    log_below += skew * compute_smoothness(features)
    shift = float(np.dot(weights, compute_gaps(features)))
    if shift and (name := candidate.width_name) in candidate.searched_parameters:
        best, tried = candidate.selection.best, [row[name] for row in candidate.selection.rows]
        width = float(f"{best[name] * math.exp(shift):.7g}")
        if candidate.is_user_limited:
            width = min(max(width, min(tried)), max(tried))
        fit = candidate.fitter.fit_family(candidate.family, candidate.scale, best | {name: width})
        selection = candidate.selection._replace(best=fit.selection.best, blur=fit.selection.blur)
        candidate = replace(candidate, selection=selection)
    return candidate, WidthError(math.exp(log_below), math.exp(log_above))


def compute_intervals(
    model: Model, candidate: Candidate, error: WidthError
) -> dict[str, tuple[float, float]]:
    """Return 90% intervals: the width's error, times a conformal factor for each parameter."""
    intervals = {}
    searched = {name: candidate.selection.best[name] for name in candidate.searched_parameters}
    for name, value in sorted(extract_prefixed_parameters("psf", searched).items()):
        key = f"interval.{get_family_name(candidate.family)}.{name}"
        factor = float(model.get(key, model["interval.gaussian.sigma"]))
        below, above = error if name in psf.WIDTHS else (sum(error) / 2,) * 2
        if name == "angle":
            half = min(math.degrees(factor * below), 90)
            intervals[name] = value - half, value + half
        else:
            intervals[name] = value * math.exp(-factor * below), value * math.exp(factor * above)
    return intervals


def build_narrowed_blur(candidate: Candidate, log_factor: float) -> Blur:
    """Too wide a kernel rings, while too narrow a one only leaves a little blur."""
    name, best = candidate.width_name, candidate.selection.best
    if (
        candidate.family in FAMILIES_WITH_ZEROS
        or not name
        or name not in candidate.searched_parameters
    ):
        return candidate.selection.blur
    narrowed = best | {name: best[name] * math.exp(-log_factor)}
    return Blur(candidate.family(**extract_prefixed_parameters("psf", narrowed)))


def describe_regularisation(candidate: Candidate, holdout_lam: float) -> Features:
    features = measure_fit(candidate)
    return features | {
        "is_given": float(not (candidate.searched_parameters or features["is_freeform"])),
        "holdout_lam": math.log(holdout_lam / compute_initial_lam(candidate, photograph)),
    }


def calibrate_regularisation(model: Model, candidate: Candidate, holdout_lam: float) -> float:
    """Return the λ that best restores the image. Hold-out's only best predicts blurred pixels."""
    log_factor = predict_outputs(
        model, "weight", [describe_regularisation(candidate, holdout_lam)]
    )[0, 0]
    return max(holdout_lam * math.exp(log_factor), compute_ringing_floor(candidate))
