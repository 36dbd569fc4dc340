"""The summary tables of any study. A function's docstring is its caption."""

import pandas as pd

from blurfit.analysis.columns import (
    REPETITION_AXES,
    describe_column,
    is_method_axis,
    list_present_columns,
)
from blurfit.analysis.intervals import estimate_mean
from blurfit.analysis.metrics import add_derived_metrics, list_metrics, list_outcomes
from blurfit.analysis.paired import compare_with_baseline
from blurfit.analysis.summary import summarise_estimates
from blurfit.analysis.variance import decompose_variance, list_factors
from blurfit.pipeline.results import Results

LATEX_OMITS = ["searches", "failed_trials", "at_edge", "width", "psnr_gain", "worst_psnr_gain"]
LATEX_OMITS += ["width_error_median", "width_error_p90"]


def summarise_sweep(results: Results) -> pd.DataFrame:
    """The estimates at each point of the sweep: means ± 95% confidence intervals over images or,
    for one image, over replicates. Width errors are absolute. The best value is in bold."""
    axes = list_present_columns(results.estimates, results.axes)
    return _summarise_by(results, [a for a in axes if a not in REPETITION_AXES] or ["image"])


def compare_methods(results: Results) -> pd.DataFrame:
    """Methods on the same degraded images: means ± 95% confidence intervals over images. The loss
    is to the oracle, with the true PSF and the best λ. Regret is the loss to the method's own
    restorer with the true PSF and its best λ, so it judges the selection alone. Time covers the
    search and the restoration, on one core. The best value, oracles aside, is in bold."""
    kinds = [axis for axis in ("noise_kind", "noise", "blur") if axis in results.axes]
    restorer = list_present_columns(results.estimates, ["restorer"])
    return _summarise_by(results, [*kinds, "method", *restorer])


def compare_selectors(results: Results) -> pd.DataFrame:
    """Rules for choosing λ, given the true PSF: means ± 95% confidence intervals over images.
    Regret is the PSNR lost to the best λ of the same solver. The best rule for each solver, the
    oracle aside, is in bold."""
    table = _summarise_by(results, ["solver", "method"])
    table.attrs["best_within"] = ["solver"]
    return table.drop(columns=table.filter(regex="^(db_lost|width)").columns)


def _summarise_by(results: Results, by: list[str]) -> pd.DataFrame:
    table = summarise_estimates(results.estimates, by, results.options.metrics)
    conditions = [axis for axis in by if not is_method_axis(axis)]
    table.attrs = {
        "best": {k: "max" if sign > 0 else "min" for k, sign in results.options.metrics.items()},
        "best_within": by[:-1] if conditions == by != ["image"] else conditions,
        "latex_omits": LATEX_OMITS + ["failures"] * (not table["failures"].any()),
    }
    return table


def tabulate_paired_comparison(results: Results) -> pd.DataFrame:
    """Each method minus the baseline on the same degraded images, with the image as the unit: mean
    ± 95% confidence interval. The p values are those of paired t tests, corrected over the whole
    table by the Benjamini-Hochberg procedure. The win rate is the fraction of images on which the
    method is better, with ties counted as half."""
    rows = add_derived_metrics(results.estimates)
    metrics = list_metrics(rows, results.options.metrics)
    directions = {name: describe_column(name).direction for name in metrics}
    directions |= {k: sign for k, sign in results.options.metrics.items() if k in metrics}
    axes = list_present_columns(rows, [*results.axes, "design_point"])
    table = compare_with_baseline(rows, str(results.options.baseline), directions, axes)
    is_complete = not table["incomplete_pairs"].any()
    table.attrs["latex_omits"] = ["p_value_uncorrected"] + ["incomplete_pairs"] * is_complete
    return table


def tabulate_sensitivity_indices(results: Results) -> pd.DataFrame:
    """Global sensitivity indices, with 95% bootstrap intervals. The first order index is the
    fraction of a metric's variance that a factor explains alone, and the total order index adds its
    interactions. A Morris design gives the mean absolute effect μ* instead."""
    table = results.sensitivity_indices.copy()
    table.attrs["latex_omits"] = [name for name in table if table[name].isna().all()]
    return table


def tabulate_variance(results: Results) -> pd.DataFrame:
    """The fraction of each metric's variance over the sweep that each setting and each pair of
    settings explains. The fractions of one metric sum to 1."""
    rows = add_derived_metrics(results.estimates)
    factors = list_factors(rows, results.axes)
    metrics = list_outcomes(rows, results.options.metrics)
    return pd.concat([decompose_variance(rows, factors, m) for m in metrics], ignore_index=True)


def tabulate_harm(results: Results) -> pd.DataFrame:
    """The default method's effect on images with no blur added: the mean change in PSNR ± its 95%
    confidence interval over images, and the worst."""
    rows = []
    for noise, own in add_derived_metrics(results.estimates).groupby("noise", sort=False):
        gain = own["psnr_gain"]
        rows.append(
            {"noise": noise, "searches": len(own), "unchanged": int((gain.abs() < 1e-3).sum())}
            | estimate_mean(gain.groupby(own["image"]).mean()).to_columns("psnr_gain")
            | {"worst_psnr_gain": gain.min()}
        )
    return pd.DataFrame(rows)
