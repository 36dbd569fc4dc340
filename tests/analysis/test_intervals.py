"""Seeded checks that the 95% intervals cover at their stated rate."""

import numpy as np
import pandas as pd
import pytest

from blurfit.analysis.intervals import estimate_rate
from blurfit.analysis.summary import summarise_estimates

STUDY_COUNT = 4000
TOLERANCE = 3 * (0.05 * 0.95 / STUDY_COUNT) ** 0.5


def measure_coverage(psnr, truth):
    """Return the coverage of the summary's interval, for PSNRs by study, image and replicate."""
    index = pd.MultiIndex.from_product(
        map(range, psnr.shape), names=["study", "image", "replicate"]
    )
    rows = pd.DataFrame({"psnr": psnr.ravel()}, index).reset_index()
    table = summarise_estimates(rows, ["study"])
    return ((table["psnr_ci_low"] <= truth) & (truth <= table["psnr_ci_high"])).mean()


@pytest.mark.parametrize("image_count", [2, 3, 5, 20])
def test_mean_interval_covers_with_correlated_replicates(image_count, rng):
    images = rng.normal(30, 2, (STUDY_COUNT, image_count, 1))
    psnr = images + rng.normal(0, 0.2, (STUDY_COUNT, image_count, 4))
    assert measure_coverage(psnr, 30) == pytest.approx(0.95, abs=TOLERANCE)


def test_mean_interval_covers_over_the_replicates_of_one_image(rng):
    psnr = rng.normal(30, 0.2, (STUDY_COUNT, 1, 4))
    assert measure_coverage(psnr, 30) == pytest.approx(0.95, abs=TOLERANCE)


@pytest.mark.parametrize(("image_count", "documented"), [(5, 0.92), (20, 0.94)])
def test_skewed_metric_has_the_documented_coverage(image_count, documented, rng):
    errors = np.abs(rng.normal(size=(STUDY_COUNT, image_count, 1)))
    assert measure_coverage(errors, (2 / np.pi) ** 0.5) == pytest.approx(documented, abs=0.015)


@pytest.mark.parametrize("rate", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("image_count", [3, 20])
def test_rate_interval_covers_at_least_at_its_level(image_count, rate, rng):
    intervals = [estimate_rate(pd.Series(row)) for row in rng.random((1000, image_count)) < rate]
    assert np.mean([low <= rate <= high for _, low, high in intervals]) >= 0.94
    assert np.mean([high - low for _, low, high in intervals]) < 1.7 / image_count**0.5 + 0.1
