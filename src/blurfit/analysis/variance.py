"""The variance decomposition of a factorial sweep."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr


def decompose_variance(rows: pd.DataFrame, factors: Sequence[str], metric: str) -> pd.DataFrame:
    """Return the fraction of the metric's variance that each term explains. They sum to one.

    The terms are each factor, each pair, all higher orders together, and the replicates. These are
    sequential (type I) sums of squares, so the order of `factors` matters only if the sweep has
    missing cells.
    """
    rows = rows[np.isfinite(rows[metric])]
    terms = {" × ".join(term): term for order in (1, 2) for term in combinations(factors, order)}
    terms |= {"higher orders": tuple(factors)} if len(factors) > 2 else {}
    centred = (rows[metric] - rows[metric].mean()).to_numpy()
    unexplained, blocks = [centred @ centred], []
    if unexplained[0] == 0:
        return pd.DataFrame(columns=["metric", "term", "order", "variance_fraction"])
    for term in terms.values():
        cells = rows.groupby(list(term), dropna=False).ngroup().to_numpy()
        scales = np.bincount(cells)[cells] ** -0.5  # unit columns make LSQR converge in a few steps
        blocks.append(sparse.csr_array((scales, (np.arange(cells.size), cells))))
        indicators = sparse.hstack(blocks)
        residual = centred - indicators @ lsqr(indicators, centred, atol=1e-12, btol=1e-12)[0]
        unexplained.append(residual @ residual)
    table = pd.DataFrame(
        {
            "metric": metric,
            "term": [*terms, "replicates"],
            "order": [*map(len, terms.values()), 0],
            "variance_fraction": (-np.diff([*unexplained, 0]) / unexplained[0]).clip(0),
        }
    )
    return table if rows.duplicated(list(factors)).any() else table.iloc[:-1]


def list_factors(rows: pd.DataFrame, axes: Sequence[str]) -> list[str]:
    """Return the swept columns that are factors: all that vary, except the random draws."""
    settings = rows.filter([axis for axis in axes if axis not in ("replicate", "seed")])
    return [name for name in settings if settings[name].nunique(dropna=False) > 1]
