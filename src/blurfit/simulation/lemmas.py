"""Tierney's lemmas and bands, checked by simulation through the real hold-out criterion."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from blurfit import bounds, noise, psf
from blurfit.arrays import Image
from blurfit.criteria.cross_validation import holdout
from blurfit.criteria.score import Score
from blurfit.operators.convolution import Blur
from blurfit.quantities import Count, Fraction, Positive, Whole
from blurfit.simulation import datasets, degradation, metrics
from blurfit.solvers.variational import smooth_tv

WIDTHS = [1.0, 2.0, 3.0]
NOISE_MODELS: dict[str, tuple[Callable[..., Image], float]] = {
    "gaussian": (noise.gaussian, 3.0),
    "laplace": (noise.laplace, 6.0),
    "uniform": (noise.uniform, 1.8),
    "correlated 0.4 px": (partial(noise.correlated, width=0.4), 3.0),
    "correlated 0.7 px": (partial(noise.correlated, width=0.7), 3.0),
}


def simulate_lemmas(
    *, draws: Count, size: Count = 64, sd: Positive = 0.02, delta: Fraction = 0.1, seed: Whole = 0
) -> list[dict[str, Any]]:
    """Return one row per noise model, draw and candidate width, all on one mask.

    `deviation` is score − σ² − predictive risk. Lemma 3.1 says that its mean is zero, and Lemma
    3.2 that its variance is `variance`.
    """
    clean = datasets.load_grey_image(datasets.list_bundled_images()["camera"], size)
    blurred = Blur(psf.gaussian(2.0))(clean)
    candidates = {width: Blur(psf.gaussian(width)) for width in WIDTHS}
    rows = []
    for name, (add_noise, kurtosis) in NOISE_MODELS.items():
        rng = np.random.default_rng([seed, *name.encode()])
        for draw in range(draws):
            y = add_noise(blurred, rng, sd=sd)
            scorer = holdout(y, np.ones(y.shape, bool), smooth_tv, fill="nearest", seed=seed)
            for width, blur in candidates.items():
                # The lemmas hold for any solver, so a few iterations will do.
                (score,) = cast(list[Score], scorer(blur, lam=1e-3, max_iterations=12))
                errors = metrics.compute_true_errors(
                    degradation.Scene(y, clean, blurred), None, score
                )
                risk, held_out = errors["predictive_risk"], int(np.sum(np.asarray(score.scored)))
                variance = bounds.variance(held_out, sd, risk=risk, kurtosis=kurtosis)
                rows.append(
                    {"noise": name, "draw": draw, "psf_sigma": width, "noise_sd": sd}
                    | {"deviation": score.value - sd**2 - risk, "variance": variance}
                    | {"delta": delta, "chebyshev": bounds.chebyshev_band(variance, delta)}
                    | {"bonferroni": bounds.bonferroni_band(variance, delta, len(WIDTHS))}
                )
    return rows
