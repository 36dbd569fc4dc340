from functools import partial

import numpy as np
import pytest
from scipy import fft, optimize

from blurfit import Blur, Range, criteria, psf, search, select, solvers
from tests.support import load_photograph, simulate_observation

BLUR = Blur(psf.gaussian(1.2))


def test_the_spectral_criteria_match_dense_matrices(rng):
    y, lam, nu, sd = rng.random((9, 12)), 0.03, 2.6, 0.1
    units, n = np.eye(y.size).reshape(-1, *y.shape), y.size
    gain = np.hypot.outer(*(np.pi * np.arange(size) / size for size in y.shape)) ** nu
    blur = np.array([BLUR(u).ravel() for u in units]).T
    penalty = np.array([fft.idctn(gain * fft.dctn(u)).ravel() for u in units]).T
    smoother = blur @ np.linalg.solve(blur.T @ blur + lam * penalty, blur.T)
    complement = np.eye(n) - smoother
    residual = complement @ y.ravel()
    expected = {
        partial(criteria.sure, noise_sd=sd): residual @ residual / n
        + 2 * sd**2 * np.trace(smoother) / n
        - sd**2,
        criteria.gcv: n * residual @ residual / np.trace(complement) ** 2,
        criteria.likelihood: np.log(y.ravel() @ residual / n)
        - np.log(np.sort(np.linalg.eigvalsh(complement))[1:]).sum() / n,
    }
    for criterion, value in expected.items():
        assert criterion(y, y > -1, None)(BLUR, lam=lam, nu=nu) == pytest.approx(value, rel=1e-5)


def build_expected_image(scene_power, sd=0.01, size=48):
    """An image whose power is its expectation, so that a criterion of it is the expected one."""
    w = np.pi * np.arange(size) / size
    frequency, power_response = (
        np.hypot.outer(w, w),
        Blur(psf.gaussian(2.0)).compute_frequency_response(w, w).real ** 2,
    )
    scene = scene_power(np.maximum(frequency, 1e-3))
    return (
        fft.idctn(np.sqrt(power_response * scene + sd**2), norm="ortho"),
        power_response,
        scene,
        frequency,
    )


@pytest.mark.parametrize("criterion", [partial(criteria.sure, noise_sd=0.01), criteria.gcv])
def test_theorems_2_1_to_2_3_the_exact_regulariser_gives_the_true_blur(criterion):
    y, *_ = build_expected_image(lambda w: 0.01 * w**-2.5)
    space = {
        "psf_sigma": Range(1, 4),
        "solver_lam": Range(1e-4, 1, 5, True),
        "solver_nu": Range(1, 4, 3),
    }
    best = select(
        y, space, criterion=criterion, search=partial(search.scan_and_refine, tol=1e-5)
    ).best
    assert best == pytest.approx({"psf_sigma": 2, "solver_lam": 0.01, "solver_nu": 2.5}, rel=5e-3)


def test_proposition_3_1_the_error_is_bounded_by_the_regularisers():
    _, power_response, scene, frequency = build_expected_image(
        lambda w: 0.01 / (w**2 + 0.01), size=12
    )
    for error in (0.02, 0.3):
        regulariser = 1e-4 / scene * (1 + error * np.cos(3 * frequency))
        found = []
        for h0, s, r in zip(power_response.flat, scene.flat, regulariser.flat, strict=True):

            def compute_expected_sure(h, h0=h0, s=s, r=r):
                m = r / (h + r)
                return m * m * (h0 * s + 1e-4) - 2e-4 * m

            found.append(
                optimize.minimize_scalar(
                    compute_expected_sure, bounds=(0, 2), options={"xatol": 1e-10}
                ).x
            )
        bound = power_response * scene / 1e-4 * np.abs(regulariser - 1e-4 / scene)
        assert (
            np.abs(np.reshape(found, power_response.shape) - power_response) <= bound + 1e-6
        ).all()
        assert np.abs(np.reshape(found, power_response.shape) - power_response).max() > error / 2


@pytest.mark.parametrize("name", ["sure", "gcv", "likelihood"])
def test_cheap_criteria_find_the_width(name):
    y, _ = simulate_observation(load_photograph("astronaut", 384))
    space = {"psf_sigma": Range(0.5, 6, 5, True), "solver_lam": Range(1e-5, 1, 4, True)}
    selection = select(
        y,
        space,
        criterion=getattr(criteria, name),
        solver=solvers.wiener,
        search=search.scan_and_refine,
    )
    assert selection.best["psf_sigma"] == pytest.approx(2, rel=0.12)


def test_gcv_distinguishes_the_two_diagonals():
    y, _ = simulate_observation(load_photograph(), psf.motion(9, 40))
    space = {"psf_length": 9, "psf_angle": [40, 140], "solver_lam": Range(1e-3, 1, log=True)}
    trials = select(y, space, psf=psf.motion, criterion=criteria.gcv).trials
    minima = trials.groupby("psf_angle")["score"].min()
    assert minima[40] < 0.9 * minima[140]
