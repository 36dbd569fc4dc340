import numpy as np
import pytest

from blurfit import Blur, psf
from blurfit.operators.photon_noise import estimate_photon_noise
from tests.support import load_photograph


@pytest.mark.parametrize(("peak", "gain", "read_noise"), [(50, 2.0, 1.5), (3000, 0.45, 4.0)])
def test_the_gain_and_the_dark_noise_are_recovered(peak, gain, read_noise, rng):
    photons = peak * Blur(psf.gaussian(2.0))(load_photograph("astronaut", 512) ** 2).clip(0)
    y = rng.normal(gain * rng.poisson(photons) + 100, read_noise)
    y[rng.random(y.shape) < 0.001] = 60000
    kept = rng.random(y.shape) > 0.01
    noise = estimate_photon_noise(np.where(kept, y, np.nan), kept & (y < 60000))
    assert noise.gain == pytest.approx(gain, rel=0.06)
    assert noise.describe_at(100)["read_noise"] == pytest.approx(read_noise, rel=0.25)


def test_gaussian_noise_has_a_nearly_constant_variance(rng):
    y = rng.normal(Blur(psf.gaussian(2.0))(load_photograph()), 0.01)
    noise = estimate_photon_noise(y, np.isfinite(y))
    assert [noise.describe_at(level)["read_noise"] for level in (0.1, 0.9)] == pytest.approx(
        [0.01] * 2, rel=0.1
    )


@pytest.mark.parametrize("y", [np.full((50, 50), 7.0), np.ones((2, 2)), np.eye(64)])
def test_a_degenerate_image_has_a_usable_model(y):
    gain, zero_level = estimate_photon_noise(y, np.isfinite(y))
    assert 0 < gain < np.inf
    assert -np.inf < zero_level <= y.min()
