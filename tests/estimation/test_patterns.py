"""Charts, codes and print, whose own spectra imitate a blur's."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

from blurfit import psf, restore
from tests.support import compute_psnr, load_photograph, simulate_observation

ROW, COLUMN = np.indices((320, 384))
SCENES = {
    "chessboard": (ROW // 25 + COLUMN // 25) % 2 > 0,
    "QR code": np.random.default_rng(0).random((20, 20))[ROW // 23, COLUMN // 23] > 0.5,
    "barcode": np.random.default_rng(0).random(50)[COLUMN // 9] > 0.5,
    "bricks": (ROW % 16 < 2) | ((COLUMN + ROW // 16 % 2 * 20) % 40 < 2),
}


@pytest.mark.parametrize("name", SCENES)
def test_a_sharp_pattern_is_unchanged(name, rng):
    y = rng.normal(0.2 + 0.6 * SCENES[name], 0.01)
    assert restore(y).image == pytest.approx(y, abs=1e-6)


def test_an_enlargement_into_squares_is_unchanged(rng):
    y = rng.normal(np.kron(load_photograph()[::4, ::4], np.ones((6, 6))), 0.004)
    assert restore(y).image == pytest.approx(y, abs=1e-6)


@pytest.mark.parametrize(("side", "named"), [(5, None), (15, None), (9, "box")])
def test_a_moving_average_is_not_classified_as_squares_in_the_scene(side, named):
    y, clean = simulate_observation(load_photograph("astronaut", 384), psf.box(side))
    result = restore(y, psf=named)
    assert result.psf == {"family": "box", "side": pytest.approx(side, rel=0.03)}
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) + 3


def test_sharp_small_print_is_unchanged():
    y = np.asarray(Image.fromarray(data.page()).resize((274, 136), Image.LANCZOS))
    np.testing.assert_array_equal(restore(y).image, y)


@pytest.mark.parametrize("name", ["chessboard", "QR code", "barcode"])
@pytest.mark.parametrize(
    ("family", "key", "size"), [("gaussian", "sigma", 2), ("disc", "radius", 4)]
)
def test_a_blurred_pattern_is_read_from_its_edges(name, family, key, size):
    y, clean = simulate_observation(0.2 + 0.6 * SCENES[name], getattr(psf, family)(size))
    result = restore(y)
    assert result.psf == {"family": family, key: pytest.approx(size, rel=0.1)}
    assert result.intervals[key][0] < size < result.intervals[key][1]
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) + 2


def test_a_chessboard_in_a_defocused_photograph_keeps_its_disc():
    row, column = np.indices((384, 384))
    board = ((row + 0.2 * column) // 29 + (column - 0.2 * row) // 29) % 2
    y, clean = simulate_observation(
        0.1 + 0.3 * board + 0.5 * load_photograph("camera", 384), psf.disc(9), 0.005
    )
    result = restore(y)
    assert result.psf == {"family": "disc", "radius": pytest.approx(9, rel=0.05)}
    assert compute_psnr(result.image, clean) > compute_psnr(y, clean) + 4


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_sharp_striped_cloth_is_not_classified_as_an_ellipse(seed):
    rng, (row, column) = np.random.default_rng(seed), np.indices((384, 384))
    folds = ndimage.gaussian_filter(rng.standard_normal(row.shape), 25)
    stripes = np.sin(1.6 * column + 0.45 * row + 14 * folds / folds.std())
    y = rng.normal(load_photograph("camera", 384) + 0.1 * stripes, 0.012)
    assert restore(y).image == pytest.approx(y, abs=1e-6)


def test_a_pattern_is_not_mistaken_for_its_motion_blur():
    y, _ = simulate_observation(0.2 + 0.6 * SCENES["chessboard"], psf.motion(9, 60))
    result = restore(y, psf="motion")
    if result.status != "unidentifiable":
        expected = {"family": "motion", "length": pytest.approx(9, rel=0.1)}
        assert result.psf == expected | {"angle": pytest.approx(60, abs=5)}


@pytest.mark.parametrize("levels", [(0.1, 0.9), (0.9, 0.1)], ids=["bright", "dark"])
@pytest.mark.parametrize("radius", [3, 6])
def test_sharp_identical_dots_are_unchanged(levels, radius, rng):
    centres = np.zeros((320, 320), bool)
    centres[tuple(rng.integers(0, 320, (2, 150)))] = True
    is_dot = ndimage.distance_transform_edt(~centres) <= radius
    y = rng.normal(np.where(is_dot, *levels[::-1]), 0.005)
    assert restore(y).image == pytest.approx(y, abs=1e-6)
