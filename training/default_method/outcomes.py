"""Running the default method's stages on a case, and scoring them against its ground truth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blurfit import Blur, Recipe, psf
from blurfit.estimation.families import get_family_name
from blurfit.estimation.measurements import Features, measure_candidates
from blurfit.estimation.proposers import propose_family, propose_freeform, propose_parametric
from blurfit.estimation.regularisation import build_recipe, compute_initial_lam, get_default_solver
from blurfit.estimation.requirements import require_data
from blurfit.estimation.spectral_fits import Candidate, SpectralFitter
from blurfit.preprocessing.crops import find_detailed_crop
from blurfit.preprocessing.frame import preprocess_frame
from blurfit.simulation.alignment import PROTOCOLS
from blurfit.simulation.metrics import compute_mse
from blurfit.simulation.random_cases import RandomCase
from blurfit.solvers.point_sources import BEAM_WIDTH, FWHM_PER_SIGMA
from blurfit.solvers.traits import get_traits

POINT_SCENES = ("stars", "beads")
SCORED_SIDE = 208
DIVERGED_GAIN = -20.0  # dB
GUESS_FACTOR = 1.4  # the typical ratio of the final λ to its first guess


class Outcome(NamedTuple):
    family: str
    features: Features
    gain: float  # dB
    spread: float
    is_named_only: bool  # proposed only if the user names its family


def propose_candidates(case: RandomCase) -> tuple[SpectralFitter, list[Candidate], list[Outcome]]:
    require_data(frame := preprocess_frame(case.observed[..., None]))
    fitter = SpectralFitter(frame, on_trial=int)
    candidates = propose_parametric(fitter, allow_linear=True)
    count, family = len(candidates), case.labels["true_family"]
    if family in ("moffat", "airy") and fitter.scene == "photograph":
        candidates += propose_family(fitter, getattr(psf, family), allow_linear=True)
    gains = [measure_first_gain(case, candidate) for candidate in candidates]
    outcomes = describe_outcomes(fitter, candidates, gains)
    return (
        fitter,
        candidates,
        [o._replace(is_named_only=i >= count) for i, o in enumerate(outcomes)],
    )


def add_freeform(
    case: RandomCase,
    fitter: SpectralFitter,
    candidates: list[Candidate],
    outcomes: Sequence[Outcome],
) -> tuple[list[Candidate], list[Outcome]]:
    """Return the parametric candidates and the free-form ones, all measured on one crop."""
    gains = [outcome.gain for outcome in outcomes if not outcome.is_named_only]
    candidates = candidates[: len(gains)] + propose_freeform(fitter, allow_linear=True)
    gains += [measure_first_gain(case, candidate) for candidate in candidates[len(gains) :]]
    return candidates, describe_outcomes(fitter, candidates, gains)


def describe_outcomes(
    fitter: SpectralFitter, candidates: Sequence[Candidate], gains: Sequence[float]
) -> list[Outcome]:
    return [
        Outcome(get_family_name(candidate.family), features, gain, candidate.spread, False)
        for (candidate, features), gain in zip(
            measure_candidates(fitter, candidates), gains, strict=True
        )
    ]


def measure_first_gain(case: RandomCase, candidate: Candidate) -> float:
    """Return the gain at a guessed λ. It is 0 where there is no blur to undo, or none proposed."""
    if candidate.is_negligible or case.labels["true_family"] == "none":
        return 0
    solver = get_default_solver(candidate.fitter)
    weights = {"lam": GUESS_FACTOR * compute_initial_lam(candidate, solver)}
    return measure_gain(
        case, build_recipe(candidate.fitter.frame, candidate.selection.blur, solver, weights)
    )


def measure_gain(case: RandomCase, recipe: Recipe) -> float:
    """Return the PSNR gained on the case's most detailed crop, in dB."""
    side = max(SCORED_SIDE, 3 * len(case.kernel) * (case.labels["true_family"] == "shake"))
    crop = find_detailed_crop(case.truth, np.ones(case.truth.shape, bool), side)
    observed, truth = case.observed[crop], case.truth[crop]
    if case.labels["scene_kind"] in POINT_SCENES and get_traits(recipe.solver).has_point_prior:
        # The solver renders points under a beam, so it could hardly approach single pixels.
        beam = psf.gaussian(BEAM_WIDTH * psf.fwhm(case.kernel) / FWHM_PER_SIGMA)
        truth = Blur(beam)(case.truth)[crop]
    try:
        restored = recipe.apply(observed, threads=1)
    except FloatingPointError:
        return DIVERGED_GAIN
    protocol = PROTOCOLS["levin"] if case.labels["true_family"] == "shake" else None
    before, after = (compute_mse(image, truth, protocol) for image in (observed, restored))
    return float(10 * np.log10(before / after))
