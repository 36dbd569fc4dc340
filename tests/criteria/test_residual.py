import pytest

from blurfit import Blur, Range, criteria, psf, select, solvers
from tests.support import load_photograph, simulate_observation

BLUR = Blur(psf.gaussian(1.2))


def test_monte_carlo_sure_agrees_with_the_closed_form():
    y, _ = simulate_observation(load_photograph())
    values = [
        c(y, y > -9, solvers.wiener, noise_sd=0.01)(BLUR, lam=0.01)
        for c in (criteria.sure, criteria.monte_carlo_sure)
    ]
    assert values[1].value == pytest.approx(values[0], abs=1.5e-6)


def test_whiteness_has_an_interior_minimum():
    y, _ = simulate_observation(load_photograph())
    space = {"psf_sigma": 2.0, "solver_lam": Range(1e-6, 10, 8, True)}
    selection = select(y, space, criterion=criteria.whiteness, solver=solvers.wiener)
    assert selection.at_edge == []
    assert selection.score == pytest.approx(2, rel=0.1)
    assert selection.trials["score"].max() > 10
