"""The galaxy simulator's scores detect each defect that they measure."""

import numpy as np
import pytest
from scipy import ndimage

from blurfit.simulation.galaxies import score_galaxy_restoration, simulate_galaxy_field


@pytest.fixture(scope="module")
def field():
    return simulate_galaxy_field(np.random.default_rng(0))


def test_ground_truth_has_perfect_scores(field):
    scores = score_galaxy_restoration(field, field.extended + field.stars)
    assert scores == pytest.approx((0, 1, 0), abs=1e-9)


def test_input_without_stars_has_an_error_ratio_of_one(field):
    scores = score_galaxy_restoration(field, field.observed - field.blurred_stars)
    assert scores.error_ratio == pytest.approx(1)


def test_ring_and_lost_flux_are_measured(field):
    is_ring = np.abs(ndimage.distance_transform_edt(field.stars == 0) - 4) < 1
    with_rings = field.extended * np.where(is_ring, 0.5, 1) + field.stars
    assert score_galaxy_restoration(field, with_rings).ring_level == pytest.approx(0.5)
    dimmed = field.extended + 0.95 * field.stars
    assert score_galaxy_restoration(field, dimmed).flux_error == pytest.approx(0.05)
