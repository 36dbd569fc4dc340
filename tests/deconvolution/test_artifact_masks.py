"""Content that violates the blur model is copied, and does not ring."""

import numpy as np
import pytest
from scipy import ndimage

from blurfit import restore
from tests.reference_scene import restore_reference_scene
from tests.support import compute_psnr, load_photograph, simulate_observation


def test_a_caption_is_copied_and_does_not_affect_the_scene(rng):
    y, clean, expected = restore_reference_scene()
    caption = np.kron(rng.random((10, 128)) > 0.8, np.ones((2, 2))) * rng.uniform(
        0.7, 0.9, (20, 256)
    )
    result = restore(np.vstack([y, caption]), psf="gaussian", space={"psf_sigma": 2})
    assert result.image[256:] == pytest.approx(caption, abs=0.03)
    assert (
        compute_psnr(result.image[:245], clean[:245])
        > compute_psnr(expected.image[:245], clean[:245]) - 0.3
    )


def test_saturated_highlights_do_not_ring():
    clean = 0.7 * load_photograph("astronaut", 272)
    highlights = np.zeros(clean.shape, bool)
    highlights[40::90, 50::80] = True
    highlights = ndimage.binary_dilation(highlights, iterations=2)
    y, shown = simulate_observation(clean + 12 * highlights)
    result, without = (
        restore(np.minimum(y, 1), psf="gaussian"),
        restore(simulate_observation(clean)[0], psf="gaussian"),
    )
    assert result.masked["saturated"] > 0
    assert result.psf["sigma"] == pytest.approx(without.psf["sigma"], rel=0.04)
    around = ndimage.binary_dilation(y >= 1, iterations=10) & (y < 1)
    undershoot = np.minimum(shown, y) - result.image
    assert np.quantile(undershoot[around], 0.99) < 0.08
