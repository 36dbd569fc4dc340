import numpy as np
import pytest

from blurfit import Blur
from blurfit.simulation.random_cases import BLUR_WEIGHTS, SCENE_WEIGHTS, Mix, generate_case
from tests.support import load_photograph


def generate_seeded_case(seed, *weights):
    mix = Mix(*weights, roll_rate=0, aberration_rate=0)
    return generate_case(np.random.default_rng(seed), lambda _: load_photograph(), mix)


@pytest.mark.parametrize("scene", SCENE_WEIGHTS)
def test_a_seed_determines_a_case(scene):
    first, again, other = (generate_seeded_case(seed, {scene: 1}) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.observed, again.observed)
    assert not np.array_equal(first.observed, other.observed)
    assert first.labels["scene_kind"] == scene
    assert first.observed.shape == first.truth.shape
    assert np.ptp(first.truth) > 0.1


@pytest.mark.parametrize("family", [name for name in BLUR_WEIGHTS if name != "varying"])
def test_the_kernel_and_the_noise_explain_the_observation(family):
    case = generate_seeded_case(3, {"cells": 1}, {family: 1})
    inside = np.s_[len(case.kernel) // 2 : len(case.truth) - len(case.kernel) // 2]
    residual = (case.observed - Blur(case.kernel)(case.truth))[inside, inside]
    assert residual.std() == pytest.approx(case.labels["true_noise_sd"], rel=0.3)
