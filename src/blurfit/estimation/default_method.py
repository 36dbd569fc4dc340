"""The default method: propose candidates, measure each, choose one, and regularise."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from blurfit.deconvolution.recipe import Recipe
from blurfit.estimation import proposers
from blurfit.estimation.calibration import (
    WidthError,
    build_narrowed_blur,
    calibrate_regularisation,
    calibrate_width,
    compute_intervals,
    pool_widths,
    refine_candidate,
)
from blurfit.estimation.choice import Prediction, score_candidates
from blurfit.estimation.estimate import Estimate, UnidentifiableError
from blurfit.estimation.families import WIDTH_PARAMETERS, describe_psf, freeform, get_family_name
from blurfit.estimation.measurements import Measured, measure_candidates
from blurfit.estimation.model import Model, load_model
from blurfit.estimation.regularisation import build_recipe, get_default_solver, search_weights
from blurfit.estimation.spectral_fits import Candidate, SpectralFitter
from blurfit.preprocessing.frame import Frame
from blurfit.psf import fwhm
from blurfit.selection import Family, extract_prefixed_parameters
from blurfit.solvers.fit import Solver
from blurfit.solvers.traits import get_traits

MIN_CONTRAST = 3  # signal-to-noise power ratio at low frequencies
SHARP_WARNING = (
    "The image has little or no blur, so it is unchanged. To sharpen it anyway, give a "
    "width, such as psf=gaussian psf.sigma=0.8."
)


def estimate_by_default_method(
    frame: Frame,
    family: Family | None,
    solver: Solver | None,
    space: Mapping[str, Any],
    on_trial: Callable[[], object],
) -> Estimate:
    """Return the PSF and the recipe for `frame`. A `family` or `solver` of None is selected."""
    psf_space = {key: value for key, value in space.items() if key.startswith("psf_")}
    solver_space = {key: value for key, value in space.items() if key not in psf_space}
    if psf_space and family in (None, freeform):
        names = ", ".join(psf_space)
        raise ValueError(f"space sets {names}, which requires psf to be a parametric family")
    fitter, model = SpectralFitter(frame, on_trial), load_model()
    try:
        estimate = _select_estimate(model, fitter, family, psf_space, solver, solver_space)
    except UnidentifiableError as error:
        estimate = Estimate.from_error(error)
    return replace(estimate, noise_sd=fitter.estimate_noise_sd(), rows=fitter.rows)


def estimate_with_shared_psf(
    frame: Frame, other: Estimate, space: Mapping[str, Any], on_trial: Callable[[], object]
) -> Estimate:
    """Return the PSF and the solver of another plane, with the noise and λ of `frame`."""
    kernel, solver = other.recipe.blur.kernel, other.recipe.solver
    space = {key: value for key, value in space.items() if key.startswith("solver_")}
    own = estimate_by_default_method(frame, lambda: kernel, solver, space, on_trial)
    reason = "it is too faint to show its blur, so it has the PSF of the most detailed plane"
    return replace(own, psf=other.psf, intervals=other.intervals, fwhm=other.fwhm, reason=reason)


def _select_estimate(
    model: Model,
    fitter: SpectralFitter,
    family: Family | None,
    psf_space: Mapping[str, Any],
    solver: Solver | None,
    solver_space: Mapping[str, Any],
) -> Estimate:
    candidates = _propose_candidates(fitter, family, psf_space, allow_linear=not solver)
    is_given = family is not freeform and not candidates[0].searched_parameters
    if is_given and len(candidates) == 1:
        return _build_estimate(model, candidates[0], None, solver, solver_space)
    if not is_given and (contrast := fitter.gaussian.diagnostics.contrast) < MIN_CONTRAST:
        reason = f"its signal-to-noise power ratio {contrast:.2g} is below {MIN_CONTRAST}"
        raise UnidentifiableError("low_signal_to_noise", reason)
    measured, prediction = _evaluate_candidates(model, fitter, candidates, is_named=bool(family))
    if not family and prediction.needs_freeform(model):
        candidates += proposers.propose_freeform(fitter, allow_linear=not solver)
        measured, prediction = _evaluate_candidates(model, fitter, candidates, is_named=False)
    best = measured[prediction.best_index]
    if is_given:
        return _build_estimate(model, best.candidate, None, solver, solver_space)

    is_sharp = prediction.sharp >= model["min_sharp"]
    if family is freeform or psf_space:  # these override the risk limit
        is_applied = not (is_sharp or best.candidate.is_negligible)
    elif family:
        is_applied = prediction.failure[prediction.best_index] < 1 / 2
    else:
        is_applied = prediction.risk < model["max_risk"]
    if is_applied:
        best = pool_widths(best, measured, prediction.preference)
        estimate = calibrate_estimate(model, best, solver, solver_space)
        return replace(estimate, reason=f"the PSF has {_describe_risk(prediction)}")
    if is_sharp:
        return _describe_sharp_image(model, measured, prediction)
    raise UnidentifiableError("unidentifiable", _describe_refusal(best.candidate, prediction))


def calibrate_estimate(
    model: Model, chosen: Measured, solver: Solver | None, solver_space: Mapping[str, Any]
) -> Estimate:
    """Return the chosen candidate's calibrated parameters, their intervals and its recipe."""
    return _build_estimate(
        model, *calibrate_width(model, refine_candidate(chosen)), solver, solver_space
    )


