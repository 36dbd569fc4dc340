"""The risk curves of a report, laid out for the SVG in its template."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from blurfit.cli.summary import get_parameter_label, get_parameter_unit
from blurfit.deconvolution.result import Restoration
from blurfit.psf import WIDTHS
from blurfit.selection import Row

BIN_COUNT = 40  # along the x axis of a lower envelope
MAX_TICK_COUNT = 6
AXIS_MARGIN = 0.05  # as a fraction of the data's range

Point = tuple[float, float]


class Axis(NamedTuple):
    low: float
    high: float
    is_log: bool

    def get_position(self, value: float) -> float:
        """Return the position of `value`, from 0 to 1 with a margin at each end."""
        low, high, value = map(math.log if self.is_log else float, (self.low, self.high, value))
        fraction = (value - low) / (high - low) if high > low else 0.5
        return AXIS_MARGIN + (1 - 2 * AXIS_MARGIN) * fraction

    def list_ticks(self) -> list[tuple[float, str]]:
        """Return the position and the label of each tick."""
        if self.is_log and self.high > 5 * self.low:
            exponents = range(
                math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1
            )
            mantissas = (1, 2, 5) if self.high < 200 * self.low else (1,)
            stride = math.ceil(len(exponents) / (MAX_TICK_COUNT + 1))
            values = [m * 10.0**e for e in exponents[::stride] for m in mantissas]
        elif (min_step := (self.high - self.low) / MAX_TICK_COUNT) > 0:
            power = 10.0 ** math.floor(math.log10(min_step))
            step = next(m * power for m in (1, 2, 5, 10, 20) if m * power >= min_step)
            indices = range(math.floor(self.low / step), math.ceil(self.high / step) + 1)
            values = [index * step for index in indices]
        else:
            values = [self.low]
        ticks = [(self.get_position(v), f"{v:.7g}") for v in values if v > 0 or not self.is_log]
        return [(position, label) for position, label in ticks if 0 <= position <= 1]


class Chart(NamedTuple):
    title: str
    x_label: str
    curves: dict[str, list[Point]]  # by legend entry, in order of x
    marker: float | None  # the x of the vertical line
    marker_label: str
    x_axis: Axis
    y_axis: Axis


def build_charts(result: Restoration) -> list[Chart]:
    """Return a chart for the PSF's width, or each of its optical parameters, and one for λ."""
    rows = [row for row in result.rows if math.isfinite(row["score"])]
    blur_rows = [row for row in rows if row.get("stage", "blur") == "blur"]
    family = result.psf["family"]
    charts = [_build_width_chart(blur_rows, result)]
    if result.recipe.blur.kernel.ndim == 3:
        for name in [name for name in result.psf if name not in WIDTHS]:
            label, unit = get_parameter_label(name), get_parameter_unit(name).strip()
            points = _compute_lower_envelope(blur_rows, f"psf_{name}", is_log=False)
            title, estimate = f"Risk against {label}", result.psf[name]
            charts.append(_build_chart(title, unit or label, {"": points}, estimate, is_log=False))
    lambda_rows = [
        row
        for row in rows
        if row.get("stage", "weight") == "weight" and row.get("psf_family", family) == family
    ]
    points = _compute_lower_envelope(lambda_rows, "solver_lam")
    charts.append(_build_chart("Risk against λ", "λ", {"": points}, result.weight, "used"))
    return [chart for chart in charts if chart]


def _build_width_chart(rows: list[Row], result: Restoration) -> Chart | None:
    def get_spectra(row: Row) -> tuple[object, object]:
        return row.get("scale"), row.get("scene")

    chosen = [row for row in rows if all(row.get(f"psf_{k}") == v for k, v in result.psf.items())]
    if chosen:  # scores compare only on the same spectra
        rows = [row for row in rows if get_spectra(row) == get_spectra(chosen[-1])]
    by_family: dict[str, list[Row]] = {}
    for row in rows:
        by_family.setdefault(row.get("psf_family", result.psf["family"]), []).append(row)
    curves = {}
    for family, family_rows in sorted(by_family.items()):
        for name in WIDTHS:
            if points := _compute_lower_envelope(family_rows, f"psf_{name}"):
                curves[f"{family}: {name}"] = points
                break
    estimate = next((result.psf[name] for name in WIDTHS if name in result.psf), None)
    return _build_chart("Risk against the blur's size", "px", curves, estimate)


def _build_chart(
    title: str,
    x_label: str,
    curves: dict[str, list[Point]],
    marker: float | None,
    marker_label: str = "estimate",
    is_log: bool = True,
) -> Chart | None:
    """Return None if no curve has a point."""
    if not (points := [point for curve in curves.values() for point in curve]):
        return None
    xs, ys = zip(*points, strict=True)
    if marker is not None:
        xs = (*xs, marker)
    x_axis = Axis(min(xs), max(xs), is_log and min(xs) > 0)
    y_axis = Axis(min(ys), max(ys), 0 < 4 * min(ys) < max(ys))
    return Chart(title, x_label, curves, marker, marker_label, x_axis, y_axis)


def _compute_lower_envelope(rows: Iterable[Row], key: str, is_log: bool = True) -> list[Point]:
    """Return the least score in each bin of `key`, or no points if `key` does not vary."""
    points = [(row[key], row["score"]) for row in rows if isinstance(row.get(key), int | float)]
    points = [(x, score) for x, score in points if math.isfinite(x)]
    if len(xs := {x for x, _ in points}) < 2:
        return []
    axis, bins = Axis(min(xs), max(xs), is_log and min(xs) > 0), {}
    for x, score in sorted(points, key=lambda point: -point[1]):
        bins[round(BIN_COUNT * axis.get_position(x))] = x, score
    return sorted(bins.values())
