"""Figures of the trials within searches: risk curves and convergence."""

import json
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from blurfit.analysis.columns import get_label, list_present_columns
from blurfit.analysis.metrics import get_column, get_text
from blurfit.plots import style
from blurfit.plots.style import add_legend, apply_style, create_panels, get_series_style

if TYPE_CHECKING:
    from blurfit.pipeline.results import Results

# Scores are comparable only between trials that agree on these columns.
SCORE_CONTEXT = ("psf_family", "scale", "scene")


@apply_style
def plot_risk_curves(results: Results) -> Figure:
    """The score against each searched parameter, minimised over the others and scaled to run from
    0 to 1, for up to ten searches spread over the sweep. Each stage of a method has its own panels.
    Stars mark minima, and crosses a minimum at the end of the values tried."""
    estimates, trials = results.estimates, _drop_failures(results.trials)
    axes = list_present_columns(estimates, [*results.axes, "design_point"])
    indices = np.unique(np.linspace(0, len(estimates) - 1, len(style.COLOURS)).astype(int))
    curves: dict[tuple[str, str], list[tuple[pd.Series, dict]]] = {}
    for index, (_, search) in enumerate(estimates.iloc[indices].iterrows()):
        values = [search[axis] for axis in axes if pd.notna(search.get(axis))]
        name = ", ".join(f"{v:.3g}" if isinstance(v, float) else str(v) for v in values)
        line = {
            "label": textwrap.shorten(name or str(search["image"]), 50),
            **get_series_style(index),
        }
        own = trials[trials["search_id"] == search["search_id"]]
        for stage, profile, is_grid in iter_risk_profiles(own, search.get("psf_family")):
            # Off a grid, the other parameters differ from point to point, so a line would mislead.
            curve = profile, line | {"linestyle": "-" if is_grid else ""}
            curves.setdefault((stage, str(profile.index.name)), []).append(curve)
    figure, panels = create_panels(max(len(curves), 1))
    for panel, ((stage, name), lines) in zip(panels, curves.items(), strict=False):
        for profile, line in lines:
            scaled = (profile - profile.min()) / (np.ptp(profile) or 1)
            style.plot_curve(panel, profile.index, scaled, **line)
        panel.set(
            xlabel=get_label(name), ylabel="Score (scaled)", title=stage and f"Stage: {stage}"
        )
        if not all(line["linestyle"] for _, line in lines):  # adaptive trials cluster near zero
            panel.set_yscale("symlog", linthresh=0.01)
            panel.yaxis.set_major_formatter("{x:g}")
            panel.set_ylim(-0.002, 1.5)
        style.set_scale_for(panel, pd.concat([profile.index.to_series() for profile, _ in lines]))
    if not curves:
        panels[0].hist(trials["score"])
        panels[0].set(xlabel="Score (nothing was searched)", ylabel="Trials")
    title = textwrap.fill(", ".join(map(get_label, axes)), int(16 * figure.get_figwidth()))
    add_legend(figure, panels, title)
    return figure


def iter_risk_profiles(
    trials: pd.DataFrame, family: object
) -> Iterator[tuple[str, pd.Series, bool]]:
    """Yield one search's stages and profiles, and whether the candidates form a full grid.

    A profile is the minimum score at each value of one parameter. Within a stage, only the trials
    of the chosen `family` that are comparable with its last one are used.
    """
    for stage, rows in trials.groupby(get_text(trials, "stage"), sort=False):
        is_chosen = get_column(rows, "psf_family") == family
        rows = rows[is_chosen] if is_chosen.any() else rows
        context = rows.filter(SCORE_CONTEXT).astype(str).fillna("")
        rows = rows[(context == context.iloc[-1]).all(axis=1)]
        parameters = rows.filter(regex="^(psf|solver)_")
        searched = [name for name in parameters if parameters[name].nunique() > 1]
        if searched:
            means = rows.groupby(searched, dropna=False)["score"].mean()
            is_grid = means.size >= np.prod(rows[searched].nunique())
            for name in parameters[searched].select_dtypes("number"):
                yield str(stage), means.groupby(name).min(), bool(is_grid)


@apply_style
def plot_convergence(results: Results) -> Figure:
    """Convergence of the searches: the best score so far against the number of candidates
    evaluated, as its excess over the lowest score that any search found on the same problem. Lines
    are medians over problems, and bands run from the 10th to the 90th percentile."""
    axes = list_present_columns(results.estimates, results.axes)
    series = [axis for axis in axes if axis.partition("_")[0] == "search"]
    estimates = results.estimates.set_index("search_id")
    problems = estimates["scene"] + estimates["config"].map(_describe_objective)
    trials = results.trials.assign(problem=lambda rows: rows["search_id"].map(problems))
    trials = trials[get_column(trials, "stage").isna()]  # stages do not share one score
    figure, (panel,) = create_panels(1)
    excess = compute_excess_scores(trials, ["problem"])
    groups = results.estimates.groupby(series or ["method"], sort=False, dropna=False)
    for index, (names, rows) in enumerate(groups):
        if (own := excess.filter(rows["search_id"]).dropna(how="all").ffill()).size:
            low, median, high = own.quantile([0.1, 0.5, 0.9], axis=1).to_numpy()
            label = ", ".join(str(name) for name in names if pd.notna(name))
            line, colour = get_series_style(index), style.COLOURS[index % len(style.COLOURS)]
            panel.step(
                own.index, median, where="post", markevery=[len(own) - 1], label=label, **line
            )
            panel.fill_between(own.index, low, high, step="post", color=colour, alpha=0.15, lw=0)
    panel.set_yscale("symlog", linthresh=0.01)
    panel.yaxis.set_major_formatter("{x:g}")
    panel.set(xlabel="Candidates evaluated", ylabel="Excess score (%)", ylim=(-0.002, None))
    add_legend(figure, [panel])
    return figure


def _describe_objective(config: str) -> str:
    """Return what decides a search's scores, besides its image: not its label or its algorithm."""
    settings = json.loads(config)
    return repr([settings[key] for key in ("psf", "solver", "criterion", "replicate")])


def compute_excess_scores(trials: pd.DataFrame, problem: list[str]) -> pd.DataFrame:
    """Return the per cent excess of the best score so far, by candidate count and search."""
    candidate = (get_column(trials, "mask").fillna(0) == 0).groupby(trials["search_id"]).cumsum()
    problems = trials.groupby(problem, dropna=False).ngroup()
    keys = [problems.rename("problem"), trials["search_id"], candidate.rename("candidate")]
    scores = get_column(trials, "score").groupby(keys).mean()
    lowest = scores.groupby("problem").transform("min")
    excess = 100 * (scores.groupby("search_id").cummin() - lowest) / lowest.abs()
    return excess.replace(np.inf, np.nan).droplevel("problem").unstack("search_id")


def _drop_failures(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.assign(score=get_column(trials, "score")).dropna(subset="score")
