"""The network that reads edges. None of these images was trained on."""

import numpy as np
import pytest

import blurfit
from blurfit import Blur, noise, psf
from blurfit.estimation import edge_network
from tests.support import load_photograph, simulate_observation
from training.examples import sample_example


def estimate_from_scene(kernel, guess):
    y = simulate_observation(load_photograph("astronaut", 400), kernel)[0]
    return edge_network.estimate_from_edges(y, np.isfinite(y), guess)


@pytest.mark.parametrize("sigma", [1.8, 3.0, 6.0])
@pytest.mark.parametrize("factor", [0.8, 1.4])
def test_a_wrong_first_guess_is_corrected(sigma, factor):
    edge_estimate = estimate_from_scene(psf.gaussian(sigma), factor * sigma)
    assert edge_estimate.width == pytest.approx(sigma, rel=0.08)
    assert edge_estimate.disc_log_odds < 0


@pytest.mark.parametrize("sigma", [1.5, 3.0, 4.0])
def test_a_width_is_found_without_a_guess(sigma):
    assert estimate_from_scene(psf.gaussian(sigma), None).width == pytest.approx(sigma, rel=0.1)


def test_the_part_in_focus_decides():
    scene = load_photograph("astronaut", 400)
    scene = np.where(np.arange(400) < 100, scene, Blur(psf.gaussian(1.8))(scene))
    y = simulate_observation(scene, psf.gaussian(2.0))[0]
    assert edge_network.estimate_from_edges(y, np.isfinite(y), 2.4).width == pytest.approx(
        2.0, rel=0.1
    )


def test_a_disc_is_told_from_a_gaussian():
    edge_estimate = estimate_from_scene(psf.disc(4.5), 3.2)
    assert edge_network.DISC_RADIUS * edge_estimate.width == pytest.approx(4.5, rel=0.05)
    assert edge_estimate.disc_log_odds > 0


@pytest.mark.parametrize("name", ["chelsea", "ihc"])
def test_a_small_disc_on_a_soft_jpeg_is_still_a_disc(name, rng):
    y = noise.jpeg(Blur(psf.disc(2.2))(load_photograph(name, None)), rng, sd=0.015, quality=80)
    assert blurfit.restore(y).psf == {"family": "disc", "radius": pytest.approx(2.2, rel=0.1)}


def test_a_disc_that_passes_for_a_gaussian_is_not_overcorrected(rng):
    kernel = psf.disc(3.0)
    y = noise.correlated(Blur(kernel)(load_photograph("chelsea", None)), rng, sd=0.015, width=0.7)
    assert psf.spread(blurfit.restore(y).recipe.blur.kernel) < 1.15 * psf.spread(kernel)


def test_the_edges_of_hidden_areas_are_not_read():
    y = simulate_observation(load_photograph("astronaut", 400))[0]
    kept = np.ones(y.shape, bool)
    kept[50:150, 50:300] = kept[250:330, 100:180] = False
    whole, holed = (
        edge_network.estimate_from_edges(v, kept, 2.0) for v in (y, np.where(kept, y, 1))
    )
    assert holed.width == pytest.approx(whole.width, rel=0.02)
    assert edge_network.estimate_from_edges(y, np.zeros_like(kept), 2.0) is None


def test_a_defocused_page_is_not_classified_as_a_wide_gaussian():
    y = simulate_observation(load_photograph("page", None), psf.disc(4.0), sd=0.02)[0]
    result = blurfit.restore(y, psf="gaussian")
    assert result.psf["sigma"] < 1.25 * 4.0 / edge_network.DISC_RADIUS


def test_the_shipped_weights_fit_the_training_examples(rng):
    examples = [sample_example(load_photograph("coffee", 300).astype("f4"), rng) for _ in range(30)]
    weights = dict(np.load(edge_network.WEIGHTS_FILE))
    errors = [
        edge_network.run_network(weights, e.patches.astype("f4"), np.float32(e.width))[1][0]
        - e.correction
        for e in examples
    ]
    assert np.median(np.abs(errors)) < 0.5 * np.median([abs(e.correction) for e in examples])
