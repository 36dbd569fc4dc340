import pandas as pd
import pytest

from blurfit.simulation.theorems import simulate_theorems


def test_width_is_true_for_the_exact_regulariser_and_biased_otherwise():
    for _, own in pd.DataFrame(simulate_theorems(draws=4)).groupby("criterion"):
        width = own.groupby("exponent_error")["psf_sigma"].mean()
        assert width[0.0] == pytest.approx(2, abs=0.06)  # three standard errors
        assert width.is_monotonic_decreasing
        assert width[-1.0] > 2.08 and width[1.0] < 1.92
