import numpy as np
import pytest

from blurfit.simulation.lemmas import simulate_lemmas


def test_the_lemmas_hold_for_independent_noise_only():
    rows = [row for row in simulate_lemmas(draws=150) if row["psf_sigma"] == 2]
    z = {}
    for row in rows:
        z.setdefault(row["noise"], []).append(row["deviation"] / row["variance"] ** 0.5)
    for kind in ("gaussian", "laplace", "uniform"):
        assert abs(np.mean(z[kind])) < 3 / 150**0.5
        assert np.std(z[kind]) == pytest.approx(1, abs=3 / 300**0.5)
    assert np.mean(z["correlated 0.7 px"]) < -3
