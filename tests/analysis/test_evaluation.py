import numpy as np
import pandas as pd
import pytest

from blurfit.analysis.evaluation import evaluate_cases

NAN = np.nan
COLUMNS = "true_family kernel_width status psf_family width width_low width_high psnr error_ratio"
CASES = [
    ("disc", 4, "restored", "disc", 4.2, 3.9, 4.5, 24, 1),
    ("disc", 4, "restored", "disc", 4.4, 4.3, 4.5, 22, 10),
    ("disc", 4, "restored", "gaussian", 9, 8, 10, 19, 100),
    ("disc", 4, None, "auto", NAN, NAN, NAN, NAN, NAN),
    ("none", NAN, "no_blur_detected", "gaussian", 0.4, 0.3, 0.5, 20, 5),
]


def test_each_figure_counts_the_cases_that_it_applies_to():
    estimates = pd.DataFrame(CASES, columns=COLUMNS.split()).assign(input_psnr=20, scene_kind="a")
    table = evaluate_cases(estimates, "true_family").set_index("true_family")
    expected = {
        "harm_rate": 0.5,
        "right_family": 0.5,
        "width_error_median": 7.5,
        "interval_coverage": 0.5,
        "db_below_true_kernel": 10,
    }
    assert table.loc["disc", list(expected)].to_dict() == pytest.approx(expected)
    assert table.loc["none", "right_family"] == 1
    assert table.loc["all", "harm_rate_ci_low"] < 0.4 < table.loc["all", "harm_rate_ci_high"]


def test_a_dataset_without_labels_is_refused():
    with pytest.raises(ValueError, match="kernel_width"):
        evaluate_cases(pd.DataFrame({"true_family": ["disc"]}), "true_family")
