from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize

from blurfit import Range, criteria, psf, search, select, solvers
from blurfit.search.nelder_mead import run_nelder_mead
from blurfit.selection import SearchError
from tests.support import load_photograph, simulate_observation

SEARCHES = [search.grid, search.coarse_to_fine, search.continuous, search.scan_and_refine]


def build_quadratic_scorer(y, kept, solver):
    def score_candidate(blur, lam):
        return 1 + (psf.spread(blur.kernel) - 2.1) ** 2 + np.log10(lam / 3e-3) ** 2 / 10

    return score_candidate


@pytest.mark.parametrize("strategy", SEARCHES)
def test_searches_find_the_minimum_and_keep_every_trial(strategy):
    space = {"psf_sigma": Range(1, 3), "solver_lam": Range(1e-4, 1e-1, 7, log=True)}
    selection = select(np.ones((8, 8)), space, criterion=build_quadratic_scorer, search=strategy)
    assert selection.best["psf_sigma"] == pytest.approx(
        2.1, abs=0.11 if strategy is search.grid else 0.03
    )
    assert selection.at_edge == []
    assert selection.trials["score"].min() == selection.score
    assert not selection.trials.duplicated(["psf_sigma", "solver_lam"]).any()


@pytest.mark.parametrize("strategy", SEARCHES)
@pytest.mark.parametrize("widths", [Range(0.8, 1.5), [2.5, 3.0, 4.0]])
def test_an_optimum_on_the_edge_is_reported_as_one(strategy, widths):
    space = {"psf_sigma": widths, "solver_lam": Range(1e-4, 1e-1, log=True)}
    assert select(
        np.ones((8, 8)), space, criterion=build_quadratic_scorer, search=strategy
    ).at_edge == ["psf_sigma"]


def test_select_averages_masks_and_refits_on_every_pixel():
    y, _ = simulate_observation(load_photograph(size=112))
    space = {"psf_sigma": [1.0, 2.0, 3.0], "solver_lam": 5e-4}
    selection = select(
        y, space, solver=solvers.smooth_tv, criterion=partial(criteria.holdout, masks=2)
    )
    trials = selection.trials
    assert len(trials) == 6
    assert selection.best["psf_sigma"] == 2
    assert selection.score == pytest.approx(trials.query("psf_sigma == 2")["score"].mean())
    assert (trials["standard_error"] < trials["score"] / 5).all()
    direct = solvers.smooth_tv(y, y > -9, selection.blur, lam=5e-4)
    np.testing.assert_array_equal(selection.refit().image, direct.image)


def test_nan_from_solver_reports_the_parameters():
    with pytest.raises(FloatingPointError, match=r"psf_sigma=2\.0"):
        select(np.ones((20, 20)), {"psf_sigma": 2.0}, solver=lambda y, kept, blur: y * np.nan)


@pytest.mark.parametrize(("low", "found", "trials"), [(1e-4, 3e-3, 6), (5e-3, 5e-3, 3)])
def test_a_climb_stops_once_the_score_rises(low, found, trials):
    space = {"psf_sigma": 2.1, "solver_lam": Range(low, low * 3**8, log=True)}
    selection = select(
        np.ones((8, 8)), space, criterion=build_quadratic_scorer, search=search.climb
    )
    assert selection.best["solver_lam"] == pytest.approx(found, rel=1e-3)
    assert len(selection.rows) <= trials + 1


def score_mixed_bowl(y, kept, solver):
    def score_candidate(blur, steps, mode="b"):
        assert type(steps) is int
        width_error = psf.spread(blur.kernel) - 2.1
        return 1 + width_error**2 + np.log(steps / 30) ** 2 + 0.5 * (mode != "b")

    return score_candidate


@pytest.mark.parametrize("algorithm", [*SEARCHES, search.bayesian])
def test_lists_stay_discrete_and_integers_stay_integers(algorithm):
    space = {
        "psf_sigma": [1, 3, 4],
        "solver_steps": Range(4, 200, log=True, integer=True),
        "solver_mode": ["a", "b"],
    }
    selection = select(np.ones((8, 8)), space, criterion=score_mixed_bowl, search=algorithm)
    assert set(selection.trials["psf_sigma"]) == {1, 3, 4}
    assert selection.best["solver_mode"] == "b"
    assert selection.best["solver_steps"] == pytest.approx(30, rel=0.25)


@pytest.mark.parametrize("algorithm", [*SEARCHES, search.bayesian])
def test_a_failed_candidate_is_recorded_and_the_search_continues(algorithm):
    def fail_when_wide(y, kept, solver):
        return lambda blur: (psf.spread(blur.kernel) - 1.4) ** 2 if blur.radii[0] < 8 else np.nan

    options = {"criterion": fail_when_wide, "search": algorithm, "record_errors": True}
    selection = select(np.ones((8, 8)), {"psf_sigma": Range(1, 3)}, **options)
    assert selection.best["psf_sigma"] == pytest.approx(1.4, abs=0.11)
    failed = selection.trials.dropna(subset="error")
    assert failed["psf_sigma"].min() > 1.75
    assert failed["score"].isna().all()
    with pytest.raises(SearchError, match=r"every candidate failed.*got nan"):
        select(np.ones((8, 8)), {"psf_sigma": Range(2, 3)}, **options)


def test_a_bayesian_search_is_seeded_and_extends_without_repeating_a_trial():
    space, known = {"psf_sigma": Range(1, 3), "solver_steps": [10, 30, 90]}, {}

    def list_candidates(**options):
        algorithm = partial(search.bayesian, **options)
        rows = select(
            np.ones((8, 8)), space, criterion=score_mixed_bowl, search=algorithm, known=known
        ).rows
        return [(row["psf_sigma"], row["solver_steps"]) for row in rows]

    assert list_candidates(max_evaluations=15) == list_candidates(max_evaluations=20)[:15]
    assert len(known) == 20
    assert list_candidates(max_evaluations=15, seed=1) != list_candidates(max_evaluations=15)


def test_a_kernel_that_does_not_sum_to_one_is_refused():
    with pytest.raises(ValueError, match="must sum to 1; got 9"):
        select(np.ones((20, 20)), {"solver_lam": 1e-5}, psf=lambda: np.ones((3, 3)))


def test_a_solver_cannot_change_the_kernel():
    def scale_kernel(y, kept, blur):
        blur.kernel[...] *= 2

    with pytest.raises(ValueError, match="read-only"):
        select(np.ones((20, 20)), {"psf_sigma": 1.0}, solver=scale_kernel)


def test_a_grid_past_the_limit_is_refused_before_it_is_built():
    space = {"psf_sigma": Range(1, 2, 10**5), "solver_lam": Range(1, 2, 10**5)}
    with pytest.raises(ValueError, match="limit"):
        select(np.ones((8, 8)), space)


@pytest.mark.parametrize("dimension_count", [1, 2, 3])
@pytest.mark.parametrize("decimals", [1, 12])  # a staircase has ties, and makes the simplex shrink
def test_nelder_mead_evaluates_the_same_points_as_scipy(dimension_count, decimals, rng):
    simplex, own, expected = rng.random((dimension_count + 1, dimension_count)), [], []

    def compute_cost(points, x):
        points.append(list(x))
        return round(np.sum((x - 2) ** 2 + np.sin(9 * x.sum())), decimals)

    run_nelder_mead(partial(compute_cost, own), simplex, 1e-3)
    options = {"initial_simplex": simplex, "xatol": 1e-3, "fatol": np.inf}
    minimize(partial(compute_cost, expected), simplex[0], method="Nelder-Mead", options=options)
    assert own == expected
