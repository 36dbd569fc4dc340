"""Point sources."""

import numpy as np
import pytest
from scipy import ndimage

from blurfit import Blur, noise, psf, restore, solvers
from tests.support import compute_psnr, load_photograph, simulate_observation


def test_stars_give_their_width(rng):
    sky = np.zeros((256, 256))
    sky[tuple(rng.integers(0, 256, (2, 150)))] = 500 * rng.pareto(1.5, 150) + 200
    result = restore(rng.poisson(Blur(psf.gaussian(1.4))(sky) + 100))
    assert result.fwhm == pytest.approx(2.355 * 1.4, rel=0.08)


@pytest.mark.parametrize(
    ("kernel", "nebula"),
    [(psf.gaussian(6), 0), (psf.gaussian(10), 0), (psf.moffat(5, 4.5), 0), (psf.moffat(5, 3), 6e3)],
    ids=["wide", "wider than Moffat's wings allow", "faint wings", "on a nebula"],
)
def test_stars_of_any_seeing_give_their_width(kernel, nebula, rng):
    sky = np.zeros((512, 512))
    sky[tuple(rng.integers(0, 512, (2, 60)))] = rng.pareto(1.5, 60) + 0.3
    sky *= 3e4 / Blur(kernel)(sky).max()
    cloud = sum(s * ndimage.gaussian_filter(rng.normal(size=sky.shape), s) for s in (4, 16, 64))
    sky += nebula * np.exp((cloud - cloud.max()) / cloud.std())
    result = restore(rng.poisson(Blur(kernel)(sky) + 300))
    assert result.fwhm == pytest.approx(psf.fwhm(kernel), rel=0.08 if nebula else 0.03)


def test_faint_stars_are_still_stars(rng):
    sky = np.zeros((512, 512))
    sky[tuple(rng.integers(0, 512, (2, 300)))] = rng.pareto(1.2, 300).clip(0, 100) + 0.3
    intensity = Blur(psf.gaussian(2.0))(sky).clip(0)
    result = restore(rng.poisson(300 * intensity / intensity.max() + 20))
    assert result.recipe.solver is solvers.stars
    assert result.fwhm == pytest.approx(2.355 * 2, rel=0.08)


def test_defocused_beads_are_not_classified_as_sharp_dots(rng):
    beads = np.zeros((512, 512))
    beads[tuple(rng.integers(0, 512, (2, 600)))] = 1e6
    result = restore(rng.poisson(Blur(psf.disc(6))(beads).clip(0) + 1))
    assert result.psf == {"family": "disc", "radius": pytest.approx(6, rel=0.02)}


def test_bright_cells_on_a_dark_background_are_not_classified_as_sharp(rng):
    nuclei = ndimage.gaussian_filter(rng.normal(size=(512, 512)), 20)
    y, clean = simulate_observation(2e4 * (nuclei > 0.8 * nuclei.std()) + 20, sd=0)
    y = rng.poisson(y)
    result = restore(y, psf="gaussian")
    assert result.psf["sigma"] == pytest.approx(2, rel=0.05)
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) + 2


def test_one_bright_cell_is_not_a_star(rng):
    y, _ = simulate_observation(load_photograph("cell", 512), psf.gaussian(1.2), sd=0)
    result = restore(noise.poisson(y, rng, sd=0.01), psf="gaussian")
    assert result.recipe.solver is solvers.photograph


def test_point_solver_conserves_flux_without_undershoot(rng):
    sky = np.zeros((128, 128))
    sky[tuple(rng.integers(20, 108, (2, 12)))] = 1e5
    y = Blur(psf.gaussian(1.2))(sky) + rng.normal(100, 1, sky.shape)
    restored = restore(y, psf=psf.moffat(1.8, 1.7), solver=solvers.stars).image
    assert restored.min() >= y.min() - 0.01
    assert restored.max() > 1.5 * y.max()
    assert (restored - 100).sum() == pytest.approx(sky.sum(), rel=0.01)
