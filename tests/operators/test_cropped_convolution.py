import numpy as np
import pytest
from scipy import ndimage

from blurfit.operators._numba import REGISTER_WIDTH
from blurfit.operators._numba.fourier import build_roots, transform_lines
from blurfit.operators.cropped_convolution import CroppedConvolution


@pytest.mark.parametrize(
    ("kernel_shape", "shape"),
    [
        ((5, 7, 3), (6, 11, 9)),
        ((1, 5, 5), (3, 8, 9)),
        ((1, 7, 5), (1, 12, 9)),
        ((9, 9, 9), (20, 82, 70)),
    ],
)
def test_it_is_a_periodic_convolution_with_an_exact_adjoint(kernel_shape, shape):
    rng = np.random.default_rng(0)
    kernel = rng.random(kernel_shape)
    convolution = CroppedConvolution(kernel / kernel.sum(), shape)
    scene, residual = (rng.standard_normal(s, np.float32) for s in (convolution.scene_shape, shape))
    expected = ndimage.convolve(scene, kernel / kernel.sum(), mode="wrap")
    assert np.allclose(convolution(scene), expected[convolution.window], atol=1e-5)
    assert np.vdot(convolution(scene), residual) == pytest.approx(
        np.vdot(scene, convolution.adjoint(residual)), abs=1e-4
    )


@pytest.mark.parametrize("is_inverse", [False, True])
@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, 8, 30, 100, 576])
def test_the_transform_equals_numpys(length, is_inverse):
    data = np.random.default_rng(0).standard_normal((length, 3, 2, REGISTER_WIDTH), np.float32)
    lines = data[:, :, 0] + 1j * data[:, :, 1]
    expected = np.fft.ifft(lines, axis=0) * length if is_inverse else np.fft.fft(lines, axis=0)
    scratch = np.empty(data.size, np.float32)
    transform_lines(data.ravel(), 0, scratch, build_roots(length, length), 3, is_inverse)
    assert np.allclose(data[:, :, 0] + 1j * data[:, :, 1], expected, atol=1e-4)
