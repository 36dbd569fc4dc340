import numpy as np
import pandas as pd
import pytest
from scipy import stats

from blurfit.analysis.paired import compare_with_baseline


def build_estimates(psnr):
    """Return estimates for PSNRs by method, image and replicate. Method "0" is the baseline."""
    names = ["method", "image", "replicate"]
    index = pd.MultiIndex.from_product(map(range, psnr.shape), names=names)
    return pd.DataFrame({"psnr": psnr.ravel()}, index).reset_index().astype({"method": str})


def test_statistics_are_those_of_a_paired_t_test_on_image_means(rng):
    psnr = rng.normal(30, 5, (1, 6, 1)) + rng.normal(0, 0.3, (2, 6, 3))
    shuffled = build_estimates(psnr).sample(frac=1, random_state=0)
    row = compare_with_baseline(shuffled, "0", {"psnr": 1}).iloc[0]
    baseline, method = psnr.mean(axis=2)
    expected = stats.ttest_rel(method, baseline)
    assert (row["method"], row["baseline"], row["image_count"]) == ("1", "0", 6)
    assert row["mean_difference"] == pytest.approx(np.mean(method - baseline))
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(list(expected.confidence_interval()))
    assert row["p_value"] == pytest.approx(expected.pvalue)
    assert row["win_rate"] == pytest.approx(np.mean(method > baseline))


@pytest.mark.parametrize("image_count", [3, 12])
def test_interval_covers_and_correction_removes_false_discoveries(image_count, rng):
    psnr = rng.normal(0, 1, (501, image_count, 1)) + rng.normal(0, 0.2, (501, image_count, 3))
    psnr[0] = 0  # so that the 500 comparisons are independent
    psnr += rng.normal(30, 5, (1, image_count, 1))
    table = compare_with_baseline(build_estimates(psnr), "0", {"psnr": 1})
    is_covered = (table["ci_low"] < 0) & (table["ci_high"] > 0)
    assert is_covered.mean() == pytest.approx(0.95, abs=0.03)
    assert (table["p_value_uncorrected"] < 0.05).sum() > 12
    assert (table["p_value"] < 0.05).sum() <= 1


def test_a_failed_search_drops_its_pair_only():
    psnr = np.array([[[10, 20], [30, 40]], [[11, np.nan], [31, 41]]])
    row = compare_with_baseline(build_estimates(psnr), "0", {"psnr": -1}).iloc[0]
    assert row[["mean_difference", "incomplete_pairs", "win_rate"]].tolist() == [1, 1, 0]


def test_identical_methods_tie_and_one_image_has_no_test():
    tie = compare_with_baseline(build_estimates(np.ones((2, 3, 1))), "0", {"psnr": 1}).iloc[0]
    assert tie[["p_value", "win_rate"]].tolist() == [1, 0.5]
    single = compare_with_baseline(build_estimates(np.eye(2)[:, None]), "0", {"psnr": 1})
    assert single[["ci_low", "p_value"]].isna().all(axis=None)


def test_unknown_baseline_is_rejected():
    with pytest.raises(ValueError, match="methods 0, 1; got 'gcv'"):
        compare_with_baseline(build_estimates(np.ones((2, 3, 1))), "gcv", {"psnr": 1})
