import numpy as np
import pytest

from blurfit import psf
from blurfit.operators.measured_psf import prepare_psf


def build_kernel(voxel_size=(0.2, 0.08, 0.08), aberration=0, **sizes):
    return psf.widefield(1.3, 0.52, 1.518, aberration, voxel_size=voxel_size, **sizes)


def measure_error(kernel, expected):
    """Return the largest difference near the centre, with both peaks scaled to one."""
    first, second = (
        k[*(slice(side // 2 - 5, side // 2 + 6) for side in k.shape)] for k in (kernel, expected)
    )
    return np.abs(first / first.max() - second / second.max()).max()


@pytest.mark.parametrize("aberration", [0, 0.1])
def test_a_computed_kernel_is_unchanged(aberration):
    kernel = build_kernel(aberration=aberration)
    prepared = prepare_psf(kernel)
    assert not prepared.steps and np.allclose(prepared.kernel, kernel, atol=1e-9)
    assert np.allclose(prepare_psf(np.fft.ifftshift(kernel)).kernel, kernel, atol=1e-9)


def test_a_noisy_stack_of_two_beads_gives_the_brighter_one_with_its_haze():
    kernel, rng = build_kernel(), np.random.default_rng(0)
    scene = np.zeros((35, 100, 160))
    scene[1:32, 10:75, 5:70] += 8000 * kernel / kernel.max()
    scene[4:, 30:95, 90:155] += 5000 * kernel / kernel.max()
    prepared = prepare_psf(rng.normal(rng.poisson(scene) + 100, 2).round())
    assert measure_error(prepared.kernel, kernel) < 0.03
    assert prepared.kernel.max() == pytest.approx(kernel.max(), rel=0.1)
    assert "background of 100" in prepared.warnings[0] or "background of 99" in prepared.warnings[0]


def test_a_finer_stack_is_resampled_to_the_voxels():
    fine = build_kernel((0.1, 0.04, 0.04), depth=61, size=129)
    assert measure_error(prepare_psf(fine, (0.5, 0.5, 0.5)).kernel, build_kernel()) < 0.04
