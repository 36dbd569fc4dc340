import numpy as np
import pandas as pd
import pytest

from blurfit.analysis.metrics import compute_regret
from blurfit.analysis.summary import summarise_estimates


def test_failures_are_counted_and_left_out_of_the_means():
    rows = pd.DataFrame(
        {"method": ["a", "a", "a", "b"], "image": [*"xyzx"], "psnr": [20, 22, np.nan, np.nan]}
        | {"error": [None, None, "NaN", "NaN"], "failed_trials": [0, 2, 5, 5]}
    )
    table = summarise_estimates(rows, ["method"]).set_index("method")
    assert table["failures"].to_dict() == {"a": 1, "b": 1}
    assert table["failed_trials"].to_dict() == {"a": 7, "b": 5}
    assert table.loc["a", ["psnr", "psnr_ci_high"]].tolist() == pytest.approx(
        [21, 33.706], abs=1e-3
    )
    assert np.isnan(table.loc["b", "psnr"])


def test_different_degradations_of_one_image_are_not_replicates():
    rows = pd.DataFrame({"noise_sd": [0.01, 0.02], "seed": [7, 8], "psnr": [30, 20]})
    table = summarise_estimates(rows.assign(image="x", method="a", replicate=0), ["method"])
    assert table["psnr"].item() == 25
    assert table.filter(like="_ci_").isna().all(axis=None)


def test_regret_uses_the_oracle_of_the_same_restorer_and_scene():
    rows = pd.DataFrame(
        [
            ("oracle", "tv", "x", 30.0),
            ("oracle", "wiener", "x", 27.0),
            ("oracle", "wiener", "y", 40.0),
            ("holdout", "tv", "x", 29.0),
            ("holdout", "wiener", "x", 26.75),
            ("gcv", "sure_let", "x", 28.0),
        ],
        columns=["criterion", "restorer", "scene", "psnr"],
    )
    np.testing.assert_array_equal(compute_regret(rows, {}), [0, 0, 0, 1, 0.25, np.nan])


def test_regret_matches_only_the_settings_that_its_experiment_sweeps():
    rows = pd.DataFrame(
        {"criterion": ["oracle", "oracle", "gcv"], "solver_nu": [1, 2, 1], "psnr": [30, 32, 29]}
    ).assign(experiment="a", scene="x", solver="wiener", restorer="wiener")
    assert compute_regret(rows, {"a": ["solver_nu"]}).iloc[-1] == 1
    assert compute_regret(rows, {"a": [], "b": ["solver_nu"]}).iloc[-1] == 3
