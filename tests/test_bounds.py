import pytest

from blurfit import bounds


def test_variance_matches_the_papers_example():
    assert bounds.variance(0.05 * 4000 * 6000, 0.01) ** 0.5 == pytest.approx(1.29e-7, rel=2e-3)


def test_required_pixels_give_the_requested_band():
    pixels = bounds.required_pixels(1e-5, 0.05, 10, noise_sd=0.01, risk=1e-5)
    assert pixels == 48_000
    assert bounds.bonferroni_band(
        bounds.variance(pixels, 0.01, risk=1e-5), 0.05, 10
    ) == pytest.approx(1e-5)
    assert (
        bounds.required_holdout_fraction((400, 400), 1e-5, 0.05, 10, noise_sd=0.01, risk=1e-5)
        == 0.3
    )
    with pytest.raises(ValueError, match="more than the image has"):
        bounds.required_holdout_fraction((60, 60), 1e-5, 0.05, noise_sd=0.01)
