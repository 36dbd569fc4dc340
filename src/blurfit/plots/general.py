"""Figures of a sweep's estimates."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blurfit.analysis.columns import REPETITION_AXES, get_label, list_present_columns
from blurfit.analysis.intervals import estimate_means, label_units
from blurfit.analysis.metrics import add_derived_metrics, get_column, get_text
from blurfit.plots import style
from blurfit.plots.style import add_legend, apply_style, create_panels, get_series_style

if TYPE_CHECKING:
    from blurfit.pipeline.results import Results

MAX_CATEGORIES = 30
MAX_GRID_SCENES = 4
MAX_GRID_METHODS = 6


@apply_style
def plot_sensitivity(results: Results) -> Figure:
    """Each estimate against each swept setting, averaged over the other settings. Bars are 95%
    confidence intervals over images or, for one image, over replicates. Crosses mark settings
    where an optimum was at the end of its search range."""
    estimates = results.estimates
    axes = list_present_columns(estimates, results.axes)
    swept = [axis for axis in axes if axis not in REPETITION_AXES] or axes or ["image"]
    categories = [a for a in swept if _is_categorical(estimates[a], len(style.COLOURS))]
    series = categories[-1] if categories and len(swept) > 1 else None
    swept = [axis for axis in swept if axis != series]
    width = "width_error" if get_column(estimates, "width_error").notna().all() else "width"
    outcomes = list_present_columns(
        estimates, [width, "solver_lam", "psnr", *results.options.metrics]
    )
    outcomes = [y for y in outcomes if y not in swept and estimates[y].nunique() > 1] or ["score"]
    figure, panels = create_panels(
        len(outcomes) * len(swept), max(1.7, 6.5 / max(len(outcomes), 2))
    )
    for panel, (x, y) in zip(panels, ((x, y) for x in swept for y in outcomes), strict=True):
        plot_means(panel, estimates, x, y, series)
        if y == "width_error":
            panel.axhline(0, color="0.6", linestyle=":", zorder=0)
    add_legend(figure, panels, series and get_label(series))
    return figure


def plot_means(
    axes: Axes, estimates: pd.DataFrame, x: str, y: str, series: str | None, bars: bool = True
) -> None:
    """Draw the mean of y against x, with one line per value of `series`.

    Without interval `bars`, categories are joined too, as in an interaction plot.
    """
    is_categorical, values = _is_categorical(estimates[x]), get_column(estimates, y)
    is_scattered = is_categorical and bars
    if is_log := y == "solver_lam" and values.min() > 0:
        values = np.log(values)
    positions, names = pd.factorize(estimates[x]) if is_categorical else (estimates[x], [])
    positions = pd.Series(positions, estimates.index).where(estimates[x].notna())
    units = label_units(estimates, (x, series))
    is_at_edge = get_text(estimates, "at_edge") != ""
    groups = list(_iter_groups(estimates, series))
    for index, (name, rows) in enumerate(groups):
        means = estimate_means(values[rows.index], positions, units).sort_index()
        means = np.exp(means) if is_log else means
        shifted = means.index + is_scattered * 0.5 * ((index + 0.5) / len(groups) - 0.5)
        line = {"linestyle": "" if is_scattered else "-", **get_series_style(index)}
        errors = _get_bars(means) if bars else None
        axes.errorbar(shifted, means["value"], errors, capsize=2, label=name, **line)
        crossed = means.index.isin(positions[rows.index][is_at_edge]) & bars
        axes.plot(shifted[crossed], means["value"][crossed], "x", color="k", ms=6)
    axes.set(xlabel=get_label(x), ylabel=get_label(y))
    if is_log:
        style.set_log_scale(axes, "y")
    if not is_categorical:
        style.set_scale_for(axes, estimates[x])
    elif len(names) <= MAX_CATEGORIES:
        labels = [textwrap.fill(str(name), 18) for name in names]
        axes.set_xticks(range(len(names)), labels, rotation=30, ha="right", rotation_mode="anchor")
        axes.set_xlim(-0.6, len(names) - 0.4)


@apply_style
def plot_comparison(results: Results) -> Figure:
    """Blind methods on the same degraded images: means, with 95% confidence intervals over images.
    The loss is to smoothed TV with the true PSF and the best λ, and so includes the difference
    between solvers. Time covers the search and the restoration."""
    rows = add_derived_metrics(results.estimates)
    rows = rows[~rows["method"].astype(str).str.startswith("oracle")]
    metrics = list_present_columns(rows, ["abs_width_error", "db_lost", "seconds"])
    series = "noise_kind" if "noise_kind" in results.axes else None
    return _plot_methods(rows, metrics, series)


@apply_style
def plot_regret(results: Results) -> Figure:
    """Rules for choosing λ, given the true PSF. Regret is the PSNR lost to the best λ of the same
    solver, so it judges the rule alone. Means, with 95% confidence intervals over images."""
    return _plot_methods(results.estimates.query("criterion != 'oracle'"), ["regret"], "solver")


def _plot_methods(rows: pd.DataFrame, metrics: list[str], series: str | None) -> Figure:
    """Return one panel per metric, with a row for each method."""
    methods, groups = list(rows["method"].unique()), list(_iter_groups(rows, series))
    height = 0.6 + len(methods) * (0.1 + 0.06 * len(groups))
    figure, panels = create_panels(len(metrics), aspect=9, max_height=height, sharey=True)
    for panel, metric in zip(panels, metrics, strict=True):
        for index, (name, own) in enumerate(groups):
            means = estimate_means(own[metric], own["method"], label_units(rows)).reindex(methods)
            positions = np.arange(len(methods)) + 0.6 * ((index + 0.5) / len(groups) - 0.5)
            line = {"linestyle": "", "label": name, **get_series_style(index)}
            panel.errorbar(means["value"], positions, xerr=_get_bars(means), **line)
        panel.axvline(0, color="0.6", linestyle=":")
        panel.set_xlabel(get_label(metric))
        panel.grid(axis="x", color="0.92")
    panels[0].set_yticks(range(len(methods)), methods)
    panels[0].set_ylim(len(methods) - 0.5, -0.5)
    add_legend(figure, panels, series and get_label(series))
    return figure


@apply_style
def plot_restorations(results: Results) -> Figure:
    """Restorations. Each row is one degraded image: the truth, where it is known, the observation
    and each method's result, with its PSNR."""
    estimates = results.estimates
    estimates = estimates[estimates["search_id"].isin(results.list_image_searches())]
    scenes = [rows.head(MAX_GRID_METHODS) for _, rows in estimates.groupby("scene", sort=False)]
    indices = np.unique(np.linspace(0, len(scenes) - 1, MAX_GRID_SCENES).round().astype(int))
    grid = [list(_iter_grid_cells(results, scenes[index])) for index in indices if scenes]
    column_count = max(map(len, grid), default=1)
    figure = Figure(layout="constrained")
    panel_width = figure.get_figwidth() / column_count
    aspect = max((row[0][0].shape[0] / row[0][0].shape[1] for row in grid), default=1)
    height = len(grid) * (min(aspect, 1.5) * panel_width + 0.33)
    figure.set_figheight(float(np.clip(height, 1, 8.5)))
    for row, cells in enumerate(grid):
        for column, (image, name, psnr) in enumerate(cells):
            panel = figure.add_subplot(len(grid), column_count, row * column_count + column + 1)
            title = textwrap.fill(name, max(int(panel_width * 17), 8), max_lines=2, placeholder="…")
            style.show_image(panel, image, title + ("" if pd.isna(psnr) else f"\n{psnr:.2f} dB"))
            panel.title.set_fontsize(7)
    return figure


