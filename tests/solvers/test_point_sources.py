"""Point sources on extended light."""

import numpy as np
import pytest
from scipy import ndimage

from blurfit import Blur, Recipe, psf, restore, solvers
from blurfit.deconvolution import tiling
from blurfit.simulation.galaxies import score_galaxy_restoration, simulate_galaxy_field
from blurfit.solvers.borders import solve_with_unknown_borders

MOFFAT = psf.moffat(3.9, 3)


def draw_star_grid(side, fluxes, rng):
    """Return stars 28 px apart, with fluxes log-uniform in the range `fluxes`."""
    sources = np.zeros((side, side))
    grid = sources[24:-20:28, 24:-20:28]
    grid[...] = np.exp(rng.uniform(*np.log(fluxes), grid.shape))
    return sources


def solve_stars(y, kernel, lam=1e-3, kept=None):
    kept = np.ones(y.shape, bool) if kept is None else kept
    return solve_with_unknown_borders(solvers.stars, y, kept, Blur(kernel), lam=lam).image


def measure_distances(sources):
    return ndimage.distance_transform_edt(sources == 0)


@pytest.mark.parametrize("is_psf_given", [True, False], ids=["given", "blind"])
@pytest.mark.parametrize("seed", [100, 101])
def test_galaxy_error_falls_with_no_rings_and_flux_kept(seed, is_psf_given):
    field = simulate_galaxy_field(np.random.default_rng(seed))
    result = restore(field.observed, **({"psf": field.kernel} if is_psf_given else {}))
    scores = score_galaxy_restoration(field, result.image)
    assert scores.error_ratio < 0.8
    assert scores.ring_level > 0.7
    assert 0 < scores.flux_error < 0.02


def test_stars_on_a_sky_gradient_get_the_local_background(rng):
    sources, sky = draw_star_grid(256, (500, 1e5), rng), np.linspace(200, 350, 256)
    y = rng.poisson(Blur(MOFFAT)(sources) + sky)
    restored, distances = restore(y).image, measure_distances(sources)
    assert restored.max() > 2.5 * y.max()
    errors = (restored - sky)[(distances > 6) & (distances < 12)]
    assert np.sqrt(np.mean(errors**2)) < 3  # the input's noise sd is 14 to 19
    assert (restored / sky).min() > 0.95


def test_crowded_field_with_overestimated_wings_has_no_plateau_or_hole(rng):
    sources, sky = np.zeros((160, 160)), np.linspace(100, 300, 160)
    sources[tuple(rng.integers(160, size=(2, 500)))] = 500 * (1 + rng.pareto(1, 500).clip(0, 1e3))
    y = rng.poisson(Blur(psf.moffat(2, 3))(sources) + sky)
    restored = solve_stars(y, psf.moffat(1.3, 1.5))
    assert np.unique(restored, return_counts=True)[1].max() < 1e-3 * y.size
    assert (restored / sky).min() > 0.8
    assert restored.sum() == pytest.approx(y.sum(), rel=0.02)


def test_faint_star_survives_under_overestimated_wings(rng):
    sources = np.zeros((96, 96))
    sources[48, 48], sources[48, 60] = 1e6, 3e3
    y = rng.poisson(Blur(psf.moffat(2, 3))(sources) + 100)
    restored = solve_stars(y, psf.moffat(1.3, 1.5))
    assert restored[48, 60] - restored[48, 36] > 0.5 * (y[48, 60] - y[48, 36])


def test_cells_on_an_uneven_background_get_no_rings_and_less_noise(rng):
    centres, background = draw_star_grid(256, (1e4, 5e4), rng), np.geomspace(400, 1200, 256)
    cells = Blur(psf.disc(2))(centres)
    y = rng.poisson(Blur(psf.gaussian(1.5))(cells) + background)
    result, is_background = restore(y), measure_distances(centres) > 7
    assert result.recipe.solver is solvers.stars
    assert (result.image / background).min() > 0.95
    actual, original = (np.std((x - background)[is_background]) for x in (result.image, y))
    assert actual < 0.3 * original


