"""Tierney's figures, the joint search, other solvers, and the simulation of his lemmas."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from blurfit.analysis.columns import get_label
from blurfit.analysis.intervals import estimate_means
from blurfit.plots.style import (
    COLOURS,
    add_legend,
    apply_style,
    create_panels,
    get_series_style,
    mark_truth,
    plot_curve,
    set_log_scale,
    show_image,
)

if TYPE_CHECKING:
    from blurfit.pipeline.results import Results

RISKS = {
    "score": "Hold-out score",
    "predictive_risk": "True predictive risk",
    "image_mse": "Image MSE",
}


@apply_style
def plot_risk_by_lambda(results: Results) -> Figure:
    """Tierney's Figure 1: risk against λ, with the true blur. By Lemma 3.1, the hold-out score
    estimates the true predictive risk plus the noise variance. The band is the score's 95%
    interval; the candidates share a mask, so their differences are far more certain than that.
    Stars mark minima."""
    return _plot_risks(results.trials, "solver_lam")


@apply_style
def plot_risk_by_width(results: Results) -> Figure:
    """Tierney's Figure 2: risk against the blur's width, with λ from Figure 1 and hidden pixels
    starting at zero. The band is the score's 95% interval, and stars mark minima."""
    return _plot_risks(results.trials, "psf_sigma")


@apply_style
def plot_risk_by_holdout(results: Results) -> Figure:
    """Tierney's Figure 4: risk against the fraction held out, with the true blur and λ from
    Figure 1. The paper's axis is the fraction kept, so it is the mirror image of this one. Most of
    the rise at 0.9 is the solver stopping early."""
    return _plot_risks(results.trials, "holdout_fraction")


def _plot_risks(trials: pd.DataFrame, x: str) -> Figure:
    figure, (left, right) = create_panels(2, aspect=0.65)
    _plot_score_and_risk(left, trials, x)
    _plot_risk(right, trials.groupby(x)["image_mse"].mean(), **get_series_style(2))
    left.set_ylabel("Mean squared error")
    right.set_ylabel(RISKS["image_mse"])
    for panel in left, right:
        panel.set_xlabel(get_label(x))
        if x == "psf_sigma":
            mark_truth(panel, trials["blur_sigma"].iloc[0])
        else:
            set_log_scale(panel, "x" if x == "solver_lam" else "y")
    add_legend(figure, [left])
    return figure


def _plot_score_and_risk(axes: Axes, trials: pd.DataFrame, x: str) -> None:
    """Overlay the hold-out score, with its interval, and what Lemma 3.1 says that it estimates."""
    trials = trials.assign(expected=trials["predictive_risk"] + trials["noise_sd"] ** 2)
    means = trials.groupby(x)[["score", "expected", "standard_error"]].mean()
    _plot_risk(axes, means["score"], label=RISKS["score"], **get_series_style(0))
    line = {
        "label": "True predictive risk + noise variance",
        "linestyle": "--",
        **get_series_style(1),
    }
    _plot_risk(axes, means["expected"], fillstyle="none", ms=5, **line)
    low, high = (means["score"] + z * means["standard_error"] for z in (-1.96, 1.96))
    axes.fill_between(means.index, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)


def _plot_risk(axes: Axes, risk: pd.Series, **line: Any) -> None:
    if risk.index.name == "holdout_fraction":  # which is not optimised
        axes.plot(risk.index, risk, **line)
    else:
        plot_curve(axes, risk.index, risk, **line)


@apply_style
def plot_risk_by_solver(results: Results) -> Figure:
    """Hold-out around each solver, with the true blur. Its score, with a 95% interval, estimates
    the true predictive risk plus the noise variance. Stars mark minima, and the dotted line the λ
    of the lowest image MSE.
    """
    solvers = results.trials.groupby("solver", sort=False)
    figure, axes = create_panels(solvers.ngroups, 1.6, aspect=0.9, max_height=1.7)
    for panel, (solver, trials) in zip(axes, solvers, strict=True):
        _plot_score_and_risk(panel, trials, "solver_lam")
        best = trials.groupby("solver_lam")["image_mse"].mean().idxmin()
        panel.axvline(best, color="0.4", linestyle=":", label="Lowest image MSE")
        panel.set(xlabel=get_label("solver_lam"), ylabel="Mean squared error")
        panel.set_title(str(solver), loc="right")
        set_log_scale(panel, "x")
    add_legend(figure, axes)
    return figure


@apply_style
def plot_images(results: Results) -> Figure:
    """Tierney's Figure 3: the clean and observed images, the observation minus the re-blurred
    restoration, and the restoration, fitted to every pixel with λ from Figure 1."""
    planes, estimate = results.images, results.estimates.iloc[0]
    figure, axes = create_panels(4, 1.5, aspect=1.1)
    residual = planes["observed"] - planes["reblurred"]
    limit = 4 * float(residual.std())
    colours = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
    show_image(axes[0], planes["clean"], "(a) Clean")
    show_image(axes[1], planes["observed"], f"(b) Observed, {estimate['input_psnr']:.1f} dB")
    show_image(axes[2], residual, f"(c) Residual, within ±{limit:.2f}", **colours)
    show_image(axes[3], planes["restored"], f"(d) Restored, {estimate['psnr']:.1f} dB")
    return figure


