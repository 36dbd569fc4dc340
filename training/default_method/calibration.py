"""Fitting the width's correction and intervals, the kernel's narrowing, and λ."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from blurfit import Blur
from blurfit.estimation.calibration import (
    build_narrowed_blur,
    compute_gaps,
    compute_smoothness,
    describe_regularisation,
)
from blurfit.estimation.families import get_family_name
from blurfit.estimation.measurements import Features, Measured
from blurfit.estimation.regularisation import build_recipe, search_weights
from blurfit.estimation.spectral_fits import Candidate
from blurfit.psf import WIDTHS
from blurfit.selection import extract_prefixed_parameters
from blurfit.simulation.random_cases import RandomCase
from blurfit.solvers.defaults import photograph
from training.default_method.choice import MIN_GAIN, get_fold
from training.default_method.networks import Design, fit_ensemble
from training.default_method.outcomes import measure_gain

COVERAGE = 0.9
FAMILY_FLAGS = "is_gaussian is_disc is_motion is_elliptical is_linear"
# Hold-out's features are left out: their sampling noise would pass into the estimates.
WIDTH_INPUTS = (
    f"{FAMILY_FLAGS} is_box is_moffat is_airy is_from_edges has_points spread relative_spread "
    "margin misfit scene_slope noise_colour contrast curvature spectral_gap nearest_edge_gap "
    "narrowest_edge_gap has_nearest_edge nearest_edge_error"
)
WEIGHT_INPUTS = (
    f"{FAMILY_FLAGS} is_freeform is_given spread minor_spread misfit scene_slope noise_colour "
    "noise_level noise_density noise_excess contrast instability holdout_lam"
)
LOG_FACTORS = (-1, 0, 1, 2)  # of λ over hold-out's
NARROWINGS = (0, 0.6, 1.2)  # in units of the width's error


class WidthExample(NamedTuple):
    name: str
    family: str
    features: Features
    errors: dict[str, float]  # true minus estimated: log ratios, or radians; the width's is first


class WeightExample(NamedTuple):
    name: str
    features: Features
    gains: list[float]  # dB at each of LOG_FACTORS
    narrowing_gains: list[float]  # dB at each of NARROWINGS, if the kernel can be narrowed


def describe_width(name: str, case: RandomCase, refined: Measured) -> WidthExample | None:
    """Return None unless the kernel is exactly of the candidate's family."""
    family = get_family_name(refined.candidate.family)
    if family != case.labels["true_family"] or not case.parameters:
        return None
    found = extract_prefixed_parameters("psf", refined.candidate.selection.best)
    errors = {
        key: math.radians((true - found[key] + 90) % 180 - 90)
        if key == "angle"
        else math.log(true / found[key])
        for key, true in case.parameters.items()
    }
    return WidthExample(name, family, refined.features, errors)


def fit_width(examples: Sequence[WidthExample]) -> dict[str, Any]:
    """Return the width network, and split-conformal factors from its out-of-fold errors."""
    gaps = np.array([compute_gaps(example.features) for example in examples])
    errors = np.array([next(iter(example.errors.values())) for example in examples])
    targets = {"gaps": gaps.astype(np.float32), "error": errors.astype(np.float32)}
    targets["smoothness"] = np.array([compute_smoothness(e.features) for e in examples], np.float32)
    design = Design(WIDTH_INPUTS.split(), (32, 16, gaps.shape[1] + 3), 1500, 0.006, 0.2)
    groups, folds = [[e.features] for e in examples], [get_fold(e.name) for e in examples]
    entries, outputs = fit_ensemble("width", design, groups, folds, targets, _compute_width_loss)
    residuals = errors - (outputs[:, 0, :-3] * gaps).sum(axis=1)
    outputs[:, 0, -2] += outputs[:, 0, -3] * targets["smoothness"]
    scores = defaultdict(list)
    for example, residual, (below, above) in zip(
        examples, residuals, np.exp(outputs[:, 0, -2:]), strict=True
    ):
        for key, error in example.errors.items():
            score = (
                max(-residual / below, residual / above)
                if key in WIDTHS
                else 2 * abs(error) / (below + above)
            )
            scores[f"interval.{example.family}.{key}"].append(score)
    return entries | {
        key: np.quantile(values, min(COVERAGE * (1 + 1 / len(values)), 1), method="inverted_cdf")
        for key, values in scores.items()
    }


def _compute_width_loss(outputs: Any, targets: Mapping[str, Any]) -> Any:
    """Return the negative log likelihood of a two-piece Laplace law, with its tails softened."""
    weights, (skew, log_below, log_above) = outputs[0, :-3], outputs[0, -3:]
    below, above = jnp.exp(log_below + skew * targets["smoothness"]), jnp.exp(log_above)
    residual = targets["error"] - weights @ targets["gaps"]
    score = jnp.maximum(-residual / below, residual / above)
    return 8 * jnp.log1p(score / 7) + jnp.log(below + above)


def describe_weight(
    name: str, case: RandomCase, candidate: Candidate, error_below: float
) -> WeightExample:
    holdout_lam = search_weights(candidate, photograph, {}).best["solver_lam"]
    frame, blur = candidate.fitter.frame, candidate.selection.blur

    def measure_at(log_factor: float, blur: Blur) -> float:
        weights = {"lam": holdout_lam * math.exp(log_factor)}
        return measure_gain(case, build_recipe(frame, blur, photograph, weights))

    gains = [measure_at(log_factor, blur) for log_factor in LOG_FACTORS]
    blurs = [build_narrowed_blur(candidate, k * error_below) for k in NARROWINGS[1:]]
    narrowed = [measure_at(0, other) for other in blurs if other is not blur]
    features = describe_regularisation(candidate, holdout_lam)
    return WeightExample(name, features, gains, [gains[LOG_FACTORS.index(0)], *narrowed])


def fit_weight(examples: Sequence[WeightExample]) -> dict[str, Any]:
    design = Design(WEIGHT_INPUTS.split(), (24, 12, 1), 1200, 0.003, 0.25)
    groups, folds = [[e.features] for e in examples], [get_fold(e.name) for e in examples]
    gains = np.array([example.gains for example in examples])
    losses = np.minimum(gains.max(axis=1, keepdims=True) - gains, -MIN_GAIN)
    targets = {"polynomial": np.polyfit(LOG_FACTORS, losses.T, 3).T.astype(np.float32)}
    entries, _ = fit_ensemble("weight", design, groups, folds, targets, _compute_weight_loss)
    curves = [e.narrowing_gains for e in examples if len(e.narrowing_gains) == len(NARROWINGS)]
    a, b, _ = np.polyfit(NARROWINGS, np.clip(curves, MIN_GAIN, None).mean(axis=0), 2)
    return entries | {"narrowing": np.clip(-b / (2 * a), 0, max(NARROWINGS))}


def _compute_weight_loss(outputs: Any, targets: Mapping[str, Any]) -> Any:
    """Return the dB lost to the best λ, by interpolation between those that were tried."""
    log_factor = jnp.clip(outputs[0, 0], min(LOG_FACTORS), max(LOG_FACTORS))
    return jnp.polyval(targets["polynomial"], log_factor) + jnp.abs(outputs[0, 0] - log_factor)
