"""Large frames are solved in tiles, and large blurs on a coarser grid."""

import numpy as np
import pytest

from blurfit import Blur, Recipe, psf, restore, solvers
from blurfit.deconvolution import tiling
from blurfit.operators.inpainting import inpaint_nearest
from blurfit.solvers import defaults
from blurfit.solvers.borders import solve_with_unknown_borders
from blurfit.solvers.reduction import choose_downsampling_factor
from tests.support import compute_psnr, load_photograph, simulate_observation


def restore_whole_and_tiled(y, kernel, monkeypatch):
    recipe = Recipe(Blur(kernel), solvers.photograph, {"lam": 1e-3})
    whole = recipe.apply(y)
    monkeypatch.setattr(tiling, "TILE_SIDE", 100)
    monkeypatch.setattr(tiling, "MAX_UNTILED_SIDE", 100)
    assert len(tiling.plan_tiles(y.shape, recipe.blur)) >= 4
    return whole, recipe.apply(y)


@pytest.mark.parametrize(("sigma", "tolerance"), [(2, 1e-3), (5, 3e-3)])
def test_tiles_agree_with_the_whole(sigma, tolerance, monkeypatch):
    y, _ = simulate_observation(load_photograph("astronaut", 512), kernel := psf.gaussian(sigma))
    y[200:260:7, 200:260:5], y[230, 237] = np.nan, np.inf
    whole, tiled = restore_whole_and_tiled(y, kernel, monkeypatch)
    np.testing.assert_allclose(tiled, whole, atol=tolerance)


@pytest.mark.parametrize("kernel", [psf.motion(21, 5), psf.disc(12)], ids=["motion", "disc"])
def test_ripples_from_a_tiles_border_leave_no_seam(kernel, monkeypatch):
    y, _ = simulate_observation(load_photograph("astronaut", 512), kernel)
    whole, tiled = restore_whole_and_tiled(y, kernel, monkeypatch)
    jumps = np.median(np.abs(np.diff(tiled - whole)), axis=0)  # scene edges are in few rows
    assert (jumps[1:-1] / np.maximum(jumps[:-2], jumps[2:])).max() < 2


@pytest.mark.parametrize("kernel", [psf.disc(11), psf.disc(20), psf.gaussian(6), psf.airy(14)])
def test_a_coarse_grid_restores_as_well_as_a_fine_one(kernel, monkeypatch):
    y, clean = simulate_observation(load_photograph("camera", 400)[:, :-13], kernel)
    problem = solvers.photograph, y, np.ones(y.shape, bool), Blur(kernel)
    assert choose_downsampling_factor(Blur(kernel)) > 1
    coarse = solve_with_unknown_borders(*problem, lam=1e-3).image
    monkeypatch.setattr(defaults, "choose_downsampling_factor", lambda _: 1)
    assert (
        compute_psnr(coarse, clean)
        > compute_psnr(solve_with_unknown_borders(*problem, lam=1e-3).image, clean) - 0.15
    )


@pytest.mark.parametrize(
    "kernel", [psf.disc(7), psf.motion(41, 30), psf.elliptical(4, 0.5, 30), psf.airy(5)]
)
def test_a_costly_kernel_restores_in_few_steps_as_well_as_in_many(kernel):
    (y, clean), blur = simulate_observation(load_photograph(), kernel, 0.003), Blur(kernel)
    kept = np.random.default_rng(0).random(y.shape) > 0.1
    kept[60:90, 100:140] = False
    problem, delta = (inpaint_nearest(y, kept), kept, blur), 0.07 / psf.spread(kernel)
    many = solve_with_unknown_borders(solvers.smooth_tv, *problem, lam=2e-4, delta=delta, tol=0)
    few = solve_with_unknown_borders(solvers.photograph, *problem, lam=2e-4)
    assert few.iterations < 30
    assert (
        compute_psnr(few.image[kept], clean[kept])
        > compute_psnr(many.image[kept], clean[kept]) - 0.1
    )


def test_a_costly_kernel_with_mirrored_borders_is_deconvolved():
    clean, blur = load_photograph(), Blur(psf.motion(41, 30))
    y = np.random.default_rng(0).normal(blur(clean), 0.01)
    fit = solvers.photograph(y, np.ones(y.shape, bool), blur, lam=1e-3)
    assert compute_psnr(fit.image, clean) > compute_psnr(y, clean) + 5


def test_a_long_ellipse_is_followed_to_a_coarser_scale():
    y, _ = simulate_observation(load_photograph("astronaut", 512), psf.elliptical(9, 0.25, 30))
    result = restore(y)
    assert result.psf["sigma"] == pytest.approx(9, rel=0.1)
    assert not result.at_edge


def test_a_kernel_that_passes_fine_detail_keeps_the_fine_grid():
    halo = 0.8 * psf.gaussian(12) + 0.2 * psf.gaussian(0.7, size=97)
    for kernel in halo, psf.motion(60, 40), psf.elliptical(12, 0.1, 0):
        assert choose_downsampling_factor(Blur(kernel)) == 1


@pytest.mark.parametrize("radius", [19, 24, 30, 35])
def test_a_row_thinner_than_a_coarse_pixel_keeps_its_range(radius):
    recipe = Recipe(Blur(psf.disc(radius)), solvers.photograph, {"lam": 1e-5})
    assert recipe.apply(np.linspace(0.4, 0.5, 50)[None]) == pytest.approx(0.45, abs=0.1)


def test_hidden_pixels_do_not_reach_the_coarse_grid():
    y, _ = simulate_observation(load_photograph(), kernel := psf.disc(12))
    kept = np.ones(y.shape, bool)
    kept[100:110, 50:90] = False
    one, other = (
        solvers.photograph(np.where(kept, y, guess), kept, Blur(kernel), lam=1e-3).image
        for guess in (9, np.nan)
    )
    assert np.array_equal(one, other)
