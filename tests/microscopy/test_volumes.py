import json
from functools import cache

import numpy as np
import pytest

import blurfit
from blurfit import Blur, Method, Recipe, psf, solvers
from blurfit.deconvolution import tiling
from tests.support import VOXEL_SIZE, load_photograph, simulate_volume

OPTICS = {"psf_wavelength": 0.52, "psf_refractive_index": 1.518, "psf_size": 33}


def compute_error_ratio(restored, observed, truth):
    return np.linalg.norm(restored - truth) / np.linalg.norm(observed - truth)


@cache
def restore_with_true_kernel():
    observed, _, kernel = simulate_volume()
    return blurfit.restore(observed, psf=kernel)


def test_a_given_kernel_needs_no_other_setting():
    observed, truth, _ = simulate_volume()
    result = restore_with_true_kernel()
    assert compute_error_ratio(result.image, observed, truth) < 0.35
    assert result.photon_noise["gain"] == pytest.approx(2, rel=0.2)
    offset, read_noise = (result.photon_noise[key] for key in ("offset", "read_noise"))
    assert read_noise == pytest.approx((2 * (offset - 100) + 4) ** 0.5, rel=0.2)  # haze included
    assert result.status == "restored" and not result.warnings


@pytest.mark.parametrize(("aperture", "aberration"), [(1.35, 0.1), (0.9, 0)])
def test_unknown_optics_are_estimated(aperture, aberration):
    optics = {"numerical_aperture": aperture, "spherical_aberration": aberration}
    observed, truth, _ = simulate_volume("filaments", **optics)
    result = blurfit.restore(observed, psf="widefield", voxel_size=VOXEL_SIZE, space=OPTICS)
    assert result.psf["numerical_aperture"] == pytest.approx(aperture, rel=0.05)
    assert result.psf["spherical_aberration"] == pytest.approx(aberration, abs=0.03)
    low, high = result.intervals["numerical_aperture"]
    assert low < aperture < high < 1.15 * low
    assert compute_error_ratio(result.image, observed, truth) < 0.6


def test_a_z_stack_with_no_calibration_is_restored_in_three_dimensions():
    observed, truth, _ = simulate_volume()
    result = blurfit.restore(observed, dimensions="auto")
    assert result.psf["family"] == "widefield" and "numerical_aperture" not in result.psf
    assert compute_error_ratio(result.image, observed, truth) < 0.5


@pytest.mark.parametrize("is_static", [False, True])
def test_frames_that_are_no_volume_are_restored_one_by_one(is_static):
    blurred, rng = Blur(psf.gaussian(2.0))(load_photograph()), np.random.default_rng(0)
    corners = rng.integers(0, 190, (8, 2)) * (not is_static) + 2
    frames = rng.normal([blurred[top:, left:][:64, :64] for top, left in corners], 0.01)
    options = {"dimensions": "auto"} if is_static else {"voxel_size": (2, 0.1, 0.1)}
    assert np.array_equal(blurfit.restore(frames, **options).image, blurfit.restore(frames).image)


def test_time_points_do_not_mix_and_a_stored_recipe_gives_the_same_voxels():
    first, second = (simulate_volume(seed=seed)[0] for seed in (0, 1))
    result = restore_with_true_kernel()
    recipe = Recipe.from_dict(json.loads(json.dumps(result.recipe.as_dict())))
    series = recipe.apply(np.stack([first, second]), threads=1)
    assert np.array_equal(series[0], result.image)
    assert np.array_equal(series[1], recipe.apply(second))


def test_other_units_give_the_same_restoration():
    result = restore_with_true_kernel()
    restored = result.recipe.apply(simulate_volume()[0] * 1e-4 - 3)
    assert np.std(1e4 * (restored + 3) - result.image) < 0.05 * result.image.std()


def test_tiles_leave_no_seams(monkeypatch):
    observed, truth, kernel = simulate_volume("filaments", (16, 96, 96))
    recipe = Recipe(Blur(kernel), solvers.poisson, {"lam": 5e-4}, grain=1)
    whole = recipe.apply(observed)
    monkeypatch.setattr(tiling, "TILE_VOXELS", 1)
    monkeypatch.setattr(tiling, "MIN_TILE_SIDE", 48)
    assert len(tiling.plan_volume_tiles(observed.shape, recipe.blur)) == 4
    tiled, seam = recipe.apply(observed), np.s_[:, 40:56]
    assert np.std((tiled - truth)[seam]) < 1.1 * np.std((whole - truth)[seam])


def test_missing_saturated_and_hot_voxels_are_left_out():
    observed, truth, kernel = simulate_volume()
    damaged = np.minimum(observed, 1200).astype(np.float32)
    damaged[:, 5, 40], damaged[3, 20:24, 20:24] = 900, np.nan
    result = blurfit.restore(damaged, psf=kernel)
    assert all(result.masked[kind] > 0 for kind in ("missing", "saturated", "hot"))
    assert np.array_equal(np.isnan(result.image), np.isnan(damaged))
    restored = np.where(np.isnan(damaged), truth, result.image)
    assert compute_error_ratio(restored, observed, truth) < 0.45


def test_an_explicit_method_takes_a_volume():
    observed, truth, kernel = simulate_volume()
    method = Method({"solver_iterations": [2, 40]}, lambda: kernel, solvers.richardson_lucy)
    result = blurfit.restore(observed, method=method)
    assert result.recipe.weights == {"iterations": 40}
    assert compute_error_ratio(result.image, observed, truth) < 0.5


def test_one_plane_of_photon_counts_is_restored_with_the_same_solver():
    blur, truth = Blur(psf.gaussian(2.0)), 300 * load_photograph()[40:168, 60:188] ** 2
    observed = np.random.default_rng(0).poisson(blur(truth))
    result = blurfit.restore(observed, solver=solvers.poisson)
    assert result.psf["family"] and result.recipe.blur.kernel.ndim == 2
    assert result.photon_noise["gain"] == pytest.approx(1, rel=0.15)
    assert compute_error_ratio(result.image, observed, truth) < 0.75


def test_a_constant_volume_is_unchanged():
    result = blurfit.restore(np.full((9, 32, 32), 7), psf="widefield", voxel_size=VOXEL_SIZE)
    assert result.status == "constant" and (result.image == 7).all()


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((64, 64), {"psf": "widefield"}, "requires a z-stack"),
        ((9, 64, 64), {"psf": "confocal", "dimensions": 2}, "the PSF is 3-D"),
        ((9, 64, 64), {"psf": "gaussian", "dimensions": 3}, "the PSF is 2-D"),
        ((9, 64, 64), {"dimensions": 4}, "dimensions must be 2, 3 or auto; got 4"),
        ((9, 64, 64), {"voxel_size": (1, 0, 1)}, "voxel_size must be"),
    ],
)
def test_contradictory_arguments_are_refused(shape, options, message):
    with pytest.raises(ValueError, match=message):
        blurfit.restore(np.ones(shape), **options)
