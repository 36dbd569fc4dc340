"""Limited-memory BFGS for float32 arrays of millions of values.

SciPy's works in float64, and its own steps would cost more than the gradient.
"""

from collections.abc import Callable

import numpy as np

from blurfit.arrays import Image

HISTORY_LENGTH = 3
MIN_BACKTRACKING_FACTOR = 0.1


def minimise_lbfgs(
    compute_gradient: Callable[[Image, Image], object], x: Image, step: float, evaluation_count: int
) -> Image:
    """Return the last iterate, overwriting the flat `x`. `compute_gradient(x, out)` fills `out`.

    `step` scales the first gradient. The inverse Hessian is in the compact form of Byrd, Nocedal
    and Schnabel (1994), which reads the history only twice per iteration. The trapezoidal rule on
    the slopes replaces the objective's value.
    """
    size = HISTORY_LENGTH
    basis = np.zeros((2 * size + 1, x.size), x.dtype)  # steps, gradient changes, gradient
    gradient, new_gradient, direction = basis[-1], np.zeros_like(x), np.empty_like(x)
    products = np.zeros((2 * size, size))  # of the history with the gradient changes
    rows: list[int] = []  # in use, oldest first
    compute_gradient(x, gradient)
    projections = np.r_[np.zeros(2 * size), float(gradient @ gradient)]
    slope = 0.0  # along `direction`, once there is one
    for _ in range(evaluation_count - 1):
        if not slope:
            coefficients = _solve_compact_form(products, projections, rows, step)
            slope = float(coefficients @ projections)
            if not slope < 0:
                break
            np.dot(coefficients.astype(x.dtype), basis, out=direction)
        x += direction
        compute_gradient(x, new_gradient)
        new_slope = float(direction @ new_gradient)
        if not slope + new_slope < 0:
            x -= direction
            factor = max(MIN_BACKTRACKING_FACTOR, slope / (slope - new_slope))
            direction *= factor
            slope *= factor
            continue
        row = rows.pop(0) if len(rows) == size else min(set(range(size)) - set(rows))
        change = np.subtract(new_gradient, gradient, out=basis[size + row])
        basis[row], gradient[:] = direction, new_gradient
        previous, projections = projections, (basis @ gradient).astype(float)
        column = (projections - previous)[:-1]
        column[[row, size + row]] = new_slope - slope, float(change @ change)
        products[:, row], products[size + row] = column, column[size:]
        if new_slope > slope and column[size + row]:  # or else the Hessian would be indefinite
            rows.append(row)
            step = column[row] / column[size + row]
        slope = 0
    return x


def _solve_compact_form(products: Image, projections: Image, rows: list[int], step: float) -> Image:
    """Return the coefficients of the basis in the search direction."""
    changes = [HISTORY_LENGTH + row for row in rows]
    upper = np.triu(products[np.ix_(rows, rows)])
    solution = np.linalg.solve(upper, projections[rows])
    middle = np.diag(upper.diagonal()) + step * products[np.ix_(changes, rows)]
    coefficients = np.zeros_like(projections)
    coefficients[rows] = np.linalg.solve(upper.T, step * projections[changes] - middle @ solution)
    coefficients[changes], coefficients[-1] = step * solution, -step
    return coefficients
