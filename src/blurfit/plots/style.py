"""The style that all figures share: journal widths, fonts, colours and legends."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from blurfit.arrays import Image

if TYPE_CHECKING:
    from blurfit.pipeline.results import Results

# Okabe and Ito's palette, which colour-blind readers can tell apart, and three more.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
COLOURS += ["#888888", "#882255", "#999933"]
MARKERS = "osD^v<>phP"  # so that series also differ in a greyscale print
JOURNAL_WIDTHS = {"column": 85.0, "page": 175.0}  # in millimetres
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": mpl.cycler(color=COLOURS),  # type: ignore[attr-defined]
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 4),
    "axes.formatter.useoffset": False,
    "axes.titlesize": 8,
    "figure.dpi": 200,
    "figure.titlesize": 8,
    "font.size": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.title_fontsize": 7,
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a dollar sign in a file name is not a formula
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
}
_STYLE_LOCK = threading.RLock()  # interleaved contexts would restore each other's settings


@contextmanager
def use_style(width: str | float = "page") -> Iterator[None]:
    """Apply the style within a block only. `width` is "column", "page" or millimetres."""
    inches = float(JOURNAL_WIDTHS.get(str(width), width)) / 25.4
    with _STYLE_LOCK, mpl.rc_context(STYLE | {"figure.figsize": (inches, 0.62 * inches)}):
        yield


def apply_style(plot: Callable[[Results], Figure]) -> Callable[[Results], Figure]:
    """Return a figure function that draws in the style, at the study's `figure_width`."""

    @wraps(plot)
    def plot_in_style(results: Results) -> Figure:
        with use_style(results.options.figure_width):
            return plot(results)

    return plot_in_style


def create_panels(
    count: int, min_width: float = 2.0, aspect: float = 0.8, max_height: float = 2.4, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure of the current width, with its panels wrapped into rows.

    A panel is at least `min_width` inches wide, and `aspect` times as high, up to `max_height`.
    """
    width = mpl.rcParams["figure.figsize"][0]
    rows = math.ceil(count / max(1, int(width / min_width)))
    columns = math.ceil(count / rows)
    if columns == 1:  # stacked panels are flatter, so that the figure fits a page
        max_height = min(max_height, max(8 / rows, 1.4))
    figure = Figure((width, rows * min(aspect * width / columns, max_height)), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in panels[count:]:
        unused.remove()
    return figure, panels[:count]


def add_legend(figure: Figure, panels: Sequence[Axes], title: str | None = None) -> None:
    """Add one legend below the panels, in as many columns as fit, and make room for it."""
    pairs = (zip(*panel.get_legend_handles_labels(), strict=True) for panel in panels)
    handles = {label: handle for pair in pairs for handle, label in pair}
    if not handles:
        return
    entry_width = 0.5 + 0.055 * max(map(len, handles))  # in inches, at 7 points
    rows = math.ceil(len(handles) / max(1, int(figure.get_figwidth() / entry_width)))
    figure.set_figheight(figure.get_figheight() + 0.15 * (rows + bool(title)) + 0.1)
    columns = math.ceil(len(handles) / rows)
    figure.legend(handles.values(), handles, title=title, loc="outside lower center", ncols=columns)


def get_series_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def set_log_scale(axes: Axes, which: str) -> None:
    """Set a log scale with plain numbers, at as many ticks as the data's range has room for."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = sorted(axis.get_view_interval())
    ticks = (1, 1.5, 2, 3, 5, 7) if high < 5 * low else (1, 2, 5) if high < 40 * low else (1,)
    axis.set_major_locator(LogLocator(subs=ticks, numticks=5 if len(ticks) == 1 else 20))

    def format_tick(value: float, _: object) -> str:
        text = f"{value:g}" if low >= 1e-3 or value >= 1 else f"{value:.1e}"
        return text.replace(".0e", "e").replace("e-0", "e-")

    axis.set_major_formatter(format_tick)
    axis.set_minor_formatter(NullFormatter())


def set_scale_for(axes: Axes, values: Any) -> None:
    """Make the x axis logarithmic if the Series `values` spans about a decade or more."""
    if 0 < 8 * values.min() <= values.max() and not str(values.name).endswith("angle"):
        set_log_scale(axes, "x")


def plot_curve(axes: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> float:
    """Draw a curve and return the x of its minimum: starred, or crossed if it is at an end."""
    x, y = np.asarray(x), np.asarray(y)
    style.setdefault("marker", "o")
    (line,) = axes.plot(x, y, **style)
    index = int(np.nanargmin(y))
    marker, size = ("*", 10) if 0 < index < len(x) - 1 else ("X", 7)
    colour = line.get_color()
    axes.plot(x[index], y[index], marker, color=colour, ms=size, mec="white", mew=0.5, zorder=4)
    return float(x[index])


def mark_truth(axes: Axes, value: float) -> None:
    axes.axvline(value, color="0.6", linestyle=":", label="True width", zorder=0)


def show_image(axes: Axes, image: Image, title: str, **style: Any) -> Any:
    """Draw a grey or colour image on a 0-1 scale, unless `style` gives another."""
    axes.set_axis_off()
    axes.set_title(title)
    grey: dict[str, Any] = {"cmap": "gray", "vmin": 0, "vmax": 1}
    return axes.imshow(image.clip(0, 1) if image.ndim == 3 else image, **grey | style)
