"""Figures of global sensitivity: a design's indices, and a factorial sweep's interactions."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from blurfit.analysis.columns import get_label, list_present_columns
from blurfit.analysis.metrics import add_derived_metrics, get_column, get_text, list_outcomes
from blurfit.analysis.variance import decompose_variance, list_factors
from blurfit.config.columns import get_column_name
from blurfit.plots.general import plot_means
from blurfit.plots.style import (
    COLOURS,
    add_legend,
    apply_style,
    create_panels,
    get_series_style,
    set_scale_for,
)

if TYPE_CHECKING:
    from blurfit.pipeline.results import Results

MAX_INTERACTIONS = 3
MAX_TERMS = 8


@apply_style
def plot_sensitivity_indices(results: Results) -> Figure:
    """Global sensitivity of each metric to each factor, with 95% bootstrap intervals. The first
    order index is the fraction of the variance that a factor explains alone, and the total order
    index adds its interactions. A Morris design gives the mean absolute effect μ* instead."""
    table = results.sensitivity_indices
    indices = list_present_columns(table, ["first_order", "total_order", "mu_star"])
    factors = list(table["factor"].unique())
    groups = table.groupby(["metric", *table.filter(results.axes)], sort=False, dropna=False)
    height = 0.75 + 0.25 * len(factors)
    figure, panels = create_panels(groups.ngroups, 2.2, aspect=9, max_height=height, sharey=True)
    for panel, ((metric, *settings), rows) in zip(panels, groups, strict=True):
        for index, name in enumerate(indices):
            positions = np.arange(len(factors)) + 0.3 * (index - (len(indices) - 1) / 2)
            line = {
                "linestyle": "",
                "capsize": 2,
                "label": get_label(name),
                **get_series_style(index),
            }
            panel.errorbar(rows[name], positions, xerr=rows[f"{name}_ci_high"] - rows[name], **line)
        panel.axvline(0, color="0.6", linestyle=":")
        panel.grid(axis="x", color="0.92")
        panel.set_title(", ".join([get_label(metric), *map(str, settings)]))
        panel.set_xlabel("Mean absolute effect" if "mu_star" in indices else "Fraction of variance")
    panels[0].set_yticks(range(len(factors)), map(get_label, factors))
    panels[0].set_ylim(len(factors) - 0.5, -0.5)
    add_legend(figure, panels)
    return figure


@apply_style
def plot_design_points(results: Results) -> Figure:
    """Each metric against each factor of the design. A dot is one search."""
    rows = add_derived_metrics(results.estimates)
    design = results.options.design
    factors = list_present_columns(rows, map(get_column_name, design.factors if design else ()))
    pairs = [(x, y) for y in (design.metrics if design else ()) for x in factors]
    figure, panels = create_panels(max(len(pairs), 1), 1.6, max_height=1.8)
    for panel, (x, y) in zip(panels, pairs, strict=False):
        is_numeric = rows[x].dtype.kind in "iuf"
        values = rows[x] if is_numeric else get_text(rows, x)
        panel.plot(values, get_column(rows, y), ".", alpha=0.5, rasterized=len(rows) > 2000)
        panel.set(xlabel=get_label(x), ylabel=get_label(y))
        if is_numeric:
            set_scale_for(panel, values)
    return figure


@apply_style
def plot_interactions(results: Results) -> Figure:
    """First panel: the largest terms of the variance decomposition. The others: the strongest
    interactions between two settings, where lines that are not parallel show that the effect of one
    depends on the other."""
    rows = add_derived_metrics(results.estimates)
    factors = list_factors(rows, results.axes)
    metric = list_outcomes(rows, results.options.metrics)[0]
    fractions = decompose_variance(rows, factors, metric).set_index("term")["variance_fraction"]
    pairs = [p for p in combinations(factors, 2) if rows[list(p)].nunique().min() <= len(COLOURS)]
    pairs.sort(key=lambda pair: -fractions.get(" × ".join(pair), 0))
    pairs = pairs[:MAX_INTERACTIONS]
    figure, (bars, *panels) = create_panels(1 + len(pairs), 3.0, aspect=0.65)
    largest = fractions.astype(float).nlargest(MAX_TERMS)[::-1]
    bars.barh(
        [term.replace(" × ", "\n× " if len(term) > 24 else " × ") for term in largest.index],
        largest,
    )
    bars.set(xlabel="Fraction of variance", title=get_label(metric))
    for panel, pair in zip(panels, pairs, strict=True):
        series, x = sorted(pair, key=lambda name: _rank_as_x_axis(rows[name]))
        plot_means(panel, rows, x, metric, series, bars=False)
        panel.legend(
            title=get_label(series), loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1
        )
    return figure


def _rank_as_x_axis(values: pd.Series) -> tuple[bool, bool, int]:
    """Return a sort key: a factor with many values, or else a numeric one, goes on the x axis."""
    return values.nunique() > len(COLOURS), values.dtype.kind in "iuf", values.nunique()
