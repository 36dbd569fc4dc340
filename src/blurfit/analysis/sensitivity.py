"""Global sensitivity indices of a sampled design, by SALib."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from blurfit.analysis.intervals import CONFIDENCE

INDICES = {"S1": "first_order", "ST": "total_order", "mu_star": "mu_star"}  # SALib's name, and ours
ENDS = {"": 0, "_ci_low": -1, "_ci_high": 1}
MIN_POINTS = 8  # RBD-FAST's bootstrap is undefined below this
BOOTSTRAP = {"num_resamples": 200, "conf_level": CONFIDENCE, "seed": 1}


def compute_sensitivity_indices(
    rows: pd.DataFrame, method: str, factors: Sequence[str], metrics: Sequence[str]
) -> pd.DataFrame:
    """Return one row per metric and factor, with each index and its bootstrap interval.

    `rows` have a `design_point` column, in SALib's sample order, and a column per factor. Rows of
    one point, such as several images, are averaged. A point with a missing value is dropped,
    together with the rest of its Sobol block or Morris trajectory.

    "sobol" gives `first_order` and `total_order`, "morris" gives `mu_star` and `sigma`, and any
    other method, such as a Latin hypercube, gives `first_order` by RBD-FAST.
    """
    block_size = {"sobol": len(factors) + 2, "morris": len(factors) + 1}.get(method, 1)
    points = rows["design_point"].astype(int)
    order = range((points.max() // block_size + 1) * block_size)
    inputs = rows[list(factors)].apply(_encode_factor).groupby(points).first().reindex(order)
    tables = []
    for metric in metrics:
        values = rows[metric].astype(float).groupby(points).mean(skipna=False).reindex(order)
        is_complete = np.isfinite(values.to_numpy()).reshape(-1, block_size).all(axis=1)
        used = is_complete.repeat(block_size)
        table = pd.DataFrame({"factor": factors, "metric": metric})
        columns = {f"{name}_order{end}": np.nan for name in ("first", "total") for end in ENDS}
        if is_complete.sum() > 1 and used.sum() >= MIN_POINTS and values[used].nunique() > 1:
            columns |= _run_analysis(method, inputs[used], values[used].to_numpy())
        tables.append(table.assign(**columns, sample_count=is_complete.sum()))
    return pd.concat(tables, ignore_index=True)


def _encode_factor(values: pd.Series) -> pd.Series:
    """Return a factor as numbers. The analyses use only the order of its values."""
    return values.rank(method="dense")


def _run_analysis(method: str, inputs: pd.DataFrame, outputs: np.ndarray) -> dict[str, Any]:
    from SALib.analyze import morris, rbd_fast, sobol  # slow to import

    problem = {"num_vars": inputs.shape[1], "names": list(inputs)}
    if method == "sobol":
        result = sobol.analyze(problem, outputs, calc_second_order=False, **BOOTSTRAP)
    elif method == "morris":
        result = morris.analyze(problem, inputs.to_numpy(float), outputs, **BOOTSTRAP)
    else:
        harmonics = int(np.clip(len(outputs) // 16, 1, 10))  # the bias grows as 2M / N
        result = rbd_fast.analyze(problem, inputs.to_numpy(float), outputs, harmonics, **BOOTSTRAP)
    columns: dict[str, np.ndarray] = {}
    for key, name in INDICES.items():
        if key in result:
            value, half_width = np.asarray(result[key]), np.asarray(result[f"{key}_conf"])
            columns |= {name + end: value + sign * half_width for end, sign in ENDS.items()}
    return columns | ({"sigma": np.asarray(result["sigma"])} if method == "morris" else {})