def test_underestimated_wings_leave_a_halo_that_falls_monotonically(rng):
    sources = np.zeros((96, 96))
    sources[48, 48] = 1e6
    y = rng.poisson(Blur(psf.moffat(2.5, 3))(sources) + 200)
    restored = solve_stars(y, psf.gaussian(1.1))
    profile = ndimage.mean(restored, measure_distances(sources).round(), range(20))
    assert (profile[1:] < 1.02 * profile[:-1]).all()
    assert (restored - 200).sum() == pytest.approx(1e6, rel=0.02)


def test_spiral_arms_do_not_become_stars():
    field = simulate_galaxy_field(np.random.default_rng(0), star_density=0)
    assert (solve_stars(field.observed, field.kernel) / field.extended).max() < 1.5


def test_texture_that_fills_the_frame_is_not_removed_as_noise(rng):
    cloud = ndimage.gaussian_filter(rng.normal(size=(128, 128)), 2)
    nebula = 1e4 * np.exp(0.2 * cloud / cloud.std())
    y = rng.poisson(Blur(MOFFAT)(nebula))
    assert np.std(solve_stars(y, MOFFAT) - nebula) < 0.8 * np.std(y - nebula)


def test_correlated_noise_is_not_amplified(rng):
    y = 100 + ndimage.gaussian_filter(rng.normal(size=(128, 128)), 0.6)
    assert np.std(solve_stars(y, MOFFAT)) < 0.7 * np.std(y)


def test_dead_pixels_are_filled_in(rng):
    y = rng.poisson(400, (96, 96))
    expected = solve_stars(y, psf.gaussian(1.2))
    y[40, 20:60] = y[70, 70] = 0
    np.testing.assert_allclose(solve_stars(y, psf.gaussian(1.2)), expected, atol=10)  # half an sd


def test_hidden_pixels_are_not_data(rng):
    y = rng.poisson(Blur(MOFFAT)(draw_star_grid(96, (1e3, 1e5), rng)) + 100).astype(float)
    kept = rng.random(y.shape) > 0.05
    expected, actual = (solve_stars(np.where(kept, y, v), MOFFAT, kept=kept) for v in (0, 1e5))
    np.testing.assert_allclose(actual, expected, rtol=1e-3)


def test_result_follows_the_units(rng):
    y = rng.poisson(Blur(MOFFAT)(draw_star_grid(96, (1e3, 1e5), rng)) + 100)
    actual = 1e4 * solve_stars((y - 150) / 1e4, MOFFAT, lam=1e-5) + 150
    np.testing.assert_allclose(actual, solve_stars(y, MOFFAT, lam=0.1), rtol=0.01)


def test_larger_lam_leaves_faint_sources_in_the_background(rng):
    y = rng.poisson(Blur(MOFFAT)(draw_star_grid(96, (2e3, 2.1e3), rng)) + 100)
    assert solve_stars(y, MOFFAT, lam=100).max() < y.max() < solve_stars(y, MOFFAT, lam=0.1).max()


@pytest.mark.parametrize("shape", [(1, 40), (3, 3), (40, 40)])
def test_constant_image_is_unchanged(shape):
    np.testing.assert_allclose(solve_stars(np.full(shape, 0.5), MOFFAT), 0.5, atol=2e-3)


def test_tiles_agree_with_one_solve(monkeypatch):
    field = simulate_galaxy_field(np.random.default_rng(1), 400)
    recipe = Recipe(Blur(field.kernel), solvers.stars, {"lam": 0.1})
    expected = recipe.apply(field.observed)
    monkeypatch.setattr(tiling, "MAX_UNTILED_SIDE", 200)
    monkeypatch.setattr(tiling, "TILE_SIDE", 200)
    assert len(tiling.plan_tiles(expected.shape, recipe.blur)) == 4
    differences = np.abs(recipe.apply(field.observed) - expected) / np.sqrt(expected)
    assert np.quantile(differences, 0.99) < 0.3  # in noise sds
