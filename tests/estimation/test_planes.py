"""Stacks whose planes or channels differ in blur or noise."""

import numpy as np
import pytest

from blurfit import Blur, psf, restore
from tests.support import compute_psnr, load_photograph, simulate_observation


def test_planes_that_look_the_same_share_one_estimate():
    planes = [simulate_observation(load_photograph(), seed=seed)[0] for seed in range(3)]
    result = restore(np.array(planes) * [[[1]], [[50]], [[1]]], psf="gaussian")
    assert result.plane_groups == []


def test_a_bleached_frame_is_restored_as_well_as_on_its_own(rng):
    blurred, clean = simulate_observation(load_photograph("astronaut"), sd=0)
    frames = rng.poisson([gain * blurred + 100 for gain in (5000, 50)])
    in_stack, alone = restore(frames).image[1], restore(frames[1]).image
    in_stack, alone, y = (
        compute_psnr((x - 100.0) / 50, clean) for x in (in_stack, alone, frames[1])
    )
    assert in_stack > max(alone - 0.1, y + 5)


def test_one_sharp_plane_does_not_hide_the_blur_of_the_others(rng):
    clean = load_photograph("astronaut")
    planes = rng.normal([clean, *2 * [Blur(psf.disc(4))(clean)]], 0.005)
    result = restore(planes)
    assert (result.status, result.psf["family"]) == ("restored", "disc")
    groups = {group["status"]: group["planes"] for group in result.plane_groups}
    assert groups == {"no_blur_detected": [0], "restored": [1, 2]}
    assert result.image[0] == pytest.approx(planes[0], abs=1e-6)
    assert compute_psnr(result.image[2], clean) > compute_psnr(planes[2], clean) + 3
    assert set(result.trials["plane"]) == {0, 1}


@pytest.mark.parametrize("axis", [0, -1], ids=["planes", "colour"])
def test_each_channel_of_a_star_field_gets_its_own_width(axis, rng):
    sky, widths = np.zeros((256, 256)), [4.6, 3.6, 4.2]
    sky[tuple(rng.integers(0, 256, (2, 120)))] = 2e4 * rng.pareto(1.5, 120) + 5e3
    y = rng.poisson(np.stack([Blur(psf.gaussian(w / 2.355))(sky) + 200 for w in widths], axis))
    result = restore(y)
    found = {plane: group["fwhm"] for group in result.plane_groups for plane in group["planes"]}
    assert found == pytest.approx(dict(enumerate(widths)), rel=0.03)
    assert result.image.shape == y.shape
