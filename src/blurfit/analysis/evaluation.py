"""Harm, family, width and coverage of the default method, on cases with labelled blurs."""

import numpy as np
import pandas as pd
from scipy import stats

from blurfit.analysis.intervals import CONFIDENCE, Interval, estimate_mean, estimate_rate
from blurfit.analysis.metrics import get_column

HARMFUL_GAIN = -0.5  # dB
REQUIRED_LABELS = ("true_family", "kernel_width", "scene_kind")
EXPECTED_FAMILIES = {"shake": "freeform", "varying": "disc", "none": "no_blur_detected"}


def get_outcomes(estimates: pd.DataFrame) -> pd.Series:
    """Return the family that was applied to each case, or else its status."""
    if missing := [name for name in REQUIRED_LABELS if name not in estimates]:
        raise ValueError(f"the evaluation needs a dataset with the columns {', '.join(missing)}")
    status = estimates["status"].fillna("error")
    return estimates["psf_family"].where(status == "restored", status)


def evaluate_cases(estimates: pd.DataFrame, by: str) -> pd.DataFrame:
    """Return one row per value of `by`, and one for all. Each figure has a 95% interval."""
    is_right = get_outcomes(estimates) == estimates["true_family"].replace(EXPECTED_FAMILIES)
    width = estimates["kernel_width"].astype(float).where(is_right)
    low, high = (get_column(estimates, name) for name in ("width_low", "width_high"))
    # Alignment can crop a small case to a constant, whose PSNR is infinite before and after.
    gain = (estimates["psnr"] - estimates["input_psnr"]).mask(
        estimates["psnr"] == estimates["input_psnr"], 0
    )
    error_ratio = get_column(estimates, "error_ratio")
    is_blurred = estimates["true_family"] != "none"
    measures = {
        "harm_rate": (estimate_rate, ~(gain >= HARMFUL_GAIN)),  # a failed run counts
        "psnr_gain": (estimate_mean, gain),
        "db_below_true_kernel": (
            estimate_mean,
            10 * np.log10(error_ratio.where(is_blurred & (error_ratio > 0))),
        ),
        "right_family": (estimate_rate, is_right),
        "width_error_median": (estimate_median, 100 * (estimates["width"] / width - 1).abs()),
        "interval_coverage": (estimate_rate, width.between(low, high).where(width.notna())),
    }
    groups = {**estimates.groupby(by).groups, "all": estimates.index}
    rows = []
    for label, index in groups.items():
        rows.append({by: label, "case_count": len(index)})
        for name, (estimate, values) in measures.items():
            rows[-1] |= estimate(values[index].astype(float)).to_columns(name)
    table = pd.DataFrame(rows)
    table.attrs["best_within"] = [by]  # the rows do not compete
    return table


def estimate_median(values: pd.Series) -> Interval:
    """Return the median, with the sign test's interval between two order statistics."""
    if (valid := values.dropna()).empty:
        return Interval(np.nan, np.nan, np.nan)
    return Interval(valid.median(), *stats.quantile_test(valid).confidence_interval(CONFIDENCE))
