"""What the default method reports about its choice, and what the choice must not depend on."""

import re

import numpy as np
import pytest
from PIL import Image

from blurfit import psf, restore
from blurfit.estimation import default_method
from blurfit.estimation.model import load_model
from tests.reference_scene import restore_reference_scene
from tests.support import load_photograph, simulate_observation


def test_a_refusal_names_the_settings_that_override_it(monkeypatch):
    monkeypatch.setattr(default_method, "load_model", lambda: {**load_model(), "max_risk": 0})
    y, _ = simulate_observation(load_photograph("astronaut"), psf.disc(4))
    refused = restore(y)
    assert refused.status == "unidentifiable"
    family, radius = re.search(r"psf=(\w+) psf\.radius=([\d.]+)", refused.reason).groups()
    assert float(radius) == pytest.approx(4, rel=0.05)
    assert restore(y, psf=family, space={"psf_radius": float(radius)}).status == "restored"


def test_the_trials_include_those_that_decide_the_family():
    y, _ = simulate_observation(load_photograph("astronaut"), psf.motion(9, 40))
    choice = restore(y).trials.query("stage == 'choice'")
    assert choice["psf_family"].nunique() > 1
    assert choice.loc[choice["score"].idxmin(), "psf_family"] == "motion"


def test_both_the_estimated_and_the_applied_kernel_are_reported():
    result = restore_reference_scene()[2]
    summary = result.as_dict()
    assert summary["applied_fwhm"] == psf.fwhm(result.recipe.blur.kernel)
    assert 0.9 * summary["fwhm"] < summary["applied_fwhm"] <= summary["fwhm"]


def halve_image(y):
    return np.asarray(Image.fromarray(y.astype("f4")).reduce(2))


@pytest.mark.parametrize(
    ("transform", "scale"),
    [(np.fliplr, 1), (np.transpose, 1), (lambda y: y[40:340, 90:390], 1), (halve_image, 0.5)],
    ids=["flipped", "transposed", "cropped", "halved"],
)
def test_the_estimate_follows_the_image(transform, scale):
    y, _ = simulate_observation(load_photograph("camera", 448), psf.disc(9), 0.005)
    expected = {"family": "disc", "radius": pytest.approx(9 * scale, rel=0.03)}
    assert restore(transform(y)).psf == expected


@pytest.mark.parametrize(
    ("family", "name", "width", "side"), [("disc", "radius", 38, 180), ("gaussian", "sigma", 2, 48)]
)
def test_a_blur_too_large_for_its_frame_is_refused_or_covered(family, name, width, side):
    y, _ = simulate_observation(load_photograph("astronaut", 400), getattr(psf, family)(width))
    result = restore(y[60 : 60 + side, 100 : 100 + side])
    assert result.status != "no_blur_detected"
    if result.status == "restored":
        assert result.psf["family"] == family
        assert result.intervals[name][0] < width < result.intervals[name][1]
