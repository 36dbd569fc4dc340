"""The figures of Xue, Xue and Liu, on stand-ins for their images."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from blurfit.analysis.columns import get_label
from blurfit.analysis.intervals import estimate_means
from blurfit.plots.style import (
    add_legend,
    apply_style,
    create_panels,
    get_series_style,
    mark_truth,
    plot_curve,
    show_image,
)

if TYPE_CHECKING:
    from blurfit.pipeline.results import Results


@apply_style
def plot_risk_by_exponent(results: Results) -> Figure:
    """Xue, Xue and Liu's Figure 2, on a stand-in image: each criterion against the regulariser's
    exponent ν, minimised over the width and λ. Last panel: the width that each ν leads to."""
    figure, axes = create_panels(3)
    for index, (method, rows) in enumerate(results.estimates.groupby("method", sort=False)):
        name, line = str(method).upper(), get_series_style(index)
        minimum = plot_curve(axes[index], rows["solver_nu"], rows["score"], **line)
        axes[index].set(xlabel=get_label("solver_nu"), ylabel=name)
        axes[index].set_title(f"Minimum at {minimum:g}", loc="right")
        axes[2].plot(rows["solver_nu"], rows["psf_sigma"], label=name, **line)
    axes[2].axhline(rows["blur_sigma"].iloc[0], color="0.6", linestyle=":", label="True width")
    axes[2].set(xlabel=get_label("solver_nu"), ylabel=get_label("psf_sigma"))
    add_legend(figure, axes, f"Stand-in image: {rows['image'].iloc[0]}")
    return figure


@apply_style
def plot_risk_by_width(results: Results) -> Figure:
    """Xue, Xue and Liu's Figure 3, on a stand-in image: each criterion against the blur's width,
    minimised over λ with ν = 2, and over both λ and ν. Stars mark minima."""
    figure, axes = create_panels(2)
    for panel, criterion in zip(axes, ("sure", "gcv"), strict=True):
        for index, (suffix, name) in enumerate({"": "ν = 2", "_free": "Free ν"}.items()):
            rows = results.estimates[results.estimates["method"] == criterion + suffix]
            plot_curve(
                panel, rows["psf_sigma"], rows["score"], label=name, **get_series_style(index)
            )
        mark_truth(panel, rows["blur_sigma"].iloc[0])
        panel.set(xlabel=get_label("psf_sigma"), ylabel=criterion.upper())
    add_legend(figure, axes, f"Stand-in image: {rows['image'].iloc[0]}")
    return figure


@apply_style
def plot_restoration(results: Results) -> Figure:
    """Xue, Xue and Liu's Figure 4, on a stand-in image: the width from GCV with a free ν, then
    SURE-LET. For their image Coco, the paper estimates 2.02 for a true 2.0."""
    return _plot_three_images(results, f"σ = {results.estimates['blur_sigma'].iloc[0]:.2f}")


@apply_style
def plot_defocused_image(results: Results) -> Figure:
    """Xue, Xue and Liu's Figure 5, on a stand-in: a photograph defocused by a disc, restored by
    SURE-LET with the Gaussian that GCV chooses. The paper finds σ = 2.81 for its image Fruit."""
    return _plot_three_images(results, f"radius {results.estimates['blur_radius'].iloc[0]:g}")


def _plot_three_images(results: Results, true_blur: str) -> Figure:
    planes, estimate = results.images, results.estimates.iloc[0]
    height, width = planes["clean"].shape[:2]
    figure, axes = create_panels(3, 1.1, aspect=height / width, max_height=3)
    figure.set_figheight(figure.get_figheight() + 0.45)  # for the titles
    bound = ", a bound" if "psf_sigma" in estimate["at_edge"] else ""
    titles = {
        "clean": f"Clean\n({estimate['image']})",
        "observed": f"Observed, {estimate['input_psnr']:.1f} dB\n{true_blur}",
        "restored": f"Restored, {estimate['psnr']:.1f} dB\nσ = {estimate['psf_sigma']:.2f}{bound}",
    }
    for panel, (name, title) in zip(axes, titles.items(), strict=True):
        show_image(panel, planes[name], title)
    return figure


@apply_style
def plot_theorems(results: Results) -> Figure:
    """Xue, Xue and Liu's Theorems 2.1-2.3 and Proposition 3.1, on Gaussian random fields with a
    power-law spectrum. The theorems promise the true width when the regulariser is exact, at 0, and
    the proposition an error that shrinks with the regulariser's. Bars are 95% intervals."""
    draws = results.table(results.experiment)
    figure, (panel,) = create_panels(1)
    for index, (criterion, rows) in enumerate(draws.groupby("criterion", sort=False)):
        means = estimate_means(rows["psf_sigma"], rows["exponent_error"], rows["draw"])
        line = {"label": str(criterion).upper(), "capsize": 2, **get_series_style(index)}
        panel.errorbar(means.index, means["value"], means["high"] - means["value"], **line)
    panel.axhline(draws["blur_sigma"].iloc[0], color="0.6", linestyle=":", label="True width")
    panel.set(xlabel="Error in the regulariser's exponent ν", ylabel=get_label("psf_sigma"))
    add_legend(figure, [panel])
    return figure
