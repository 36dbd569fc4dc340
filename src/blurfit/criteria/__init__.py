"""Criteria: functions `(y, kept, solver, **options)` that return `score(blur, **weights)`."""

from blurfit.criteria.classical import discrepancy, l_curve
from blurfit.criteria.cross_validation import holdout
from blurfit.criteria.patch_model import spectral_fit
from blurfit.criteria.residual import monte_carlo_sure, whiteness
from blurfit.criteria.score import Score
from blurfit.criteria.smoother import gcv, likelihood, sure

__all__ = [
    "Score",
    "discrepancy",
    "gcv",
    "holdout",
    "l_curve",
    "likelihood",
    "monte_carlo_sure",
    "spectral_fit",
    "sure",
    "whiteness",
]
