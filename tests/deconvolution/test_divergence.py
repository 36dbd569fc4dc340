"""A diverged deconvolution is never a success."""

import numpy as np
import pytest

from blurfit import Blur, Recipe, psf, restore, solvers
from tests.reference_scene import restore_reference_scene
from tests.support import compute_psnr, load_photograph, simulate_observation

WRONG_KERNELS = {
    "too wide": psf.gaussian(8.0),
    "corner origin": np.fft.ifftshift(psf.gaussian(2.0, size=33)),
    "background": 0.25 * psf.gaussian(2.0, size=65) + 0.75 / 65**2,
}


@pytest.mark.parametrize("offset", [0, 20])
@pytest.mark.parametrize("kernel", WRONG_KERNELS.values(), ids=WRONG_KERNELS)
def test_wrong_kernel_gives_diverged_status_and_the_input(kernel, offset):
    y = restore_reference_scene()[0] + offset
    result = restore(y, psf=lambda: kernel)
    assert result.status == "diverged"
    assert "diverged" in result.warnings[0]
    np.testing.assert_array_equal(result.image, y.astype("f4"))


def test_recipe_raises_on_divergence():
    recipe = Recipe(Blur(psf.gaussian(2.0)), solvers.wiener, {"lam": 1e-8})
    with pytest.raises(FloatingPointError, match="undershoot"):
        recipe.apply(restore_reference_scene()[0])


@pytest.mark.parametrize("name", ["grass", "text"])
def test_texture_may_gain_far_more_contrast_than_the_input_has(name):
    y, clean = simulate_observation(load_photograph(name), kernel := psf.disc(12), sd=0.001)
    result = restore(y, psf=kernel)
    assert result.status == "restored"
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) + 3
