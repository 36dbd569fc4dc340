"""Theorems 2.1-2.3 and Proposition 3.1 of Xue, Xue and Liu, checked on Gaussian random fields."""

from functools import partial
from typing import Any

import numpy as np
from scipy import fft

from blurfit import criteria, psf
from blurfit.criteria.score import Criterion
from blurfit.operators.convolution import Blur
from blurfit.operators.spectrum import get_dct_frequencies
from blurfit.quantities import Count, Positive, Whole
from blurfit.search import Range, scan_and_refine
from blurfit.selection import select

TRUE_SIGMA, TRUE_EXPONENT, TRUE_LAMBDA = 2.0, 2.5, 0.01
EXPONENT_ERRORS = (-1.0, -0.5, -0.25, 0.0, 0.25, 0.5, 1.0)


def simulate_theorems(
    *, draws: Count, size: Count = 256, sd: Positive = 0.01, seed: Whole = 0
) -> list[dict[str, Any]]:
    """Return one row per draw, criterion and error in the regulariser's exponent.

    The scene's power is σ² / (λ|ω|^ν), so the regulariser is exact when its exponent is ν. The
    theorems then promise the true width, and the proposition an error that shrinks with the
    regulariser's.
    """
    frequency = np.hypot.outer(*[get_dct_frequencies(size)] * 2)
    amplitude = sd / np.sqrt(TRUE_LAMBDA * np.where(frequency, frequency, np.inf) ** TRUE_EXPONENT)
    blur, rng = Blur(psf.gaussian(TRUE_SIGMA)), np.random.default_rng(seed)
    space = {"psf_sigma": Range(1, 4, 3), "solver_lam": Range(1e-4, 1, 3, log=True)}
    sure = partial(criteria.sure, noise_sd=sd)
    named_criteria: dict[str, Criterion] = {"sure": sure, "gcv": criteria.gcv}
    rows = []
    for draw in range(draws):
        scene = fft.idctn(amplitude * rng.standard_normal(amplitude.shape), norm="ortho")
        y = rng.normal(blur(scene), sd)
        for name, criterion in named_criteria.items():
            for error in EXPONENT_ERRORS:
                fixed = {"solver_nu": TRUE_EXPONENT + error}
                best = select(y, space | fixed, criterion=criterion, search=scan_and_refine).best
                rows.append(
                    {"criterion": name, "draw": draw, "exponent_error": error}
                    | {"psf_sigma": best["psf_sigma"], "blur_sigma": TRUE_SIGMA}
                )
    return rows
