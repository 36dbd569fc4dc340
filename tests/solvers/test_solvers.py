import cvxpy as cp
import numpy as np
import pytest
from scipy import fft, ndimage, sparse

from blurfit import Blur, psf, solvers
from blurfit.solvers.borders import solve_with_unknown_borders
from tests.support import compute_psnr, load_photograph, simulate_observation

PARAMETERS = {name: {"lam": 1e-3} for name in solvers.__all__ if name != "Fit"} | {"sure_let": {}}
PARAMETERS["richardson_lucy"] = {"iterations": 5}


def compute_differences(x):
    return np.array([np.diff(x, axis=a, append=x.take([-1], a)) for a in (0, 1)])


def apply_adjoint_differences(d):
    return -sum(np.diff(d[a], axis=a, prepend=0) for a in (0, 1))


def run_published_gapg(b, kept, blur, lam, isotropic, limit=10_000):
    x = x_bar = b
    d = d_bar = compute_differences(b)
    t, mu = 1, np.linalg.norm(b)
    for n in range(1, limit + 1):
        slopes = compute_differences(x_bar)
        gradient = blur.adjoint(kept * (blur(x_bar) - b)) + apply_adjoint_differences(
            slopes - d_bar
        )
        new_x = np.clip(x_bar - gradient / (np.sqrt(mu) + 4) ** 2, 0, 1)
        size = np.hypot(*slopes) if isotropic else np.abs(slopes)
        new_d = slopes * np.maximum(0, 1 - mu * lam / np.maximum(size, 1e-300))
        t, old_t = (1 + np.sqrt(1 + 4 * t * t)) / 2, t
        x_bar = new_x + (old_t - 1) / t * (new_x - x)
        d_bar = new_d + (old_t - 1) / t * (new_d - d)
        mu *= 0.9 + 0.1 * ((n - 1) / n) ** (1 / 8)
        if n >= 51 and np.linalg.norm(new_x - x) < 1e-4 * np.linalg.norm(x):
            break
        x, d = new_x, new_d
    return new_x, n


@pytest.mark.parametrize("isotropic", [False, True])
@pytest.mark.parametrize("kernel", [psf.gaussian(1.5), psf.motion(5, 30)], ids=["fused", "direct"])
def test_gapg_follows_the_published_iteration(kernel, isotropic, rng):
    y = simulate_observation(load_photograph(size=90), kernel)[0][:67]
    kept, blur = rng.random(y.shape) < 0.8, Blur(kernel)
    # Momentum amplifies rounding a thousandfold over a whole run, so pixels are compared early.
    expected, _ = run_published_gapg(y, kept, blur, 2e-4, isotropic, 150)
    fit = solvers.gapg(y, kept, blur, lam=2e-4, isotropic=isotropic, max_iterations=150)
    np.testing.assert_allclose(fit.image, expected, atol=5e-5)
    _, iterations = run_published_gapg(y, kept, blur, 2e-4, isotropic)
    assert solvers.gapg(y, kept, blur, lam=2e-4, isotropic=isotropic).iterations == iterations


