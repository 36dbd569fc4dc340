"""Searches: functions `(evaluate, ranges, **options)` that decide which candidates to try.

`evaluate` records and caches every candidate, so a search returns nothing and may repeat one. It
returns infinity for a candidate that failed. A list is discrete in every search.
"""

from blurfit.search.algorithms import climb, coarse_to_fine, continuous, grid, scan_and_refine
from blurfit.search.bayesian_optimisation import bayesian
from blurfit.search.space import Range

__all__ = ["Range", "bayesian", "climb", "coarse_to_fine", "continuous", "grid", "scan_and_refine"]