def _iter_grid_cells(
    results: Results, rows: pd.DataFrame
) -> Iterator[tuple[np.ndarray, str, float]]:
    """Yield the image, title and PSNR of each cell in one scene's row."""
    varying = [axis for axis in results.axes if axis in rows and rows[axis].nunique() > 1]
    for index, (_, search) in enumerate(rows.iterrows()):
        planes = results.read_images(search["search_id"])
        if index == 0:
            if "clean" in planes:
                yield planes["clean"], str(search["image"]), np.nan
            yield planes["observed"], "Observed", search.get("input_psnr")
        name = ", ".join(str(search[axis]) for axis in varying if pd.notna(search[axis]))
        yield planes["restored"], name or "Restored", search.get("psnr")


def _get_bars(means: pd.DataFrame) -> list[pd.Series]:
    return [(means["value"] - means["low"]).abs(), (means["high"] - means["value"]).abs()]


def _iter_groups(table: pd.DataFrame, column: str | None) -> Iterator[tuple[str, pd.DataFrame]]:
    groups = table.groupby(column, sort=False) if column else [("", table)]
    yield from ((str(name), rows) for name, rows in groups)


def _is_categorical(values: pd.Series, max_count: float = np.inf) -> bool:
    return values.dtype.kind not in "iuf" and values.nunique() <= max_count
