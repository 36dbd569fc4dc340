"""Free-form kernels in `restore`."""

import numpy as np
import pytest
from skimage import data

from blurfit import Blur, Recipe, noise, restore
from blurfit.simulation.alignment import PROTOCOLS
from blurfit.simulation.metrics import compare_kernels, compute_mse
from blurfit.simulation.shake import generate_shake_kernel
from tests.support import load_photograph, simulate_observation


def compute_aligned_gain(restored, y, clean):
    before, after = (compute_mse(x, clean, PROTOCOLS["levin"]) for x in (y, restored))
    return 10 * np.log10(before / after)


@pytest.mark.parametrize(("extent", "seed", "named"), [(13, 1, None), (25, 2, "freeform")])
def test_camera_shake_is_undone(extent, seed, named):
    kernel = generate_shake_kernel(extent, seed)
    y, clean = simulate_observation(load_photograph("astronaut", 320), kernel, 0.005)
    result = restore(y, psf=named)
    assert (result.status, result.psf) == ("restored", {"family": "freeform"})
    assert compare_kernels(result.recipe.blur.kernel, kernel) > 0.85
    assert compute_aligned_gain(result.image, y, clean) > 4
    reloaded = Recipe.from_dict(result.recipe.as_dict())
    np.testing.assert_allclose(reloaded.apply(y), result.image, atol=1e-5)


def test_shake_is_undone_in_an_overexposed_colour_jpeg(rng):
    scene, blur = 1.2 * data.astronaut()[:352, 60:412] / 255, Blur(generate_shake_kernel(19, 3))
    y = noise.jpeg(np.dstack([blur(scene[..., c]) for c in range(3)]), rng, sd=0.005, quality=90)
    result = restore(y)
    assert result.psf == {"family": "freeform"}
    assert result.masked["saturated"] > 0.01
    assert compute_aligned_gain(result.image.clip(0, 1), y, scene.clip(0, 1)) > 2


def test_a_free_form_kernel_is_not_forced_on_a_sharp_image():
    assert restore(load_photograph(), psf="freeform").status == "no_blur_detected"


def test_a_free_form_kernel_has_no_parameters_to_set():
    with pytest.raises(ValueError, match="psf_sigma"):
        restore(load_photograph(), psf="freeform", space={"psf_sigma": 2})
