import numpy as np
import pytest
from scipy import optimize

from blurfit import Blur, criteria, psf, select, solvers
from blurfit.operators.cropped_convolution import CroppedConvolution
from blurfit.solvers.photon_counts import estimate_axial_weight
from tests.support import VOXEL_SIZE, simulate_volume


def test_poisson_minimises_its_stated_objective():
    rng, blur = np.random.default_rng(0), Blur(np.einsum("i,j,k", *3 * [[0.2, 0.6, 0.2]]))
    y = rng.poisson(20 + 30 * rng.random((4, 5, 6))).astype(float)
    kept, convolution = rng.random(y.shape) < 0.8, CroppedConvolution(blur.kernel, y.shape)
    shape = convolution.scene_shape
    matrix = np.array([convolution(unit.reshape(shape))[kept] for unit in np.eye(np.prod(shape))]).T

    def evaluate_objective(root):
        expected, value, gradient = matrix @ root**2 + 5, 0, 0
        for stride, weight in (1, 0.1), (shape[2], 0.1), (shape[1] * shape[2], 0.03):
            differences = np.roll(root, stride) - root
            value += weight * differences @ differences
            gradient += 2 * weight * (np.roll(differences, -stride) - differences)
        gradient += 2 * root * (matrix.T @ (1 - y[kept] / expected))
        return value + np.sum(expected - y[kept] * np.log(expected)), gradient

    start = np.full(np.prod(shape), 5.0)
    root = optimize.minimize(evaluate_objective, start, jac=True, method="L-BFGS-B", tol=1e-14).x
    fit = solvers.poisson(y, kept, blur, lam=0.1, background=5, axial_weight=0.3, iterations=400)
    assert np.allclose(fit.image, root.reshape(shape)[convolution.window] ** 2 + 5, rtol=0.01)


def find_least_error(kind, solver, name, values):
    observed, truth, kernel = simulate_volume(kind)
    y, truth, kept = (observed - 100.0) / 2, (truth - 100) / 2, np.ones(truth.shape, bool)
    fits = (solver(y, kept, Blur(kernel), **{name: value}) for value in values)
    return min(np.linalg.norm(fit.image - truth) for fit in fits) / np.linalg.norm(y - truth)


def test_poisson_beats_the_best_richardson_lucy_on_average():
    kinds, counts = ["beads", "filaments", "nuclei"], [20, 32, 50, 80]
    baseline = [find_least_error(k, solvers.richardson_lucy, "iterations", counts) for k in kinds]
    errors = [find_least_error(k, solvers.poisson, "lam", [4e-4, 8e-4, 3e-3]) for k in kinds]
    assert max(baseline) < 0.7
    assert np.mean(20 * np.log10(np.divide(baseline, errors))) > 0.3


@pytest.mark.parametrize(
    ("solver", "weights"), [(solvers.poisson, {"lam": 1e-3}), (solvers.richardson_lucy, {})]
)
def test_hidden_voxels_are_not_read_and_zeros_stay_zero(solver, weights):
    observed, _, kernel = simulate_volume()
    kept = np.random.default_rng(0).random(observed.shape) < 0.8
    first, second, dark = (
        solver(y, kept, Blur(kernel), iterations=5, **weights).image
        for y in (1.0 * observed, np.where(kept, observed, 1e6), 0.0 * observed)
    )
    assert np.array_equal(first, second) and first.min() >= 0
    assert np.allclose(dark, 0)


def test_select_finds_the_aperture_of_a_volume_by_the_poisson_deviance():
    def build_kernel(aperture):
        return psf.widefield(aperture, 0.52, 1.518, voxel_size=VOXEL_SIZE, depth=15, size=33)

    y, space = (
        (simulate_volume()[0] - 98.0) / 2,
        {"psf_aperture": [1.25, 1.35, 1.45], "solver_lam": 3e-4},
    )
    selection = select(
        y, space, psf=build_kernel, solver=solvers.poisson, criterion=criteria.holdout
    )
    assert selection.best["psf_aperture"] == 1.35
    assert 0.9 < selection.score < 1.3  # the deviance of a right model is about 1


@pytest.mark.parametrize("z_step", [0.15, 0.3])
def test_the_axial_weight_follows_the_voxels(z_step):
    kernel = psf.widefield(1.3, 0.52, 1.518, voxel_size=(z_step, 0.08, 0.08))
    assert estimate_axial_weight(kernel) == pytest.approx((0.08 / z_step) ** 2, rel=0.35)


def test_a_planar_solver_refuses_a_volume():
    observed, _, kernel = simulate_volume()
    with pytest.raises(ValueError, match="the solver is 2-D"):
        select(observed, {"solver_lam": 1e-3}, psf=lambda: kernel, solver=solvers.tv)
