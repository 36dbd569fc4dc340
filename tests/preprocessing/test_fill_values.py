"""Constant regions that stand for missing data."""

import numpy as np
import pytest
from skimage.transform import rotate

from blurfit import Blur, psf, restore
from blurfit.preprocessing.fill_values import find_fill
from tests.reference_scene import restore_reference_scene

ROW, COLUMN = np.indices((256, 256))
CORNER, HOLE = ROW + COLUMN < 130, (abs(ROW - 90) < 20) & (abs(COLUMN - 150) < 30)


@pytest.mark.parametrize(
    ("region", "value", "offset"),
    [(CORNER, 0, 0.05), (HOLE, 0, 0.05), (HOLE, -9999, 0), (CORNER, 0, -0.4), (HOLE, -3.4e38, 0)],
    ids=["zero corner", "zero hole", "negative", "within the range", "lowest float"],
)
def test_fill_is_missing(region, value, offset):
    y, _, expected = restore_reference_scene()
    result = restore(np.where(region, value, y + offset), psf="gaussian")
    assert result.masked["missing"] == pytest.approx(region.mean(), rel=0.01)
    assert result.psf["sigma"] == pytest.approx(expected.psf["sigma"], rel=0.05)
    assert np.mean(result.image[region] == np.float32(value)) > 0.999  # but for the corner's tips


@pytest.mark.parametrize(("angle", "order"), [(3, 1), (20, 1), (30, 3)])
def test_interpolated_rim_of_a_rotation_is_missing(angle, order):
    rotated = rotate(restore_reference_scene()[0] + 0.1, angle, order=order, clip=False)
    result = restore(rotated, psf="gaussian")
    assert result.psf["sigma"] == pytest.approx(2.04, rel=0.06)


@pytest.mark.parametrize("sigma", [1, 2, 5])
def test_black_background_is_not_fill(sigma, rng):
    blurred = Blur(psf.gaussian(sigma))(200.0 * HOLE).clip(0)
    for image in blurred.round(), rng.poisson(blurred + 0.3), rng.normal(blurred, 3).clip(0):
        assert not np.any(find_fill([image]))
