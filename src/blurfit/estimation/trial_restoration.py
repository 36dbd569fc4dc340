"""Restoring one crop with each candidate, under a guarded hold-out mask that they all share."""

import math
from collections.abc import Sequence

import numpy as np

from blurfit.arrays import Image
from blurfit.estimation.regularisation import (
    CROP_SIDE,
    bind_holdout,
    compute_initial_lam,
    get_default_solver,
)
from blurfit.estimation.spectral_fits import Candidate, SpectralFitter
from blurfit.operators.convolution import Blur
from blurfit.preprocessing.crops import find_detailed_crop
from blurfit.preprocessing.transfer_function import encode_srgb
from blurfit.solvers.borders import add_hidden_margin, compute_margins

EPSILON = 1e-9


def measure_trial_restorations(
    fitter: SpectralFitter, candidates: Sequence[Candidate]
) -> list[dict[str, float]]:
    """Return statistics of each restoration, relative to those of the hypothesis of no blur."""
    stored, solver = fitter.frame, get_default_solver(fitter)
    margin = max(max(compute_margins(c.selection.blur)) for c in candidates)
    crop = find_detailed_crop(stored.grey, stored.kept, max(CROP_SIDE, 4 * margin))
    envelope = Blur(np.ones((2 * margin + 1,) * 2))
    y, kept = add_hidden_margin(
        (stored.grey[crop] - stored.low) / stored.span, stored.kept[crop], envelope
    )
    inside = np.s_[margin : y.shape[0] - margin, margin : y.shape[1] - margin]
    scorers = {}

    def measure_restoration(candidate: Candidate, blur: Blur) -> dict[str, float]:
        frame = candidate.fitter.frame
        if frame.white_level not in scorers:
            values = np.pad((frame.grey[crop] - frame.low) / frame.span, margin, "edge")
            scorers[frame.white_level] = bind_holdout(values, kept, solver)
        (score,) = scorers[frame.white_level](blur, lam=compute_initial_lam(candidate, solver))
        restored, predicted = score.fit.image, score.prediction
        if frame.white_level:  # errors compare only in the same encoding
            restored, predicted = (
                (encode_srgb(x * frame.span + frame.low, frame.white_level) - stored.low)
                / stored.span
                for x in (restored, predicted)
            )
        residual = (y - predicted) * kept
        return _describe_residual(residual[score.scored], residual[inside]) | _describe_sharpening(
            restored[inside], predicted[inside]
        )

    finest = fitter.fit_gaussian(1)
    unblurred = measure_restoration(finest, Blur([[1]]))
    noise_level = finest.diagnostics.noise_level
    results = []
    for candidate in candidates:
        own = measure_restoration(candidate, candidate.selection.blur)
        results.append(
            {name: own[name] - unblurred[name] for name in own}
            | {
                "holdout_over_noise": own["holdout_risk"] - math.log(noise_level),
                "residual_over_noise": own["residual"] - math.log(noise_level),
                "input_sparsity": unblurred["sparsity"],
                "steepness": _measure_steepness(y[inside], candidate.kernel),
            }
        )
    return results


def _describe_residual(held_out: Image, residual: Image) -> dict[str, float]:
    """A PSF that is too wide cannot fit the data, and leaves sparse or correlated residuals."""
    rms = _compute_rms(residual)
    neighbours = np.mean(residual[1:] * residual[:-1]) + np.mean(residual[:, 1:] * residual[:, :-1])
    return {
        "holdout_risk": math.log(_compute_rms(held_out)),
        "robust_holdout_risk": 2 * math.log(np.sqrt(np.abs(held_out)).mean() + EPSILON),
        "residual": math.log(rms),
        "residual_kurtosis": math.log(rms / (np.abs(residual).mean() + EPSILON)),
        "residual_correlation": float(neighbours / rms**2),
    }


def _describe_sharpening(restored: Image, predicted: Image) -> dict[str, float]:
    """The right PSF makes gradients sparser. A wrong one rings, which adds total variation."""
    after, before = (np.hypot(*np.gradient(x)) + EPSILON for x in (restored, predicted))
    return {
        "sparsity": math.log(_compute_rms(after) / after.mean()),
        "variation": math.log(after.mean() / before.mean()),
        "root_variation": math.log(np.sqrt(after).mean() / np.sqrt(before).mean()),
        "overshoot": math.log((np.ptp(restored) + EPSILON) / (np.ptp(predicted) + EPSILON)),
        "change": math.asinh(_compute_rms(restored - predicted) / before.mean()),
    }


def _measure_steepness(y: Image, kernel: Image) -> float:
    """Return the log of the image's steepest step, over the steepest that the PSF can leave."""
    padded = np.pad(kernel, 1)
    ratios = (
        np.quantile(np.abs(np.diff(y, axis=axis)), 0.995) / np.abs(np.diff(padded, axis=axis)).sum()
        for axis in (0, 1)
    )
    return math.log((2 * max(ratios) + EPSILON) / (np.ptp(y) + EPSILON))


def _compute_rms(values: Image) -> float:
    return math.sqrt(np.mean(np.square(values), dtype=np.float64)) + EPSILON
