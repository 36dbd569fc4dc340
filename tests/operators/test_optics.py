"""The optical PSFs, against pyotf and against closed forms."""

from pathlib import Path

import numpy as np
import pytest

from blurfit import Blur, psf
from blurfit.operators.optics import compute_intensity, integrate_over_pinhole

RADII, DEPTHS = np.linspace(0, 2, 101), np.linspace(0, 2, 21)


def test_the_intensity_matches_pyotf():
    """Its values are stored, since one of its dependencies installs a package named `tests`."""
    stored = np.loadtxt(Path(__file__).with_name("pyotf_intensities.csv"), delimiter=",")
    objectives = (0.75, 1), (1.2, 1.333), (1.4, 1.518)
    for (aperture, index), expected in zip(objectives, stored.reshape(3, 8, 14), strict=True):
        intensity = compute_intensity(
            0.06 * np.arange(14), DEPTHS[:8], aperture / index, 0.52 / index, 0
        )
        assert np.abs(intensity / intensity.max() - expected).max() < 0.01


def test_the_pinhole_is_a_convolution_with_a_disc():
    intensity = compute_intensity(RADII, DEPTHS[:5], 0.9, 0.35, 0)
    axis = np.arange(-60, 61) * RADII[1]
    planes = [np.interp(np.hypot(axis, axis[:, None]), RADII, row) for row in intensity]
    expected = np.array([Blur(psf.disc(0.25 / RADII[1]))(plane)[60, 60:90] for plane in planes])
    detected = integrate_over_pinhole(intensity, RADII, 0.25)[:, :30]
    assert np.abs(detected / detected.max() - expected / expected.max()).max() < 0.01


def test_a_low_aperture_gives_airys_pattern():
    focal = psf.widefield(0.1, 0.5, 1, voxel_size=(1, 0.1, 0.1), depth=1)[0]
    expected = psf.airy(0.61 * 0.5 / 0.1 / 0.1, size=65)
    assert np.abs(focal - expected).max() < 0.01 * expected.max()


def test_aberration_has_marechals_strehl_ratio_and_its_sign_flips_z():
    ideal, positive, negative = (
        compute_intensity(RADII, np.r_[-DEPTHS[::-1], DEPTHS], 0.5, 0.4, a)
        for a in (0, 0.05, -0.05)
    )
    assert positive.max() / ideal.max() == pytest.approx(np.exp(-((0.1 * np.pi) ** 2)), abs=0.01)
    assert np.allclose(positive, negative[::-1]) and not np.allclose(positive, negative, rtol=0.01)


@pytest.mark.parametrize(
    ("optics", "voxel_size", "message"),
    [
        ((1.4, 0.52, 1.33), (0.2, 0.1, 0.1), "between 0 and refractive_index, 1.33; got 1.4"),
        ((1.2, 520, 1.33), (0.2, 0.1, 0.1), "wavelength must be in µm"),
        ((1.2, 0.52, 1.33), (200, 65, 65), "check that lengths are in µm"),
        ((1.2, 0.52, 1.33), (0.1, 0.1), r"voxel_size must be \[Z,Y,X\]"),
    ],
)
def test_impossible_optics_are_refused(optics, voxel_size, message):
    with pytest.raises(ValueError, match=message):
        psf.widefield(*optics, voxel_size=voxel_size)
