from functools import partial

import numpy as np
import pytest

from blurfit import Blur, Range, criteria, psf, search, select, solvers
from tests.support import load_photograph

BLUR = Blur(psf.gaussian(2.0))
SPACE = {"psf_sigma": 2.0, "solver_lam": Range(1e-6, 10, 15, log=True)}


@pytest.fixture
def y(rng):
    return rng.normal(BLUR(load_photograph(size=128)), 0.01)


@pytest.mark.parametrize("tau", [1.0, 1.2])
def test_discrepancy_matches_the_residual_to_the_noise(y, tau):
    criterion = partial(criteria.discrepancy, noise_sd=0.01, tau=tau)
    selection = select(
        y, SPACE, solver=solvers.wiener, criterion=criterion, search=search.scan_and_refine
    )
    assert np.std(BLUR(selection.refit().image) - y) == pytest.approx(0.01 * tau, rel=5e-3)


def test_l_curve_score_is_the_curvature_of_a_finely_sampled_curve(y):
    space = SPACE | {"solver_lam": Range(1e-4, 1, 81, log=True)}
    criterion = partial(criteria.l_curve, ratio=1.2)
    selection = select(y, space, solver=solvers.wiener, criterion=criterion)
    curve = np.log(selection.trials[["residual_norm", "seminorm"]].to_numpy())
    (du, dv), (ddu, ddv) = (slope := np.gradient(curve, axis=0)).T, np.gradient(slope, axis=0).T
    curvature = (du * ddv - dv * ddu) / np.hypot(du, dv) ** 3
    np.testing.assert_allclose(-selection.trials["score"][2:-2], curvature[2:-2], atol=0.03)
    assert curvature.max() > 1
    assert selection.at_edge == []


@pytest.mark.parametrize("criterion", [criteria.discrepancy, criteria.l_curve])
def test_choosing_the_psf_is_refused(y, criterion):
    score = criterion(y, np.ones(y.shape, bool), solvers.wiener)
    score(BLUR, lam=0.01)
    with pytest.raises(ValueError, match="cannot choose the PSF"):
        score(Blur(psf.gaussian(1.0)), lam=0.01)
