"""Paired comparisons of methods with a baseline, with the image as the unit."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy  # `stats` is slow to import, and loads on first use

from blurfit.analysis.intervals import estimate_mean, estimate_rate

COLUMNS = [
    "method",
    "baseline",
    "metric",
    "mean_difference",
    "ci_low",
    "ci_high",
    "p_value",
    "image_count",
    "win_rate",
    "win_rate_ci_low",
    "win_rate_ci_high",
    "p_value_uncorrected",
    "incomplete_pairs",
]


def compare_with_baseline(
    estimates: pd.DataFrame, baseline: str, directions: Mapping[str, int], axes: Sequence[str] = ()
) -> pd.DataFrame:
    """Return one row per method and metric: the method minus the baseline, on the same inputs.

    `directions` maps each metric to 1 if higher is better and to −1 otherwise. Searches are paired
    by degraded image and by the swept `axes` that both methods share. `p_value` is a paired t
    test's, corrected over all rows by the Benjamini-Hochberg procedure.
    """
    is_baseline = estimates["method"].astype(str) == baseline
    if not is_baseline.any():
        methods = ", ".join(map(str, estimates["method"].unique()))
        raise ValueError(f"baseline must be one of the methods {methods}; got {baseline!r}")
    reference, rows = estimates[is_baseline], []
    for method, own in estimates[~is_baseline].groupby("method", sort=False):
        shared = [axis for axis in axes if set(own[axis].dropna()) & set(reference[axis].dropna())]
        keys = list(
            own.filter(dict.fromkeys(["image", "experiment", "scene", "replicate", *shared]))
        )
        first, second = (
            side.groupby(keys, dropna=False)[list(directions)].mean() for side in (own, reference)
        )
        first, second = first.align(second, "inner", axis=0)
        for metric, direction in directions.items():
            if first[metric].notna().any() or second[metric].notna().any():
                labels = {"method": method, "baseline": baseline, "metric": metric}
                rows.append(labels | _test_differences(first[metric] - second[metric], direction))
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"p_value": float})
    if len(tested := table["p_value_uncorrected"].dropna()):
        table.loc[tested.index, "p_value"] = scipy.stats.false_discovery_control(tested)
    return table


def _test_differences(differences: pd.Series, direction: int) -> dict[str, Any]:
    """Return the statistics of one method and metric, from a difference per pair of searches."""
    by_image = differences.replace([-np.inf, np.inf], np.nan).groupby("image").mean().dropna()
    mean, p_value = estimate_mean(by_image), np.nan
    if len(by_image) > 1:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # zero variance
            p_value = scipy.stats.ttest_1samp(by_image, 0).pvalue if by_image.any() else 1.0
    return {
        "mean_difference": mean.value,
        "ci_low": mean.low,
        "ci_high": mean.high,
        "image_count": len(by_image),
        **estimate_rate((np.sign(direction * by_image) + 1) / 2).to_columns("win_rate"),
        "p_value_uncorrected": p_value,
        "incomplete_pairs": int((~np.isfinite(differences)).sum()),
    }
