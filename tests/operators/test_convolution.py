import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, signal

from blurfit import Blur, psf
from blurfit.operators import _numba

KERNELS = {
    "gaussian": psf.gaussian(2.0, size=19),
    "narrow": psf.gaussian(0.4, size=19),
    "oblong": np.outer([1, 2, 1], np.hanning(13)),
    "separable but skew": np.outer([1, 2, 5], [3, 1, 0, 1, 1]),
    "disc": psf.disc(4.3),
    "motion": psf.motion(11, 40),
    "even": np.arange(24.0).reshape(4, 6),
    "one pixel": np.ones((1, 1)),
    "wide": psf.gaussian(7.0),
    "with faint corners": psf.elliptical(3, 0.3, 30),
    "large": psf.disc(16),
}


@pytest.mark.parametrize("shape", [(67, 131), (261, 70), (64, 64), (17, 23)])
@pytest.mark.parametrize("name", KERNELS)
def test_blur_and_fused_gradient_match_scipy(name, shape, rng):
    kernel = KERNELS[name] / KERNELS[name].sum()
    blur, (x, y), kept = Blur(kernel), rng.random((2, *shape)), rng.random(shape) < 0.7
    expected = signal.convolve2d(x, kernel, "same", "symm")
    np.testing.assert_allclose(blur(x), expected, atol=1e-12)
    np.testing.assert_allclose(blur(x.astype("f4")), expected, atol=2e-6)
    gradient = blur.build_data_gradient(y, kept)(x)
    np.testing.assert_allclose(gradient, blur.adjoint(kept * (expected - y)), atol=3e-6)


def test_both_register_widths_match_scipy():
    other = {8: 16, 16: 8}[_numba.REGISTER_WIDTH]  # LLVM splits vectors to fit any processor
    run = f"import blurfit.operators._numba as k, pytest; k.REGISTER_WIDTH = {other}"
    run += "; exit(pytest.main())"
    test = f"{__file__}::test_blur_and_fused_gradient_match_scipy"
    subprocess.run([sys.executable, "-c", run, "-n0", test], check=True)


@settings(deadline=None, derandomize=True, database=None)
@given(*[st.integers(1, 12)] * 2, *[st.integers(1, 80)] * 2, st.sampled_from(["f4", "f8"]))
def test_adjoint_is_exact_for_any_kernel(rows, columns, height, width, precision):
    rng = np.random.default_rng(0)
    blur = Blur(rng.random((rows, columns)) + 0.01)
    x, y = rng.random((2, height, width)).astype(precision)
    tolerance = 1e-12 if precision == "f8" else 1e-5
    assert np.vdot(blur(x), y) == pytest.approx(np.vdot(x, blur.adjoint(y)), rel=tolerance)


def test_norm_bound_holds_where_borders_lift_it_above_one():
    blur = Blur(np.diag([1.0, 0, 0, 0, 0]))
    matrix = np.array([blur(unit.reshape(9, 9)).ravel() for unit in np.eye(81)])
    assert 1 < np.linalg.norm(matrix, 2) ** 2 <= blur.estimate_squared_norm((9, 9)) + 1e-9


def test_a_volume_is_blurred_as_scipy_does_with_an_exact_adjoint(rng):
    blur, (x, y) = Blur(rng.random((5, 3, 7))), rng.random((2, 4, 20, 17))
    np.testing.assert_allclose(blur(x), ndimage.convolve(x, blur.kernel, mode="reflect"))
    assert np.vdot(blur(x), y) == pytest.approx(np.vdot(x, blur.adjoint(y)))
