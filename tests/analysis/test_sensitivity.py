import numpy as np
import pandas as pd
import pytest
from SALib.sample import latin, morris, sobol

from blurfit.analysis.sensitivity import compute_sensitivity_indices

FACTORS = ["a", "b", "c"]
PROBLEM = {"num_vars": 3, "names": FACTORS, "bounds": [[-np.pi, np.pi]] * 3}
# The Ishigami function's indices, in closed form.
FIRST_ORDER, TOTAL_ORDER = np.array([0.3139, 0.4424, 0]), np.array([0.5576, 0.4424, 0.2437])


def evaluate_design(points, formula="sin(a) + 7 * sin(b) ** 2 + 0.1 * c ** 4 * sin(a)"):
    rows = pd.DataFrame(points, columns=FACTORS).rename_axis("design_point").reset_index()
    return rows.assign(y=rows.eval(formula))


def sample_design(method, count, seed):
    if method == "sobol":
        return sobol.sample(PROBLEM, count, calc_second_order=False, seed=seed)
    return latin.sample(PROBLEM, count, seed=seed)


def test_sobol_indices_of_a_known_function_are_recovered():
    rows = evaluate_design(sample_design("sobol", 2048, 1))
    images = pd.concat([rows.assign(y=rows["y"] + offset) for offset in (0, 50)])
    shuffled = images.sample(frac=1, random_state=0, ignore_index=True)
    table = compute_sensitivity_indices(shuffled, "sobol", FACTORS, ["y"])
    np.testing.assert_allclose(table["first_order"], FIRST_ORDER, atol=0.02)
    np.testing.assert_allclose(table["total_order"], TOTAL_ORDER, atol=0.02)
    assert table.equals(compute_sensitivity_indices(shuffled, "sobol", FACTORS, ["y"]))


def test_latin_hypercube_recovers_the_first_order_indices():
    rows = evaluate_design(sample_design("latin", 4000, 1))
    table = compute_sensitivity_indices(rows, "latin_hypercube", FACTORS, ["y"])
    np.testing.assert_allclose(table["first_order"], FIRST_ORDER, atol=0.03)
    assert table["total_order"].isna().all()


@pytest.mark.parametrize(
    ("method", "count", "indices"),
    [
        ("sobol", 64, {"first_order": FIRST_ORDER, "total_order": TOTAL_ORDER}),
        ("latin_hypercube", 128, {"first_order": FIRST_ORDER}),
    ],
)
def test_intervals_cover_at_least_at_their_level(method, count, indices):
    designs = [evaluate_design(sample_design(method, count, seed)) for seed in range(1, 31)]
    tables = [compute_sensitivity_indices(rows, method, FACTORS, ["y"]) for rows in designs]
    for name, truth in indices.items():
        covered = [(t[f"{name}_ci_low"] <= truth) & (truth <= t[f"{name}_ci_high"]) for t in tables]
        assert np.mean(covered) >= 0.92


def test_morris_effects_of_a_linear_function_are_its_slopes():
    rows = evaluate_design(morris.sample(PROBLEM, 10, seed=1), "3 * a - b + 0 * c")
    table = compute_sensitivity_indices(rows, "morris", FACTORS, ["y"])
    np.testing.assert_allclose(table["mu_star"], 2 * np.pi * np.array([3, 1, 0]), atol=1e-9)
    np.testing.assert_allclose(table["sigma"], 0, atol=1e-9)


def test_a_failed_point_drops_its_block_and_a_constant_metric_has_no_indices():
    rows = evaluate_design(sample_design("sobol", 1024, 1)).assign(constant=1.0)
    rows.loc[[7, 8, 100], "y"] = np.nan
    table = compute_sensitivity_indices(rows, "sobol", FACTORS, ["y", "constant"])
    assert table["sample_count"].tolist() == [1022] * 3 + [1024] * 3
    np.testing.assert_allclose(table["total_order"], [*TOTAL_ORDER, *[np.nan] * 3], atol=0.03)
