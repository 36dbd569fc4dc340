"""The summary of a sweep: one row per setting, with intervals and failure counts."""

from collections.abc import Iterable

import pandas as pd

from blurfit.analysis.columns import list_present_columns
from blurfit.analysis.intervals import estimate_means, estimate_rate, label_units
from blurfit.analysis.metrics import (
    add_derived_metrics,
    find_failures,
    get_column,
    get_text,
    list_metrics,
)


def summarise_estimates(
    estimates: pd.DataFrame, by: list[str], user_metrics: Iterable[str] = ()
) -> pd.DataFrame:
    """Return one row per combination of `by`. A mean or rate has `_ci_low` and `_ci_high`."""
    rows = add_derived_metrics(estimates)
    groups = rows.groupby(by, sort=False, dropna=False).ngroup()
    grouped = rows.groupby(groups)
    units = label_units(rows, by)
    columns = {
        "image_count": grouped["image"].nunique(),
        "searches": grouped.size(),
        "failures": find_failures(rows).groupby(groups).sum(),
        "failed_trials": get_column(rows, "failed_trials").groupby(groups).sum(min_count=1),
        "at_edge": (get_text(rows, "at_edge") != "").groupby(groups).sum(),
    }
    means = [
        *list_metrics(rows, user_metrics),
        "psnr_gain",
        "db_lost",
        "regret",
        "width",
        "seconds",
    ]
    intervals = {
        name: estimate_means(rows[name], groups, units)
        for name in list_present_columns(rows, means)
    }
    for name, outcomes in _list_outcomes(rows).items():
        if outcomes.notna().any():
            rates = outcomes.groupby([groups, units]).mean().groupby(level=0)
            intervals[name] = pd.DataFrame([estimate_rate(values) for _, values in rates])
    for name, interval in intervals.items():
        columns[name] = interval["value"]
        columns |= {f"{name}_ci_{end}": interval[end] for end in ("low", "high")}
    columns["width_error_median"] = grouped["abs_width_error"].median()
    columns["width_error_p90"] = grouped["abs_width_error"].quantile(0.9)
    columns["worst_psnr_gain"] = grouped["psnr_gain"].min()
    table = pd.DataFrame(columns).dropna(axis=1, how="all").drop(columns=by, errors="ignore")
    return rows.loc[~groups.duplicated(), by].reset_index(drop=True).join(table)


def _list_outcomes(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the yes-or-no outcomes of each search as 1 or 0, and NaN where they do not apply."""
    low, truth, high, family, true_family, choice = (
        get_column(rows, name)
        for name in ("width_low", "true_width", "width_high", "psf_family", "blur", "psf_choice")
    )
    is_covered = (low <= truth) & (truth <= high)
    has_family = (choice == "auto") & true_family.notna()
    return {
        "interval_coverage": is_covered.astype(float).where(low.notna() & truth.notna()),
        "right_family": (family == true_family).astype(float).where(has_family),
    }
