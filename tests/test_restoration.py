"""`restore` on arrays."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from scipy import ndimage
from threadpoolctl import threadpool_info, threadpool_limits

import blurfit
from blurfit import psf, restore, solvers
from tests.reference_scene import restore_reference_scene
from tests.support import compute_psnr, load_photograph, simulate_observation


def test_a_cropped_scene_is_restored_up_to_its_borders():
    y, clean, result = restore_reference_scene()
    low, high = result.intervals["sigma"]
    assert low < 2 < high < 1.3 * low
    assert result.noise_sd == pytest.approx(0.01, rel=0.05)
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) + 2
    border = ~np.pad(np.ones((244, 244), bool), 6)
    assert (
        compute_psnr(result.image[border], clean[border])
        > compute_psnr(y[border], clean[border]) + 1
    )


@pytest.mark.parametrize(
    ("gain", "offset", "kind"),
    [(255, 0, "f8"), (4095, 500, "u2"), (1e-9, -5e-10, "f4"), (1e-24, 0, "f4"), (200, 20, "u1")],
)
def test_units_and_offsets_change_nothing(gain, offset, kind):
    y, _, expected = restore_reference_scene()
    scaled = gain * y + offset
    scaled = (np.round(scaled) if kind[0] == "u" else scaled).astype(kind)
    result = restore(scaled, psf="gaussian")
    assert result.psf["sigma"] == pytest.approx(expected.psf["sigma"], rel=0.01)
    assert compute_psnr((result.image - offset) / gain, expected.image) > 45
    assert compute_psnr((expected.recipe.apply(scaled) - offset) / gain, expected.image) > 45


@pytest.mark.parametrize("measured", [False, True])
def test_a_bright_spot_keeps_its_flux_and_centroid(measured, rng):
    kernel = np.pad(psf.gaussian(2.0), ((1, 0), (0, 3))) * np.linspace(1, 3, 20)
    y = 0.1 + 1e-4 * rng.standard_normal((128, 128))
    y[50:68, 60:80] += 20 * kernel / kernel.sum()
    result, window = restore(y, psf=kernel if measured else None), np.s_[40:80, 50:90]
    before, after = (image[window] - 0.1 for image in (y, result.image))
    assert after.max() > 1.5 * before.max()
    assert after.sum() == pytest.approx(before.sum(), rel=0.01)
    np.testing.assert_allclose(
        ndimage.center_of_mass(after), ndimage.center_of_mass(before), atol=0.1
    )


def test_a_width_outside_its_range_is_called_a_bound():
    result = restore(
        restore_reference_scene()[0], psf="gaussian", space={"psf_sigma": blurfit.Range(1.0, 1.5)}
    )
    assert result.at_edge == ["psf_sigma"]
    assert "bound" in result.warnings[-1]


def test_the_result_does_not_depend_on_the_threads():
    y = simulate_observation(load_photograph("camera", 400))[0]
    one, two = (restore(y, psf="gaussian", threads=count) for count in (1, 2))
    assert one.weight == two.weight
    assert np.array_equal(one.image, two.image)


@pytest.mark.parametrize("solver", [solvers.photograph, solvers.stars])
def test_partial_solver_matches_the_plain_function(solver):
    y = restore_reference_scene()[0][:96, :96]
    colour = np.dstack([y, 0.5 * y.T, 1 - y])
    expected, actual = (
        restore(colour, psf="gaussian", solver=s) for s in (solver, partial(solver))
    )
    assert actual.recipe.solver is not None
    np.testing.assert_array_equal(actual.image, expected.image)


METHOD = blurfit.Method({"psf_sigma": 2.0, "solver_lam": 2e-5})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": METHOD, "psf": "disc"}, "got psf"),
        ({"method": METHOD, "solver": solvers.tv, "space": {}}, "got solver, space"),
        ({"restorer": solvers.tv}, "restorer requires method"),
        ({"threads": 0}, "threads"),
        ({"psf": "disk"}, "'disk'"),
    ],
)
def test_ineffective_argument_is_refused_whatever_the_image(options, message):
    with pytest.raises(ValueError, match=message):
        restore(np.zeros((4, 4)), **options)


def test_regularisation_parameter_bound_by_partial_is_used():
    solver = partial(solvers.photograph, lam=0.004)
    assert restore(restore_reference_scene()[0], psf="gaussian", solver=solver).weight == 0.004


@pytest.mark.parametrize(
    "options",
    [
        {"psf": "gaussian", "space": {"psf_sigma": 120}},
        {"psf": psf.disc(100)},
        {"method": blurfit.Method({"psf_sigma": 120, "solver_lam": 1e-5})},
    ],
)
def test_psf_wider_than_the_image_is_refused(options):
    with pytest.raises(ValueError, match="too wide for an image of 128 x 128"):
        restore(restore_reference_scene()[0][:128, :128], **options)


@pytest.mark.parametrize(
    ("gain", "offset", "dtype"), [(1, 2**31, "u4"), (1, -(2**40), "i8"), (1 / 255, 1e6, "f8")]
)
def test_offset_beyond_the_precision_of_float32_changes_nothing(gain, offset, dtype):
    levels = np.round(255 * restore_reference_scene()[0]) + 20
    expected, result = (
        restore(y, psf="gaussian") for y in (levels, (gain * levels + offset).astype(dtype))
    )
    assert result.psf["sigma"] == pytest.approx(expected.psf["sigma"], rel=1e-3)
    np.testing.assert_allclose((result.image - offset) / gain, expected.image, atol=0.5)


def test_concurrent_calls_leave_the_blas_thread_count():
    y = restore_reference_scene()[0]
    with threadpool_limits(2), ThreadPoolExecutor(3) as pool:
        before = threadpool_info()  # a library that was built without threads stays at 1
        list(pool.map(lambda side: restore(y[:side, :side], psf="gaussian"), (64, 256, 160)))
        assert any(library["num_threads"] == 2 for library in before)
        assert threadpool_info() == before
