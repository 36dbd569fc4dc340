"""Measured PSFs, as instruments and programs produce them."""

import numpy as np
import pytest

from blurfit import psf, restore
from blurfit.operators.measured_psf import prepare_psf
from tests.reference_scene import restore_reference_scene
from tests.support import compute_psnr

KERNEL = psf.gaussian(2.0, size=65)
BEAD = np.random.default_rng(0).poisson(3000 * KERNEL / KERNEL.max() + 100)
SUPPLIED = {
    "corner origin": (np.fft.ifftshift(KERNEL), "corners"),
    "even corner origin": (np.fft.ifftshift(KERNEL[:-1, :-1]), "corners"),
    "camera offset": (BEAD.astype("u2"), "background of 100"),
    "constant offset": (KERNEL + 0.01, "background of 0.01"),
    "subtracted": (BEAD - 100, "background"),
    "clipped": ((BEAD - 100).clip(0), "background"),
    "clipped above the offset": ((BEAD - 110).clip(0), "background"),
    "tight crop": (BEAD[27:38, 27:38], "background"),
    "off centre": (BEAD[20:, :50], "background"),
    "hot pixel": (BEAD + 900 * (np.arange(65**2).reshape(65, 65) == 700), "background"),
}


@pytest.mark.parametrize(("supplied", "step"), SUPPLIED.values(), ids=SUPPLIED)
def test_supplied_psf_restores_as_well_as_the_exact_kernel(supplied, step):
    y, clean, _ = restore_reference_scene()
    result, exact = restore(y, psf=supplied), restore(y, psf=KERNEL)
    assert compute_psnr(result.image, clean) > compute_psnr(exact.image, clean) - 0.2
    assert psf.spread(result.recipe.blur.kernel) == pytest.approx(2, rel=0.05)
    assert step in result.warnings[0]


@pytest.mark.parametrize(
    "kernel",
    [
        np.ones((15, 15)),
        np.eye(9),
        np.ones((1, 9)),
        100 * psf.disc(10) - 64 * np.pad(psf.disc(8), 2),
        psf.gaussian(5, size=9),
        psf.airy(3),
        psf.moffat(3, 2),
    ],
    ids=["box", "diagonal", "row", "ring", "truncated", "airy", "moffat"],
)
def test_exact_kernel_is_only_scaled(kernel):
    prepared = prepare_psf(kernel)
    assert prepared.steps == []
    np.testing.assert_allclose(prepared.kernel, kernel / kernel.sum(), atol=1e-9)


def test_wide_padding_is_trimmed():
    kernel = psf.normalised(psf.gaussian(2.0, size=1025))
    assert max(kernel.shape) < 30
    assert psf.spread(kernel) == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize(("sigmas", "zoom"), [((8, 8), (0.25, 0.25)), ((1.5, 5), (2, 0.6))])
def test_psf_is_resampled_along_each_axis(sigmas, zoom):
    profiles = (psf.gaussian(sigma, size=67).sum(axis=0) for sigma in sigmas)
    kernel = prepare_psf(np.outer(*profiles), zoom).kernel
    for axis in (0, 1):
        profile = kernel.sum(axis=1 - axis)
        offsets = np.arange(len(profile)) - len(profile) // 2
        assert profile @ offsets == pytest.approx(0, abs=0.01)
        assert (profile @ offsets**2) ** 0.5 == pytest.approx(sigmas[axis] * zoom[axis], rel=0.02)
