"""95% confidence intervals from independent units, which are normally images."""

import math
from collections.abc import Container
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy  # `stats` is slow to import, and loads on first use

CONFIDENCE = 0.95


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def to_columns(self, name: str) -> dict[str, float]:
        return dict(zip((name, f"{name}_ci_low", f"{name}_ci_high"), self, strict=True))


def label_units(rows: pd.DataFrame, by: Container[object] = ()) -> pd.Series:
    """Return each row's independent unit, for statistics that are grouped `by` some columns.

    The unit is the image. Within one image it is the random draw, numbered per degradation.
    """
    if "image" not in by and rows["image"].nunique() > 1:
        return rows["image"]
    draws = rows.assign(draw=0).groupby(["draw", *rows.filter(["replicate", "seed"])], dropna=False)
    degradations = [rows[name] for name in rows.filter(regex="^(image$|size$|blur|noise)")]
    return draws.ngroup().groupby(degradations, dropna=False).rank(method="dense")


def estimate_means(values: pd.Series, groups: pd.Series, units: pd.Series) -> pd.DataFrame:
    """Return each group's mean over units, with Student's t interval: NaN for a single unit.

    Rows of one unit are averaged first, so that repeating an image does not narrow the interval.
    """
    means = values.astype(float).groupby([groups, units], sort=False).mean()
    table = means.groupby(level=0, sort=False).agg(["mean", "sem", "count"])
    half_width = _compute_half_width(table["sem"], table["count"])
    mean = table["mean"]
    return pd.DataFrame({"value": mean, "low": mean - half_width, "high": mean + half_width})


def estimate_mean(values: pd.Series) -> Interval:
    """Return the mean of independent values, with Student's t interval."""
    mean, half_width = values.mean(), _compute_half_width(values.sem(), values.count())
    return Interval(mean, mean - half_width, mean + half_width)


def estimate_rate(values: pd.Series) -> Interval:
    """Return the mean of independent values from 0 to 1, with Clopper and Pearson's interval.

    A fractional total is rounded outwards. Unlike Student's, this interval has width at 0 and 1.
    """
    total, count = round(float(values.sum()), 9), int(values.count())
    if not count:
        return Interval(np.nan, np.nan, np.nan)
    low = _compute_binomial_interval(math.floor(total), count)[0]
    return Interval(total / count, low, _compute_binomial_interval(math.ceil(total), count)[1])


def _compute_half_width(standard_error: Any, count: Any) -> Any:
    return scipy.stats.t.ppf((1 + CONFIDENCE) / 2, count - 1) * standard_error


@cache
def _compute_binomial_interval(successes: int, count: int) -> tuple[float, float]:
    low, high = scipy.stats.binomtest(successes, count).proportion_ci(CONFIDENCE)
    return low, high
