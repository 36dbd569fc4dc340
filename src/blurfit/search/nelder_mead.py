"""The Nelder-Mead simplex search.

It evaluates the same points as SciPy's, without the 0.1 s that `scipy.optimize` takes to import.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

MAX_EVALUATIONS_PER_DIMENSION = 200


def run_nelder_mead(get_cost: Callable[[Any], float], simplex: np.ndarray, tol: float) -> None:
    """Descend from `simplex`, one vertex per row, until all are within `tol` of the best."""
    simplex, costs = simplex.copy(), np.array([get_cost(vertex) for vertex in simplex])
    evaluation_count = len(costs)

    def try_step(step: float) -> tuple[np.ndarray, float]:
        """Return a point and its cost. `step` is -1 at the worst vertex, 0 at the others' mean."""
        nonlocal evaluation_count
        evaluation_count += 1
        point = (1 + step) * simplex[:-1].mean(axis=0) - step * simplex[-1]
        return point, get_cost(point)

    while evaluation_count < MAX_EVALUATIONS_PER_DIMENSION * simplex.shape[1]:
        order = np.argsort(costs)
        simplex, costs = simplex[order], costs[order]
        if np.abs(simplex[1:] - simplex[0]).max() <= tol:
            return
        _, reflected_cost = candidate = try_step(1)
        if reflected_cost < costs[0]:
            candidate = min(candidate, try_step(2), key=lambda pair: pair[1])
        elif reflected_cost >= costs[-2]:
            is_outside = reflected_cost < costs[-1]
            _, cost = candidate = try_step(0.5 if is_outside else -0.5)
            if cost > reflected_cost if is_outside else cost >= costs[-1]:
                simplex[1:] = simplex[0] + 0.5 * (simplex[1:] - simplex[0])
                costs[1:] = [get_cost(vertex) for vertex in simplex[1:]]
                evaluation_count += len(costs) - 1
                continue
        simplex[-1], costs[-1] = candidate
