"""Missing, padded, hot and saturated pixels."""

import numpy as np
import pytest

from blurfit import Blur, psf, restore
from tests.reference_scene import restore_reference_scene
from tests.support import compute_psnr, load_photograph, simulate_observation


def test_missing_pixels_are_masked_and_reported(rng):
    y, clean, expected = restore_reference_scene()
    y = y.copy()
    y[:12], y[100:140, 60:100] = np.nan, np.nan
    y[rng.random(y.shape) < 0.002] = np.inf
    result, known = restore(y, psf="gaussian"), np.isfinite(y)
    np.testing.assert_array_equal(np.isfinite(result.image), known)
    assert result.masked["missing"] == pytest.approx(1 - known.mean())
    assert result.psf["sigma"] == pytest.approx(expected.psf["sigma"], rel=0.04)
    assert (
        compute_psnr(result.image[known], clean[known])
        > compute_psnr(expected.image[known], clean[known]) - 0.3
    )


def test_a_constant_surround_is_not_part_of_the_scene():
    y, _, expected = restore_reference_scene()
    result = restore(np.pad(y, ((30, 30), (0, 17))), psf="gaussian")
    assert result.psf["sigma"] == pytest.approx(expected.psf["sigma"], rel=0.05)
    assert compute_psnr(result.image[30:-30, :-17], expected.image) > 38
    assert not result.image[:30].any()


def test_hot_pixels_are_interpolated(rng):
    y, _, expected = restore_reference_scene()
    y = y.copy()
    y[tuple(rng.integers(0, 256, (2, 20)))] = 5
    result = restore(y, psf="gaussian")
    assert result.psf["sigma"] == pytest.approx(expected.psf["sigma"], rel=0.005)
    assert np.abs(result.image - expected.image).max() < 0.08


@pytest.mark.parametrize("line", [np.s_[:, 100], np.s_[60, 90:]], ids=["column", "part of a row"])
def test_a_dead_line_is_interpolated(line):
    y, clean, expected = restore_reference_scene()
    corrupted = y.copy()
    corrupted[line] = 0
    result = restore(corrupted, psf="gaussian")
    assert result.psf["sigma"] == pytest.approx(expected.psf["sigma"], rel=0.02)
    assert compute_psnr(result.image, clean) > compute_psnr(expected.image, clean) - 0.2


def test_a_wire_along_motion_blur_is_not_a_dead_line():
    scene = Blur(psf.gaussian(0.7))(load_photograph("astronaut", 272))
    scene[100] = 1.5
    y, clean = simulate_observation(scene, psf.motion(11, 0))
    wire = clean.mean(axis=1).argmax()
    assert restore(y, psf="motion").image[wire].mean() == pytest.approx(1.5, abs=0.05)


def test_a_thin_border_is_kept():
    y, clean, _ = restore_reference_scene()
    restored = restore(np.pad(y, 1, constant_values=0.9), psf="gaussian").image
    assert restored[0] == pytest.approx(0.9)
    assert compute_psnr(restored[1:-1, 1:-1], clean) > compute_psnr(y, clean) + 2
