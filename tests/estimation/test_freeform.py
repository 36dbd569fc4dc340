"""Free-form kernels, on generated camera shake."""

import zlib

import numpy as np
import pytest
from scipy import signal

from blurfit import psf
from blurfit.estimation.freeform import estimate_coarse_kernel, estimate_kernel, refine_kernel
from blurfit.simulation.random_cases import Mix, generate_case
from blurfit.simulation.shake import generate_shake_kernel
from tests.support import load_photograph


def simulate_shake(extent, seed, name="astronaut", size=288, sd=0.005):
    kernel = generate_shake_kernel(extent, seed)
    blurred = signal.fftconvolve(load_photograph(name, size), kernel, "valid")
    noisy = blurred + sd * np.random.default_rng(seed).normal(size=blurred.shape)
    return noisy.astype(np.float32), kernel


def build_full_mask(y):
    return np.ones(y.shape, bool)


def compute_similarity(first, second):
    """The largest normalised cross-correlation, after smoothing over sub-pixel shifts."""
    first, second = (signal.convolve2d(kernel, psf.gaussian(0.8)) for kernel in (first, second))
    return signal.correlate(first, second).max() / np.linalg.norm(first) / np.linalg.norm(second)


def compute_centroid_offsets(kernel):
    indices = np.indices(kernel.shape) - np.array(kernel.shape)[:, None, None] // 2
    return (indices * kernel).sum(axis=(1, 2))


@pytest.mark.parametrize("extent", [5, 40, 150])
def test_generated_kernel_is_centred_and_has_the_requested_extent(extent):
    kernel = generate_shake_kernel(extent, 3, optical_sigma=0)
    assert kernel.min() >= 0 and kernel.sum() == pytest.approx(1)
    assert compute_centroid_offsets(kernel) == pytest.approx([0, 0], abs=1e-9)
    assert extent <= np.ptp(np.nonzero(kernel), axis=1).max() <= extent + 2


def test_generated_kernel_depends_only_on_its_arguments():
    assert np.array_equal(generate_shake_kernel(20, 1), generate_shake_kernel(20, 1))
    assert compute_similarity(generate_shake_kernel(20, 1), generate_shake_kernel(20, 2)) < 0.8


def test_generator_rejects_an_extent_of_zero():
    with pytest.raises(ValueError, match=r"extent .* got 0"):
        generate_shake_kernel(0, 1)


@pytest.mark.parametrize(("extent", "size"), [(6, 288), (20, 288), (60, 512)])
def test_estimate_recovers_the_trajectory_with_no_size_given(extent, size):
    y, expected = simulate_shake(extent, seed=extent, size=size)
    kernel = estimate_kernel(y, build_full_mask(y))
    assert compute_similarity(kernel, expected) > 0.93
    assert kernel.min() >= 0 and kernel.sum() == pytest.approx(1)
    assert kernel.shape[0] % 2 == kernel.shape[1] % 2 == 1
    assert np.abs(compute_centroid_offsets(kernel)).max() <= 0.5


def test_refinement_improves_the_coarse_kernel():
    y, expected = simulate_shake(20, seed=1)
    coarse = estimate_coarse_kernel(y, build_full_mask(y))
    refined = refine_kernel(y, build_full_mask(y), coarse)
    assert compute_similarity(refined, expected) > compute_similarity(coarse, expected)


def test_estimate_follows_flips_and_ignores_units():
    y, _ = simulate_shake(15, seed=2)
    expected = estimate_kernel(y, build_full_mask(y))
    assert compute_similarity(estimate_kernel(4000 * y + 100, build_full_mask(y)), expected) > 0.995
    assert compute_similarity(estimate_kernel(y[::-1], build_full_mask(y))[::-1], expected) > 0.9999


def test_estimate_ignores_the_values_of_hidden_pixels():
    y, expected = simulate_shake(15, seed=4)
    kept = y < np.quantile(y, 0.93)
    kept[100:130, 40:90] = False
    kernel = estimate_kernel(np.where(kept, y, np.nan), kept)
    assert np.array_equal(kernel, estimate_kernel(np.where(kept, y, 5), kept))
    assert compute_similarity(kernel, expected) > 0.93


def test_sharp_photograph_gives_a_compact_kernel():
    y = load_photograph("astronaut", 256)
    assert psf.spread(estimate_kernel(y, build_full_mask(y))) < 1.5


@pytest.mark.parametrize("shape", [(8, 8), (16, 300), (64, 64)])
@pytest.mark.parametrize("sd", [0, 0.1])
def test_image_with_no_structure_gives_a_valid_kernel(shape, sd):
    y = 0.5 + sd * np.random.default_rng(0).normal(size=shape)
    kernel = estimate_kernel(y, build_full_mask(y))
    assert kernel.min() >= 0 and kernel.sum() == pytest.approx(1)


def test_image_with_no_usable_pixels_gives_the_identity():
    y = np.full((64, 64), np.nan)
    assert estimate_kernel(y, np.isfinite(y)).tolist() == [[1]]


def test_a_pattern_that_the_prior_explains_entirely_gives_a_finite_kernel():
    rng = np.random.default_rng([0, zlib.crc32(b"general"), 233])
    y = generate_case(rng, None, Mix()).observed
    assert estimate_kernel(y, build_full_mask(y)).sum() == pytest.approx(1)
