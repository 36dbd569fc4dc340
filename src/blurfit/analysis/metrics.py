"""Metrics that derive from the stored columns of `estimates`."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from blurfit.analysis.columns import list_present_columns

QUALITY_METRICS = ("psnr", "ssim", "error_ratio", "kernel_similarity")


def get_column(table: pd.DataFrame, name: str) -> pd.Series:
    """Return a column, or NaN in every row if the table lacks it."""
    return table[name] if name in table else pd.Series(float("nan"), table.index)


def get_text(table: pd.DataFrame, name: str) -> pd.Series:
    """Return a column as text, which is empty where the value or the column is missing."""
    return get_column(table, name).astype("str").fillna("")


def find_failures(estimates: pd.DataFrame) -> pd.Series:
    """Return whether each search ended with an error instead of a result."""
    return get_text(estimates, "error") != ""


def add_derived_metrics(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return `estimates` with `abs_width_error`, in per cent, `psnr_gain` and total `seconds`."""
    times = estimates.reindex(columns=["search_seconds", "restore_seconds"])
    error = get_column(estimates, "width_error")
    is_estimated = error.fillna(0).any()  # not if every search was given the true PSF
    return estimates.assign(
        abs_width_error=100 * error.abs() if is_estimated else float("nan"),
        psnr_gain=get_column(estimates, "psnr") - get_column(estimates, "input_psnr"),
        seconds=times.sum(axis=1, min_count=1).mask(find_failures(estimates)),
    )


def list_metrics(estimates: pd.DataFrame, user_metrics: Iterable[str] = ()) -> list[str]:
    """Return the accuracy metrics that have values, the user's own included."""
    return list_present_columns(estimates, [*QUALITY_METRICS, *user_metrics, "abs_width_error"])


def list_outcomes(estimates: pd.DataFrame, user_metrics: Iterable[str] = ()) -> list[str]:
    """Return the metrics or, if there is no ground truth, what the searches found."""
    found = list_present_columns(estimates, ["width", "solver_lam", "score"])
    return list_metrics(estimates, user_metrics) or found[:1] or ["seconds"]


def compute_regret(estimates: pd.DataFrame, axes: Mapping[str, Sequence[str]]) -> pd.Series:
    """Return each search's PSNR deficit to the oracle that restores with the same solver.

    `axes` are the swept columns of each experiment. The oracle must have the same experiment,
    degraded image and swept solver settings, λ aside. Where there is none, the regret is NaN.
    """
    keys = [get_column(estimates, name) for name in ("experiment", "scene", "restorer")]
    is_own_solver = get_text(estimates, "solver") == get_text(estimates, "restorer")
    for name in estimates.filter(regex="^solver_(?!lam$)"):
        is_swept = keys[0].isin([experiment for experiment in axes if name in axes[experiment]])
        keys.append(estimates[name].where(is_swept & is_own_solver))
    psnr = get_column(estimates, "psnr")
    oracle_psnr = psnr.where(get_column(estimates, "criterion") == "oracle")
    return oracle_psnr.groupby(keys, dropna=False).transform("max") - psnr
