"""Screenshots, whose edges are steeper than a blur allows, and noise that resembles edges."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from blurfit import Blur, noise, psf, restore
from blurfit.estimation.spectral_fits import SpectralFitter
from blurfit.estimation.trial_restoration import measure_trial_restorations
from blurfit.preprocessing.frame import preprocess_frame
from tests.support import load_photograph

BLURS = [
    (psf.gaussian, {"sigma": 2.5}),
    (psf.disc, {"radius": 15}),
    (psf.motion, {"length": 30, "angle": 20}),
    (psf.elliptical, {"sigma": 4, "aspect": 0.1, "angle": 80}),
]


def draw_dialog(foreground, background):
    image = Image.new("L", (384, 320), background)
    draw = ImageDraw.Draw(image)
    labels = 3 * ["Fill with a pattern", "Amplitude", "Search and run", "Number of frames"]
    for top, label in zip(range(12, 300, 26), labels, strict=True):
        draw.text((20, top), label, foreground, font_size=11)
        draw.rectangle((230, top, 350, top + 14), outline=(foreground + 2 * background) // 3)
    return np.asarray(image) / 255


def test_bright_text_on_a_dark_background_is_not_a_blurred_star_field():
    y = np.random.default_rng(0).normal(draw_dialog(225, 50), 0.01)
    result = restore(y)
    assert result.image == pytest.approx(y, abs=1e-6)
    assert result.status in ("no_blur_detected", "unidentifiable")


def measure_steepness(y, family, values):
    fitter = SpectralFitter(preprocess_frame(y[..., None]), on_trial=lambda: None)
    fit = fitter.fit_family(family, 1, {f"psf_{name}": value for name, value in values.items()})
    return np.exp(measure_trial_restorations(fitter, [fit])[0]["steepness"])


@pytest.mark.parametrize(("family", "values"), BLURS)
def test_sharp_edges_are_far_steeper_than_a_blur_allows(family, values, rng):
    sharp = draw_dialog(30, 235)
    blurred = rng.normal(Blur(family(**values))(sharp), 0.002)
    steepness = measure_steepness(rng.normal(sharp, 0.01), family, values)
    assert steepness > 2 * max(1, measure_steepness(blurred, family, values))


@pytest.mark.parametrize(("family", "values"), BLURS)
def test_shot_noise_and_jpeg_blocks_are_not_edges(family, values, rng):
    blurred = Blur(family(**values))(load_photograph("astronaut", 400) ** 2)
    for y in noise.poisson(blurred, rng, sd=0.04), noise.jpeg(blurred, rng, sd=0.001, quality=40):
        assert restore(y, psf=family).status == "restored"


def test_the_rims_of_defocused_stars_may_be_steep(rng):
    y = rng.normal(Blur(psf.disc(5))(40.0 * (rng.random((300, 300)) < 0.001)), 0.01)
    assert restore(y).psf == {"family": "disc", "radius": pytest.approx(5, rel=0.02)}
