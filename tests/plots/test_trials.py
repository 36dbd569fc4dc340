import numpy as np
import pandas as pd

from blurfit.plots.trials import compute_excess_scores, iter_risk_profiles


def test_risk_profiles_do_not_mix_stages_or_families():
    trials = pd.DataFrame(
        [
            ("blur", "gaussian", 1.0, np.nan, 900.0),
            ("blur", "gaussian", 2.0, np.nan, 800.0),
            ("blur", "elliptical", 1.0, np.nan, 5.0),
            ("weight", "gaussian", 2.0, 0.1, 2e-4),
            ("weight", "gaussian", 2.0, 0.2, 1e-4),
        ],
        columns=["stage", "psf_family", "psf_sigma", "solver_lam", "score"],
    )
    profiles = [
        (stage, p.index.name, p.to_dict()) for stage, p, _ in iter_risk_profiles(trials, "gaussian")
    ]
    assert profiles == [
        ("blur", "psf_sigma", {1: 900, 2: 800}),
        ("weight", "solver_lam", {0.1: 2e-4, 0.2: 1e-4}),
    ]


def test_excess_is_the_running_minimum_over_the_problems_best():
    trials = pd.DataFrame({"search_id": [*"aaaaaabb"], "mask": [0, 1] * 4, "scene": "x"})
    excess = compute_excess_scores(trials.assign(score=[3, 5, 8, 8, 2, 4, 2, 2]), ["scene"])
    np.testing.assert_array_equal(excess, [[100, 0], [100, np.nan], [50, np.nan]])
