import numpy as np
import pytest
from scipy import ndimage

from blurfit import psf


@pytest.mark.parametrize(
    ("kernel", "width"),
    [
        (psf.gaussian(3), 2.355 * 3),
        (psf.elliptical(4, 0.5, 30), 2.355 * 4),
        (psf.disc(6), 12),
        (psf.airy(8), 8 * 0.8437),
        (psf.moffat(5, 3), 10 * (2 ** (1 / 3) - 1) ** 0.5),
        (psf.motion(15, 0), 15),
    ],
)
def test_families_have_their_textbook_width(kernel, width):
    assert kernel.sum() == pytest.approx(1)
    assert psf.fwhm(kernel) == pytest.approx(width, rel=0.03)


def test_angles_run_anticlockwise_as_the_image_is_shown():
    kernel = psf.motion(9, 45)
    assert kernel[len(kernel) // 2 - 2, len(kernel) // 2 + 2] > 0.05


def test_box_is_a_moving_average():
    np.testing.assert_allclose(psf.box(5), np.full((5, 5), 1 / 25))
    np.testing.assert_allclose(psf.box(2)[1], [1 / 8, 1 / 4, 1 / 8])


def test_disc_is_the_area_covered():
    kernel = psf.disc(3.3)
    assert kernel.max() == pytest.approx(1 / (np.pi * 3.3**2))


def test_a_measured_kernel_is_normalised_and_centred(rng):
    kernel = psf.normalised(
        7 * np.pad(psf.gaussian(1.5)[:, 1:], ((3, 0), (0, 2))) * np.linspace(1, 2, 14)
    )
    assert kernel.sum() == pytest.approx(1)
    np.testing.assert_allclose(
        ndimage.center_of_mass(kernel), np.array(kernel.shape) // 2, atol=0.03
    )
    with pytest.raises(ValueError, match="more than zero"):
        psf.normalised(np.array([[1.0, -1.0]]))


def test_wings_are_truncated_and_oversized_core_is_rejected():
    for kernel in (psf.moffat(96, 1.5), psf.airy(112)):  # the widest that `restore` tries
        assert len(kernel) == psf.MAX_SIZE
    with pytest.raises(ValueError, match="at most 1025"):
        psf.moffat(500, 1.5)
