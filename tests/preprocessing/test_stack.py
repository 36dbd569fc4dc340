"""Planes, colour channels and alpha."""

import numpy as np
import pytest

import blurfit
from blurfit import restore
from tests.reference_scene import restore_reference_scene
from tests.support import compute_psnr, load_photograph, simulate_observation


def test_a_prime_oblong_shape_is_kept():
    y, clean = (a[200:253, :491] for a in simulate_observation(load_photograph("astronaut", 512)))
    assert compute_psnr(restore(y).image, clean) > compute_psnr(y, clean) + 1


def test_colour_ratios_and_alpha_are_kept(rng):
    y, _, expected = restore_reference_scene()
    alpha = rng.random(y.shape)
    result = restore(np.dstack([y, 0.5 * y, 0.2 * y, alpha]), psf="gaussian")
    np.testing.assert_array_equal(result.image[..., 3], alpha.astype("f4"))
    np.testing.assert_allclose(
        result.image[..., :3], expected.image[..., None] * [1, 0.5, 0.2], atol=2e-3
    )


def test_a_bounded_solver_keeps_the_colours():
    y = 0.1 + 0.8 * restore_reference_scene()[0][:96, :96]
    colour = np.dstack([y, 0.5 * y.T, 1 - y])
    result = restore(colour, method=blurfit.Method({"psf_sigma": 2.0, "solver_lam": 2e-5}))
    np.testing.assert_allclose(result.image.mean((0, 1)), colour.mean((0, 1)), atol=0.005)


def test_every_plane_of_a_stack_is_restored():
    y, clean, _ = restore_reference_scene()
    result = restore(np.array([y, y.T, 100 * y[::-1]]), psf="gaussian")
    for plane, truth in zip(
        result.image / [[[1]], [[1]], [[100]]], (clean, clean.T, clean[::-1]), strict=True
    ):
        assert compute_psnr(plane, truth) > compute_psnr(y, clean) + 2


def test_values_beyond_float32_are_refused():
    with pytest.raises(ValueError, match="rescale"):
        restore(1e40 * restore_reference_scene()[0])
