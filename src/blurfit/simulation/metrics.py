"""The measures that need the ground truth."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from blurfit.arrays import Image, Mask
from blurfit.criteria.score import Score, Scorer
from blurfit.operators.convolution import Blur
from blurfit.simulation.alignment import Protocol, align_images, correlate_valid
from blurfit.simulation.degradation import Scene, is_colour_shape
from blurfit.solvers.borders import solve_with_unknown_borders
from blurfit.solvers.fit import Solver, run_solver


def compute_mse(image: Image, truth: Image, protocol: Protocol | None = None) -> float:
    """Return the mean squared error, after any alignment."""
    image, truth = align_images(image, truth, protocol)
    return float(np.mean(np.square(image - truth), dtype=np.float64))


def compute_true_errors(scene: Scene, protocol: Protocol | None, score: Score) -> dict[str, float]:
    """Return the predictive risk on the scored pixels, and the fit's mean squared error."""
    if scene.clean is None or score.fit is None:
        return {}
    errors = {"image_mse": compute_mse(score.fit.image, scene.clean, protocol)}
    if score.prediction is not None and scene.blurred is not None:
        scored = ... if score.scored is None else score.scored
        errors["predictive_risk"] = compute_mse(score.prediction[scored], scene.blurred[scored])
    return errors


def measure_quality(
    scene: Scene,
    restored: Image,
    protocol: Protocol | None,
    extra_metrics: Mapping[str, Callable[[Image, Image], float]],
) -> dict[str, Any]:
    """Return PSNR before and after, SSIM, and each `metric(truth, restored)`."""
    from skimage.metrics import structural_similarity  # slow to import

    assert scene.clean is not None
    image, truth = align_images(restored, scene.clean, protocol)
    channel_axis = 2 if is_colour_shape(truth.shape) else None
    with np.errstate(divide="ignore"):
        row: dict[str, Any] = {
            "input_psnr": float(-10 * np.log10(compute_mse(scene.observed, scene.clean, protocol))),
            "psnr": float(-10 * np.log10(compute_mse(image, truth))),
            "ssim": float(
                structural_similarity(truth, image, data_range=1, channel_axis=channel_axis)
            ),
        }
    row |= {name: float(f(truth.copy(), image.copy())) for name, f in extra_metrics.items()}
    return row | ({"alignment": protocol.name} if protocol else {})


def compare_kernels(estimate: Image, truth: Image) -> float:
    """Return the highest normalised cross-correlation over whole-pixel shifts, from 0 to 1."""
    if estimate.ndim == 3:
        from scipy.signal import correlate  # slow to import

        peak = correlate(estimate, truth).max()
    else:
        padded = np.pad(estimate, [(side - 1, side - 1) for side in truth.shape])
        peak = correlate_valid(padded, truth).max()
    return float(peak / (np.linalg.norm(estimate) * np.linalg.norm(truth)))


def oracle(
    y: Image,
    kept: Mask,
    solver: Solver,
    *,
    clean: Image,
    cropped: bool,
    protocol: Protocol | None = None,
) -> Scorer:
    """Return a scorer of the mean squared error against the clean image."""
    solve = solve_with_unknown_borders if cropped else run_solver

    def score_candidate(blur: Blur, **weights: object) -> Score:
        fit = solve(solver, y, kept, blur, **weights)
        return Score(compute_mse(fit.image, clean, protocol), {}, fit)

    return score_candidate