def as_matrix(operator, shape):
    return sparse.csr_array(
        np.array([operator(u.reshape(shape)).ravel() for u in np.eye(np.prod(shape))]).T
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fista", {"isotropic": False}),
        ("fista", {"isotropic": True}),
        ("tv", {"isotropic": False}),
        ("tv", {"isotropic": True}),
        ("smooth_tv", {"delta": 0.02}),
    ],
)
def test_converged_solvers_reach_the_optimum_of_cvxpy(name, options, rng):
    shape, lam, blur = (13, 17), 2e-3, Blur(rng.random((3, 4)) / 6)
    y = blur(1.0 * (ndimage.gaussian_filter(rng.normal(size=shape), 2) > 0)) + 0.02 * rng.normal(
        size=shape
    )
    kept, x = rng.random(shape) < 0.8, cp.Variable(y.size)
    slopes = [as_matrix(lambda u, a=a: compute_differences(u)[a], shape) @ x for a in (0, 1)]
    slopes += [np.full(y.size, options["delta"])] if name == "smooth_tv" else []
    penalty = cp.sum(cp.norm(cp.vstack(slopes), 2 if options.get("isotropic", True) else 1, axis=0))
    misfit = cp.sum_squares((as_matrix(blur, shape) @ x - y.ravel())[kept.ravel()]) / 2
    objective = misfit + (2 if name == "fista" else 1) * lam * penalty
    optimum = cp.Problem(cp.Minimize(objective), [x >= 0.05, x <= 0.9]).solve(cp.CLARABEL)
    settings = {"lower": 0.05, "upper": 0.9, "tol": 0, "max_iterations": 1500, **options}
    x.value = getattr(solvers, name)(y, kept, blur, lam=lam, **settings).image.ravel().astype(float)
    assert objective.value == pytest.approx(optimum, rel=1e-4)


def test_fista_lambda_is_independent_of_image_size():
    y, blur = simulate_observation(load_photograph(size=80))[0], Blur(psf.gaussian(2.0))
    large = np.pad(y, (0, 64), "symmetric")
    small_fit, large_fit = (
        solvers.fista(a, a > -9, blur, lam=1e-3, tol=0).image for a in (y, large)
    )
    np.testing.assert_allclose(large_fit[:64, :64], small_fit, atol=5e-3)


@pytest.mark.parametrize("masked", [False, True])
def test_wiener_solves_its_normal_equations(masked, rng):
    shape, blur = (12, 15), Blur(psf.motion(4, 30) if masked else psf.gaussian(1.0))
    y, kept = rng.random(shape), rng.random(shape) > 0.2 * masked
    gain = 0.1 * np.hypot.outer(*(np.pi * np.arange(n) / n for n in shape)) ** 2.5
    penalty = as_matrix(lambda u: fft.idctn(gain * fft.dctn(u)), shape).toarray()
    observed = as_matrix(blur, shape).toarray()[kept.ravel()]
    expected = np.linalg.solve(observed.T @ observed + penalty, observed.T @ y[kept])
    fit = solvers.wiener(y, kept, blur, lam=0.1, nu=2.5)
    np.testing.assert_allclose(fit.image.ravel(), expected, atol=1e-3)


def test_points_separates_two_close_stars():
    truth, blur = np.zeros((40, 70)), Blur(psf.gaussian(2.0))
    truth[20, [30, 34]] = 1
    fit = solvers.points(blur(truth) + 0.1, truth < 9, blur, lam=1e-6, tol=0).image - 0.1
    assert fit[20, 32] < 0.2 * fit[20, 30]
    assert fit.sum() == pytest.approx(2, rel=0.01)


def test_the_default_solver_beats_anisotropic_tv():
    (y, clean), blur = simulate_observation(load_photograph("astronaut")), Blur(psf.gaussian(2.0))
    best = {
        solver: max(
            compute_psnr(solve_with_unknown_borders(solver, y, y > -9, blur, lam=lam).image, clean)
            for lam in (1e-4, 2e-4, 4e-4, 8e-4)
        )
        for solver in (solvers.tv, solvers.photograph)
    }
    assert best[solvers.photograph] > best[solvers.tv] + 0.3


@pytest.mark.parametrize("name", PARAMETERS)
def test_every_solver_returns_finite_image_without_mutating_input(name, rng):
    y = simulate_observation(load_photograph(size=90))[0][:41]
    kept = rng.random(y.shape) < 0.9
    y[~kept] = np.nan
    before = y.copy()
    fit = getattr(solvers, name)(y, kept, Blur(psf.gaussian(2.0)), **PARAMETERS[name])
    assert fit.image.shape == y.shape
    assert np.isfinite(fit.image).all()
    np.testing.assert_array_equal(y, before)
