"""The tables that check the two papers. A function's docstring is its caption."""

from pathlib import Path

import pandas as pd

from blurfit.analysis.intervals import estimate_mean, estimate_rate
from blurfit.pipeline.results import Results

TOLERANCES = {"score": 1e-3, "image_mse": 5e-3}
XUE_TABLE_1 = {
    "sure": [2.11, 2.10, 2.12, 2.17],
    "sure_free": [1.98, 2.03, 2.03, 2.06],
    "gcv_free": [1.99, 2.02, 2.03, 2.05],
}
XUE_VARIANCES = [1, 5, 10, 50]


def tabulate_tierney_reference(results: Results) -> pd.DataFrame:
    """Replicate 0 beside the values that Tierney's notebooks give. A row matches if its score is
    within 0.1% and its image MSE within 0.5%. Empty if the study changed the paper's setting."""
    reference = pd.read_csv(Path(__file__).with_name("tierney-reference.csv"))
    reproduced = results.table("trials").query(
        "image == 'astronaut' and replicate == 0 and seed == 0 and noise == 'gaussian' "
        "and noise_sd == 0.01 and blur_sigma == 2 and experiment in @reference.experiment"
    )
    if "size" in reproduced:
        reproduced = reproduced[reproduced["size"].isna()]
    keys = ["experiment", "holdout_fraction", "psf_sigma", "solver_lam"]
    values = ["iterations", "score", "predictive_risk", "image_mse"]
    rounded = [
        t.assign(solver_lam=t["solver_lam"].map("{:.4e}".format).astype(float))
        for t in (reference, reproduced)
    ]
    table = rounded[0].merge(rounded[1][keys + values], on=keys, suffixes=("_reference", ""))
    table["matches"] = True
    for name, tolerance in TOLERANCES.items():
        table[f"{name}_error"] = table[name] / table[f"{name}_reference"] - 1
        table["matches"] &= table[f"{name}_error"].abs() <= tolerance
    return table


def tabulate_xue_widths(results: Results) -> pd.DataFrame:
    """Xue, Xue and Liu's Table 1: the estimated width of a Gaussian of σ = 2. The paper's values
    are for its image Coco, which is not available; ours are for stand-ins."""
    reproduced = results.estimates.assign(
        noise_variance=lambda t: ((255 * t["noise_sd"]) ** 2).round(2)
    )
    table = reproduced.pivot_table("psf_sigma", ["method", "noise_variance"], "image", sort=False)
    table = table.add_prefix("ours (stand-in: ").add_suffix(")")
    table.insert(0, "ours (median of stand-ins)", table.median(axis=1))
    paper = pd.DataFrame(XUE_TABLE_1, XUE_VARIANCES).unstack()
    table.insert(0, "paper (Coco)", paper.reindex(table.index))
    return table.rename_axis(columns=None).reset_index()


def tabulate_lemma_checks(results: Results) -> pd.DataFrame:
    """Tierney's lemmas by simulation, for each noise and candidate width, with 95% intervals. If
    they hold, the bias, as a fraction of the noise variance, is 0, the variance is that of Lemma
    3.2, and both bands have at least the promised coverage. Bonferroni's is for all widths."""
    rows = []
    for noise, draws in results.table(results.experiment).groupby("noise", sort=False):
        size = draws["deviation"].abs()
        covers_all = (size < draws["bonferroni"]).groupby(draws["draw"]).all()
        for width, own in draws.groupby("psf_sigma"):
            covers = size[own.index] < own["chebyshev"]
            rows.append(
                {"noise": noise, "psf_sigma": width}
                | estimate_mean(own["deviation"] / own["noise_sd"] ** 2).to_columns("relative_bias")
                | {"variance_ratio": own["deviation"].var() / own["variance"].mean()}
                | estimate_rate(covers).to_columns("chebyshev_coverage")
                | estimate_rate(covers_all).to_columns("bonferroni_coverage")
                | {"promised": 1 - own["delta"].iloc[0]}
            )
    return pd.DataFrame(rows)


def tabulate_early_stop(results: Results) -> pd.DataFrame:
    """The rise in Tierney's Figure 4, with GAPG's published stopping rule and with at least as many
    iterations as it takes at the smaller fractions."""
    columns = [
        "holdout_fraction",
        "stopping",
        "iterations",
        "score",
        "predictive_risk",
        "image_mse",
    ]
    return results.trials[columns]


def tabulate_width_bias(results: Results) -> pd.DataFrame:
    """The bias in Tierney's Figure 5, on a fine grid: the width that minimises the hold-out score,
    the true predictive risk and the image MSE. Means and 95% intervals over replicates."""
    rows = []
    for fraction, trials in results.trials.groupby("holdout_fraction"):
        row = {"holdout_fraction": fraction}
        for risk in ("score", "predictive_risk", "image_mse"):
            best = trials.loc[trials.groupby("search_id")[risk].idxmin(), "psf_sigma"]
            row |= estimate_mean(best).to_columns(f"width_by_{risk}")
        rows.append(row)
    return pd.DataFrame(rows)


def tabulate_theorems(results: Results) -> pd.DataFrame:
    """The width that each criterion finds on Gaussian random fields with a true σ of 2, against
    the error in the regulariser's exponent. Means and 95% intervals over draws."""
    groups = results.table(results.experiment).groupby(["criterion", "exponent_error"], sort=False)
    return pd.DataFrame(
        {"criterion": criterion, "exponent_error": error}
        | estimate_mean(rows["psf_sigma"]).to_columns("psf_sigma")
        for (criterion, error), rows in groups
    )