@apply_style
def plot_scores_by_holdout(results: Results) -> Figure:
    """Tierney's Figure 5: the hold-out score against width, for each held-out fraction; bands are
    95% intervals over masks, mostly thinner than the lines. As in the paper, the curve for 0.9 is
    left out. Second panel: the chosen width, as the mean and range over masks."""
    figure, (left, right) = create_panels(2)
    _plot_by_holdout(left, results.trials, "score")
    chosen = results.estimates.groupby("holdout_fraction")["psf_sigma"].agg(["mean", "min", "max"])
    bars = [(chosen["mean"] - chosen[end]).abs() for end in ("min", "max")]
    right.errorbar(chosen.index, chosen["mean"], bars, fmt="o", color="k", capsize=2)
    right.axhline(results.trials["blur_sigma"].iloc[0], color="0.6", linestyle=":")
    right.set(xlabel=get_label("holdout_fraction"), ylabel="Chosen σ (px)", ylim=left.get_xlim())
    add_legend(figure, [left], get_label("holdout_fraction"))
    return figure


@apply_style
def plot_errors_by_holdout(results: Results) -> Figure:
    """Tierney's Figure 6: the true errors behind Figure 5. The paper's figure is the image MSE,
    though it is labelled as the predictive risk."""
    figure, axes = create_panels(2)
    for panel, risk in zip(axes, ("predictive_risk", "image_mse"), strict=True):
        _plot_by_holdout(panel, results.trials, risk)
        set_log_scale(panel, "y")
    add_legend(figure, axes, get_label("holdout_fraction"))
    return figure


def _plot_by_holdout(axes: Axes, trials: pd.DataFrame, risk: str) -> None:
    for fraction, rows in trials.query("holdout_fraction < 0.85").groupby("holdout_fraction"):
        colour = colormaps["viridis"](fraction)
        means = estimate_means(rows[risk], rows["psf_sigma"], rows["search_id"]).sort_index()
        plot_curve(axes, means.index, means["value"], color=colour, label=f"{fraction:g}")
        axes.fill_between(means.index, means["low"], means["high"], color=colour, alpha=0.2, lw=0)
    mark_truth(axes, trials["blur_sigma"].iloc[0])
    axes.set(xlabel=get_label("psf_sigma"), ylabel=RISKS[risk])


@apply_style
def plot_joint_search(results: Results) -> Figure:
    """The joint search, with neither the width nor λ known. Colour is each risk's excess over its
    minimum on the grid, which the star marks. Dots are the continuous search's trials, and the
    diamond its result."""
    figure, axes = create_panels(3, aspect=0.95, sharey=True)
    trials = results.trials.assign(log_lam=np.log10(results.trials["solver_lam"]))
    grid, path = (trials[trials["search"] == name] for name in ("grid", "continuous"))
    for panel, (risk, title) in zip(axes, RISKS.items(), strict=True):
        surface = grid.pivot_table(risk, "log_lam", "psf_sigma")
        excess = (100 * (surface / surface.min(axis=None) - 1)).clip(lower=0.1)
        norm = LogNorm(0.1, 100)
        mesh = panel.pcolormesh(surface.columns, surface.index, excess, norm=norm, cmap="viridis_r")
        label = f"Best of the grid ({len(grid)} solves)"
        panel.plot(
            *surface.stack().idxmin()[::-1], "*", color=COLOURS[1], ms=11, mec="w", label=label
        )
        panel.set(xlabel=get_label("psf_sigma"), ylabel="log₁₀ λ", title=title)
    best, label = path.nsmallest(1, "score"), f"Continuous search ({len(path)} solves)"
    axes[0].plot(path["psf_sigma"], path["log_lam"], "ko", mec="w", mew=0.4, label=label)
    axes[0].plot(best["psf_sigma"], best["log_lam"], "kD", ms=5, mec="w", label="Its result")
    add_legend(figure, axes)
    figure.colorbar(mesh, ax=axes, label="Excess (%)", format="%g", extend="both")
    return figure


@apply_style
def plot_lemmas(results: Results) -> Figure:
    """Tierney's Lemmas 3.1 and 3.2 by simulation, for each noise and candidate width: the score,
    minus the noise variance and the predictive risk, in units of Lemma 3.2's standard deviation.
    The lemmas promise a mean of 0 and a standard deviation of 1 (the black curve). Dashes are the
    Chebyshev band, and percentages its coverage. Correlated noise can be predicted from its
    neighbours, so the score is too low."""
    noises = results.table(results.experiment).groupby("noise", sort=False)
    figure, axes = create_panels(noises.ngroups, 1.6, max_height=1.6)
    z = np.linspace(-4, 4, 100)
    for panel, (noise, draws) in zip(axes, noises, strict=True):
        sd, is_covered = np.sqrt(draws["variance"]), draws["deviation"].abs() < draws["chebyshev"]
        for index, (width, rows) in enumerate(draws.groupby("psf_sigma")):
            deviations, colour = (draws["deviation"] / sd)[rows.index], COLOURS[index]
            label = f"σ = {width:g}"
            panel.hist(deviations, 14, density=True, histtype="step", color=colour, label=label)
            coverage = f"{is_covered[rows.index].mean():.1%}"
            panel.text(
                0.76, 0.9 - 0.12 * index, coverage, color=colour, size=7, transform=panel.transAxes
            )
        panel.plot(z, np.exp(-z * z / 2) / np.sqrt(2 * np.pi), color="k", linewidth=0.8)
        for sign in (-1, 1):
            panel.axvline(sign * (draws["chebyshev"] / sd).mean(), color="0.5", linestyle="--")
        panel.set(title=str(noise), xlabel="Standardised deviation", ylabel="Density")
        panel.set_xlim(right=4 + 0.3 * np.ptp(panel.get_xlim()))  # room for the percentages
    add_legend(figure, axes, "Candidate width (px)")
    return figure