def _propose_candidates(
    fitter: SpectralFitter, family: Family | None, space: Mapping[str, Any], allow_linear: bool
) -> list[Candidate]:
    if family is None:
        return proposers.propose_parametric(fitter, allow_linear)
    if family is freeform:
        return proposers.propose_freeform(fitter, allow_linear)
    if space or family not in WIDTH_PARAMETERS:
        return proposers.propose_within_space(fitter, family, space, allow_linear)
    return proposers.propose_family(fitter, family, allow_linear)


def _evaluate_candidates(
    model: Model, fitter: SpectralFitter, candidates: list[Candidate], is_named: bool
) -> tuple[list[Measured], Prediction]:
    """Return the measurements and the prediction on them, which are also recorded as trials."""
    measured = measure_candidates(fitter, candidates)
    prediction = score_candidates(model, [features for _, features in measured], is_named)
    for (candidate, features), preference, failure in zip(measured, *prediction[:2], strict=True):
        row = {"stage": "choice", "psf_family": get_family_name(candidate.family)}
        row |= candidate.selection.best | {"score": 1 - preference, "failure": failure}
        fitter.rows.append(
            row | {"margin": candidate.margin, "holdout_risk": features["holdout_risk"]}
        )
    return measured, prediction


def _build_estimate(
    model: Model,
    candidate: Candidate,
    error: WidthError | None,
    solver: Solver | None,
    space: Mapping[str, Any],
) -> Estimate:
    solver, blur = solver or get_default_solver(candidate.fitter), candidate.selection.blur
    found = search_weights(candidate, solver, space)
    weights = extract_prefixed_parameters("solver", found.best)
    if get_traits(solver).has_gradient_prior:
        if "solver_lam" not in space:
            weights["lam"] = calibrate_regularisation(model, candidate, weights["lam"])
        blur = (
            build_narrowed_blur(candidate, float(model["narrowing"]) * error.below)
            if error
            else blur
        )
    return Estimate(
        build_recipe(candidate.fitter.frame, blur, solver, weights),
        describe_psf(candidate.family, candidate.selection.best),
        compute_intervals(model, candidate, error) if error else {},
        fwhm(candidate.kernel),
        at_edge=candidate.selection.at_edge + found.at_edge,
        reason="its PSF was given",
    )


def _describe_sharp_image(
    model: Model, measured: list[Measured], prediction: Prediction
) -> Estimate:
    """Return the first candidate if it is negligible: a wider one has fitted the scene itself."""
    reason = f"its probability of being sharp is {prediction.sharp:.2g}"
    estimate = Estimate(warnings=[SHARP_WARNING], status="no_blur_detected", reason=reason)
    if not measured[0].candidate.is_negligible:
        return estimate
    candidate, error = calibrate_width(model, refine_candidate(measured[0]))
    return replace(
        estimate,
        recipe=Recipe(candidate.selection.blur),
        psf=describe_psf(candidate.family, candidate.selection.best),
        intervals=compute_intervals(model, candidate, error),
        fwhm=fwhm(candidate.kernel),
    )


def _describe_refusal(best: Candidate, prediction: Prediction) -> str:
    """Return the measured reason, and the settings that apply the candidate anyway."""
    values = extract_prefixed_parameters("psf", best.selection.best)
    if best.is_negligible:
        return (
            f"the best fit has a spread of only {best.spread:.2g} px, yet the image may be "
            "blurred. To restore it anyway, set psf=freeform, or a family and its width"
        )
    settings = [f"psf={get_family_name(best.family)}"]
    settings += [f"psf.{name}={value:.3g}" for name, value in values.items()]
    return (
        f"the likeliest PSF has {_describe_risk(prediction)}, which is too high. "
        f"To apply it anyway, set {' '.join(settings)}"
    )


def _describe_risk(prediction: Prediction) -> str:
    failure, gain = (values[prediction.best_index] for values in prediction[1:3])
    return (
        f"a {failure:.1%} probability of failure and an expected gain of {gain:.1f} dB: "
        f"a risk of {prediction.risk:.2g}"
    )
