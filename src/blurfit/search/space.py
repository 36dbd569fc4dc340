"""The search space: real and integer ranges, and lists of candidates."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

MAX_GRID_POINTS = 1_000_000

Parameters = dict[str, Any]
Evaluate = Callable[[Parameters], float]


@dataclass(frozen=True)
class Range:
    """An interval of parameter values to search.

    Parameters
    ----------
    low, high : float
        The ends of the interval, both included.
    points : int
        The number of grid values.
    log : bool
        Whether the values are spaced logarithmically.
    periodic : bool
        Whether `high` is equivalent to `low`, as for an angle.
    integer : bool
        Whether the values are integers.

    Examples
    --------
    >>> interval = Range(0.01, 1, points=3, log=True)
    >>> interval.values
    [0.01, 0.1, 1.0]
    """

    low: float
    high: float
    points: int = 9
    log: bool = False
    periodic: bool = False
    integer: bool = False

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise ValueError(f"Range requires low < high; got low={self.low}, high={self.high}")
        if self.log and self.low <= 0:
            raise ValueError(f"Range requires low > 0 if log is true; got low={self.low}")
        if not 1 <= self.points <= MAX_GRID_POINTS:
            raise ValueError(
                f"Range requires 1 ≤ points ≤ {MAX_GRID_POINTS:,}, the limit; got {self.points}"
            )
        if self.integer and (self.low % 1 or self.high % 1):
            raise ValueError(f"an integer Range requires integer ends; got {self.low}, {self.high}")

    def to_value(self, position: float) -> float:
        """Return the value at a position from 0 to 1, rounded so that grids share points."""
        position = position % 1 if self.periodic else min(max(position, 0), 1)
        if self.log:
            value = self.low * (self.high / self.low) ** position
        else:
            value = self.low + (self.high - self.low) * position
        return round(value) if self.integer else float(f"{value:.7g}")

    def to_position(self, value: float) -> float:
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    @property
    def step(self) -> float:
        return 1 / max(self.points - (not self.periodic), 1)

    @property
    def positions(self) -> list[float]:
        return [i * self.step for i in range(self.points)] if self.points > 1 else [0.5]

    @property
    def values(self) -> list[float]:
        """The distinct values of the grid."""
        return list(dict.fromkeys(map(self.to_value, self.positions)))


Ranges = Mapping[str, Range | Sequence[Any]]
Search = Callable[..., None]


def count_grid_points(ranges: Ranges) -> int:
    """Return the size of the grid, or raise a ValueError if it is past the limit."""
    counts = {name: r.points if isinstance(r, Range) else len(r) for name, r in ranges.items()}
    if (count := math.prod(counts.values())) > MAX_GRID_POINTS:
        raise ValueError(f"the grid {counts} exceeds the limit of {MAX_GRID_POINTS:,} points")
    return count


def list_grid_points(ranges: Ranges) -> list[Parameters]:
    count_grid_points(ranges)
    axes = [r.values if isinstance(r, Range) else r for r in ranges.values()]
    return [dict(zip(ranges, values, strict=True)) for values in itertools.product(*axes)]


def find_edge_parameters(best: Parameters, ranges: Ranges) -> list[str]:
    """Return the parameters whose best value is at an end of their range, and so only a bound."""
    return [name for name, candidates in ranges.items() if _is_at_edge(best[name], candidates)]


def is_numeric(candidates: Sequence[Any]) -> bool:
    return all(isinstance(c, int | float | np.number) and type(c) is not bool for c in candidates)


def _is_at_edge(value: Any, candidates: Range | Sequence[Any]) -> bool:
    if not isinstance(candidates, Range):
        return is_numeric(candidates) and value in (min(candidates), max(candidates))
    margin = 0 if candidates.integer else min(0.01, candidates.step / 4)
    return not candidates.periodic and not margin < candidates.to_position(value) < 1 - margin
