"""Searches that need at most SciPy."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from annotated_types import Le

from blurfit.quantities import Count, Positive
from blurfit.search.nelder_mead import run_nelder_mead
from blurfit.search.space import Evaluate, Range, Ranges, count_grid_points, list_grid_points

INITIAL_RADIUS = 0.15  # of COBYQA's trust region, as a fraction of each range
MAX_ENUMERATED_INTEGERS = 10  # a simplex or a trust region stalls on a coarser staircase

Cost = Callable[[Any], float]  # of a position in the unit cube


def grid(evaluate: Evaluate, ranges: Ranges) -> None:
    """Evaluate every combination of the grid values.

    Parameters
    ----------
    evaluate : callable
        Maps a dict of parameters to its score.
    ranges : mapping
        A `Range` or a list of candidates for each parameter.

    Examples
    --------
    >>> scores, ranges = {}, {"x": Range(0, 1, 5)}
    >>> grid(lambda p: scores.setdefault(p["x"], (p["x"] - 0.3) ** 2), ranges)
    >>> round(min(scores, key=scores.get), 2)
    0.25
    """
    for parameters in list_grid_points(ranges):
        evaluate(parameters)


def coarse_to_fine(evaluate: Evaluate, ranges: Ranges, *, levels: Count = 3) -> None:
    """Evaluate the grid, then repeatedly halve its step and move to the best neighbour.

    Parameters
    ----------
    evaluate : callable
        Maps a dict of parameters to its score.
    ranges : mapping
        A `Range` or a list of candidates for each parameter.
    levels : int
        The number of halvings.

    Examples
    --------
    >>> scores, ranges = {}, {"x": Range(0, 1, 5)}
    >>> coarse_to_fine(lambda p: scores.setdefault(p["x"], (p["x"] - 0.3) ** 2), ranges)
    >>> round(min(scores, key=scores.get), 2)
    0.31
    """
    for get_cost, spans in _iter_unit_cubes(evaluate, ranges):
        best = _scan_grid(get_cost, spans)
        for level in range(1, levels + 1):
            centre = None
            while best != centre:
                centre = best
                neighbours = [
                    [position + offset * span.step / 2**level for offset in (0, -1, 1)]
                    for position, span in zip(centre, spans, strict=True)
                ]
                best = min(itertools.product(*neighbours), key=get_cost)


def continuous(
    evaluate: Evaluate,
    ranges: Ranges,
    *,
    tol: Annotated[Positive, Le(INITIAL_RADIUS)] = 0.02,
    max_evaluations: Count = 60,
) -> None:
    """Run SciPy's COBYQA from the middle of the ranges: few evaluations, for costly criteria.

    Parameters
    ----------
    evaluate : callable
        Maps a dict of parameters to its score.
    ranges : mapping
        A `Range` or a list of candidates for each parameter.
    tol : float
        The final trust-region radius, as a fraction of each range; at most 0.15.
    max_evaluations : int
        The evaluation budget.

    Examples
    --------
    >>> scores, ranges = {}, {"x": Range(0, 1, 5)}
    >>> continuous(lambda p: scores.setdefault(p["x"], (p["x"] - 0.3) ** 2), ranges)
    >>> round(min(scores, key=scores.get), 2)
    0.3
    """
    if tol > INITIAL_RADIUS:
        raise ValueError(f"tol must be at most {INITIAL_RADIUS}; got {tol}")
    for get_cost, spans in _iter_unit_cubes(evaluate, ranges):
        _run_cobyqa(get_cost, spans, tol, max_evaluations)


def _run_cobyqa(get_cost: Cost, spans: list[Range], tol: float, max_evaluations: int) -> None:
    from scipy.optimize import minimize  # slow to import, and `grid` does not need it

    start = (0.5,) * len(spans)
    if get_cost(start) == math.inf:
        start = _scan_grid(get_cost, spans)
    if (reference := get_cost(start)) == math.inf:
        return

    def compress_cost(positions: Sequence[float]) -> float:
        value = np.arcsinh(100 * (get_cost(positions) - reference) / (abs(reference) or 1.0))
        return float(value if value < math.inf else 10)  # the quadratic model needs a finite value

    options = {
        "initial_tr_radius": INITIAL_RADIUS,
        "final_tr_radius": tol,
        "maxfev": max_evaluations,
    }
    minimize(compress_cost, start, method="COBYQA", bounds=[(0, 1)] * len(spans), options=options)


def scan_and_refine(
    evaluate: Evaluate, ranges: Ranges, *, tol: Positive = 1e-3, one_at_a_time: bool = False
) -> None:
    """Evaluate the grid, then run Nelder-Mead from its best point.

    For cheap criteria, and for kernels such as discs that give several local minima.

    Parameters
    ----------
    evaluate : callable
        Maps a dict of parameters to its score.
    ranges : mapping
        A `Range` or a list of candidates for each parameter.
    tol : float
        The final simplex size, as a fraction of each range.
    one_at_a_time : bool
        Scan each parameter in turn, twice, instead of the whole grid.

    Examples
    --------
    >>> scores, ranges = {}, {"x": Range(0, 1, 5)}
    >>> scan_and_refine(lambda p: scores.setdefault(p["x"], (p["x"] - 0.3) ** 2), ranges)
    >>> round(min(scores, key=scores.get), 2)
    0.3
    """
    for get_cost, spans in _iter_unit_cubes(evaluate, ranges):
        _refine_scan(get_cost, spans, tol, one_at_a_time)


def _refine_scan(get_cost: Cost, spans: list[Range], tol: float, one_at_a_time: bool) -> None:
    if one_at_a_time:
        start = tuple(span.positions[span.points // 2] for span in spans)
        for index, span in 2 * list(enumerate(spans)):
            start = min(
                ((*start[:index], p, *start[index + 1 :]) for p in span.positions), key=get_cost
            )
    else:
        start = _scan_grid(get_cost, spans)
    if get_cost(start) == math.inf:
        return

    def compute_penalised_cost(positions: Sequence[float]) -> float:
        # Bounds would collapse the simplex on a face; a linear penalty does not.
        pairs = zip(positions, spans, strict=True)
        excess = sum(max(-p, p - 1, 0) for p, span in pairs if not span.periodic)
        value = min(get_cost(positions), 1e300)  # the simplex's arithmetic needs a finite value
        return value + excess * (abs(value) + 1e-30)

    steps = np.array([min(span.step, 0.5) / 2 for span in spans])
    simplex = np.vstack([start, start + np.diag(np.where(np.array(start) > 0.5, -steps, steps))])
    run_nelder_mead(compute_penalised_cost, simplex, tol)


def climb(evaluate: Evaluate, ranges: Ranges) -> None:
    """Ascend one parameter's grid until the score rises, then try a parabola's vertex.

    Parameters
    ----------
    evaluate : callable
        Maps a dict of parameters to its score.
    ranges : mapping
        A `Range` or a list of candidates for each parameter.

    Examples
    --------
    >>> scores, ranges = {}, {"x": Range(0, 1, 5)}
    >>> climb(lambda p: scores.setdefault(p["x"], (p["x"] - 0.3) ** 2), ranges)
    >>> round(min(scores, key=scores.get), 2)
    0.3
    """
    for get_cost, (span,) in _iter_unit_cubes(evaluate, ranges):
        for position in span.positions[1:-1]:
            below, current, above = (get_cost([position + k * span.step]) for k in (-1, 0, 1))
            if above > current:
                if 0 < (curvature := below - 2 * current + above) < math.inf:
                    get_cost([position + span.step * (below - above) / (2 * curvature)])
                break


def _iter_unit_cubes(evaluate: Evaluate, ranges: Ranges) -> Iterator[tuple[Cost, list[Range]]]:
    """Yield a cost over the `Range` parameters, for each combination of the discrete ones."""
    count_grid_points(ranges)
    spans, discrete = {}, {}
    for name, span in ranges.items():
        if not isinstance(span, Range):
            discrete[name] = span
        elif span.integer and span.high - span.low < MAX_ENUMERATED_INTEGERS:
            discrete[name] = range(int(span.low), int(span.high) + 1)
        else:
            spans[name] = span
    for fixed in list_grid_points(discrete):

        def get_cost(positions: Sequence[float], fixed: dict[str, Any] = fixed) -> float:
            pairs = zip(spans.items(), positions, strict=True)
            return evaluate(fixed | {name: span.to_value(float(p)) for (name, span), p in pairs})

        if spans:
            yield get_cost, list(spans.values())
        else:
            evaluate(fixed)


def _scan_grid(get_cost: Cost, spans: list[Range]) -> tuple[float, ...]:
    return min(itertools.product(*(span.positions for span in spans)), key=get_cost)
