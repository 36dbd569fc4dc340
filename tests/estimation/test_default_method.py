"""The family and parameters that the default method selects."""

import numpy as np
import pytest

import blurfit
from blurfit import Blur, noise, psf, restore, solvers
from tests.support import compute_psnr, load_photograph, simulate_observation


@pytest.mark.parametrize(
    ("family", "parameters"),
    [
        ("gaussian", {"sigma": 2.5}),
        ("disc", {"radius": 4.5}),
        ("disc", {"radius": 30}),
        ("motion", {"length": 13, "angle": 150}),
        ("motion", {"length": 45, "angle": 30}),
        ("elliptical", {"sigma": 4, "aspect": 0.4, "angle": 60}),
    ],
)
def test_the_family_and_its_parameters_come_from_the_data(family, parameters):
    y, clean = simulate_observation(
        load_photograph("astronaut", 512), getattr(psf, family)(**parameters), 0.005
    )
    result = restore(y)
    assert result.psf.pop("family") == family
    assert result.psf == pytest.approx(parameters, rel=0.1)
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) + 2


@pytest.mark.parametrize(("family", "values"), [("airy", (6.0,)), ("moffat", (4.0, 3.0))])
def test_a_named_family_gives_its_width(family, values):
    kernel = getattr(psf, family)(*values)
    result = restore(simulate_observation(load_photograph("astronaut", 400), kernel)[0], psf=family)
    assert result.fwhm == pytest.approx(psf.fwhm(kernel), rel=0.15)


def test_a_soft_scene_is_not_fitted_as_moffat_wings():
    y, clean = simulate_observation(load_photograph("rocket", 320), psf.moffat(5, 4), 0.005)
    assert compute_psnr(restore(y, psf="moffat").image, clean) > compute_psnr(y, clean) + 1


@pytest.mark.parametrize("add_noise", [noise.jpeg, noise.correlated, noise.poisson])
def test_camera_noise_does_not_hide_the_blur(add_noise, rng):
    blurred, clean = simulate_observation(load_photograph("astronaut", 400), sd=0)
    y = add_noise(blurred, rng, sd=0.01)
    result = restore(y, psf="gaussian")
    assert result.psf["sigma"] == pytest.approx(2, rel=0.08)
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) + 2


@pytest.mark.parametrize(
    ("image", "status"),
    [
        (np.full((80, 80), 7), "constant"),
        (np.random.default_rng(0).normal(size=(200, 200)), "low_signal_to_noise"),
        (load_photograph(size=20), "too_small"),
        (
            simulate_observation(load_photograph())[0] * np.tile([[0.6, 1], [1, 0.5]], (120, 120)),
            "raw_mosaic",
        ),
        (np.ones((1, 1)), "too_small"),
        (np.full((80, 80), np.nan), "too_few_valid_pixels"),
    ],
)
def test_an_image_with_unidentifiable_blur_gets_a_status(image, status):
    result = restore(image)
    assert result.psf == {"family": None}
    assert result.status == status
    assert result.reason in result.warnings[0]
    np.testing.assert_array_equal(result.image, image.astype("f4"))


@pytest.mark.parametrize("name", ["camera", "astronaut", "coffee"])
def test_a_sharp_image_is_unchanged(name):
    result = restore(load_photograph(name))
    assert result.status == "no_blur_detected"
    assert result.psf["sigma"] < 0.9
    np.testing.assert_array_equal(result.image, load_photograph(name).astype("f4"))


def test_defocus_that_varies_is_not_called_sharp(rng):
    clean, radii = load_photograph("astronaut", 512), np.linspace(4, 8, 6)
    weights = np.maximum(0, 1 - abs(np.linspace(0, 5, 512) - np.arange(6)[:, None]))
    y = sum(s[:, None] * Blur(psf.disc(r))(clean) for s, r in zip(weights, radii, strict=True))
    result = restore(y := rng.normal(y, 0.005))
    assert result.status != "no_blur_detected"
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) - 1e-3


@pytest.mark.parametrize("kernel", [psf.disc(4), psf.motion(13, 40)], ids=["disc", "motion"])
def test_a_blur_before_the_tone_curve_is_undone_in_linear_intensity(kernel, rng):
    clean = load_photograph("camera", 384)
    y = Blur(kernel)(clean**2.2).clip(0) ** (1 / 2.2) + rng.normal(0, 0.005, clean.shape)
    result, as_stored = restore(y), restore(y, solver=solvers.photograph)
    assert compute_psnr(result.image, clean) > compute_psnr(as_stored.image, clean) + 1.5
    assert result.noise_sd == pytest.approx(0.005, rel=0.15)
    reloaded = blurfit.Recipe.from_dict(result.recipe.as_dict())
    assert reloaded.apply(255 * y) / 255 == pytest.approx(result.image, abs=2e-3)
    assert not restore(simulate_observation(clean, kernel)[0]).recipe.linear_light


def test_a_smooth_scene_may_be_soft_so_its_interval_reaches_further_down():
    scene = Blur(psf.moffat(1.5, 1.5))(load_photograph("astronaut", 384))
    result = restore(simulate_observation(scene)[0], psf="gaussian")
    (low, high), width = result.intervals["sigma"], result.psf["sigma"]
    assert width / low > 1.02 * high / width


def test_sharp_handwriting_is_not_classified_as_motion_blur(rng):
    y = noise.gaussian(load_photograph("text", 512), rng, sd=0.005)
    assert restore(y).image == pytest.approx(y, abs=1e-6)


@pytest.mark.parametrize("length", [7, 7.5])
def test_motion_blur_between_short_and_long_is_not_called_a_bound(length, rng):
    y, _ = simulate_observation(load_photograph("camera", 512), psf.motion(length, 20), sd=0)
    result = restore(noise.jpeg(y, rng, sd=0.01, quality=85))
    assert result.psf["length"] == pytest.approx(length, rel=0.03)
    assert result.at_edge == []


@pytest.mark.parametrize("name", ["moon", "chelsea"])
def test_long_motion_blur_is_found_under_heavy_noise(name):
    y, clean = simulate_observation(load_photograph(name, 512), psf.motion(60, 45), 0.03)
    result = restore(y)
    assert result.psf["length"] == pytest.approx(60, rel=0.03)
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) + 3


def test_a_mild_ellipse_is_not_classified_as_motion_blur():
    y, _ = simulate_observation(
        load_photograph("astronaut", 384), psf.elliptical(2.5, 0.6, 30), 0.015
    )
    assert restore(y).psf["family"] == "elliptical"


@pytest.mark.parametrize(("sigma", "aspect"), [(2, 0.3), (3, 0.35)])
def test_a_thin_ellipse_is_neither_motion_blur_nor_a_texture(sigma, aspect):
    y, clean = simulate_observation(
        load_photograph("astronaut", 384), psf.elliptical(sigma, aspect, 70), 0.004
    )
    result = restore(y)
    assert result.psf.pop("family") == "elliptical"
    assert result.psf == pytest.approx({"sigma": sigma, "aspect": aspect, "angle": 70}, rel=0.15)
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) + 3


def test_motion_blur_on_a_soft_scene_is_not_classified_as_an_ellipse():
    y, _ = simulate_observation(
        Blur(psf.gaussian(1.2))(load_photograph("astronaut", 384)), psf.motion(5, 30)
    )
    assert restore(y).psf["family"] == "motion"
