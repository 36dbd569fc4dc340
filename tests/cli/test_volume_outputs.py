"""The output files of a volume that was deconvolved in three dimensions."""

import json
import re

import numpy as np
import pytest
import tifffile
from PIL import Image

from blurfit import Blur, Recipe, solvers
from blurfit.cli import orthogonal_views
from blurfit.cli.charts import Axis, build_charts
from blurfit.cli.restore import restore_files
from blurfit.deconvolution.result import Restoration
from blurfit.io.images import read_image

KERNEL = np.exp(-np.square(np.mgrid[-3:4, -2:3, -4:5]).sum(axis=0) / 4)
PSF = {
    "family": "widefield",
    "numerical_aperture": 1.3,
    "wavelength": 0.52,
    "spherical_aberration": -0.1,
    "voxel_size": [0.3, 0.1, 0.1],
}
ROWS = [
    {"stage": "blur", "psf_numerical_aperture": a, "psf_spherical_aberration": s, "score": a + s}
    for a in (1.1, 1.3)
    for s in (-0.1, 0.0)
] + [{"stage": "weight", "solver_lam": lam, "score": 1 + lam} for lam in (1e-3, 1e-2)]


def build_result(image, plane=0):
    recipe = Recipe(Blur(KERNEL), solvers.tv, {"lam": 1e-3})
    intervals = {"numerical_aperture": (1.25, 1.35)}
    return Restoration(image, recipe, PSF, intervals, fwhm=2.0, plane=plane, rows=ROWS)


@pytest.mark.parametrize("axes", ["TZCYX", "ZCTYX"])
def test_outputs_show_the_estimated_volume_with_its_calibration(
    axes, tmp_path, monkeypatch, capsys
):
    stack = np.full((2, 12, 2, 40, 60), 100, np.uint16)  # TZCYX
    stack[1, 4:7, :, 19:22, 29:32] = stack[0, 3, :, 8, 8] = 900
    stored = stack.transpose(["TZCYX".index(axis) for axis in axes])
    tifffile.imwrite(tmp_path / "a.ome.tif", stored, metadata={"axes": axes})
    monkeypatch.setattr(
        "blurfit.cli.restore.restore_by_estimation",
        lambda _, channel: build_result(channel.pixels * np.float32(2), plane=1),
    )
    assert restore_files([tmp_path / "a.ome.tif"], tmp_path, {}, None) == 0
    directory = tmp_path / "a.ome"
    np.testing.assert_array_equal(tifffile.imread(directory / "restored_native.tif"), 2 * stored)

    kernels = read_image(directory / "psf.tif")
    assert kernels.axes == "ZCYX"
    np.testing.assert_allclose(kernels.pixels[:, 1], KERNEL, rtol=1e-6)
    assert [kernels.calibration.spacing[axis].value for axis in "ZYX"] == [0.3, 0.1, 0.1]
    preview = np.array(Image.open(directory / "restored.png"))
    np.testing.assert_array_equal(preview > 0, stack[1, :, 0].max(axis=0) > 100)
    page = (directory / "report.html").read_text()
    assert "x = 30, y = 20, z = 5" in page
    ratios = re.findall(r'input, \w+" style="aspect-ratio: ([\d.]+)', page)
    assert [*map(float, ratios[:3])] == pytest.approx([6 / 4, 3.6 / 4, 6 / 3.6], rel=1e-3)
    assert "0.52 µm" in page
    assert "lateral FWHM 2 px = 0.2 µm" in capsys.readouterr().out
    assert json.loads((directory / "result.json").read_text())["physical"]["fwhm"] == 0.2


def test_projections_skip_missing_voxels(rng):
    volume = rng.random((5, 6, 7, 1), "f4")
    damaged = np.ma.array(volume.copy(), mask=volume > 0.9)
    damaged[0, 0, 0] = 3e38
    volume[0, 0, 0] = volume[volume > 0.9] = 0
    views = orthogonal_views.compute_projections(damaged)
    np.testing.assert_array_equal(views.xy, volume.max(axis=0))
    np.testing.assert_array_equal(views.yz, volume.max(axis=2).swapaxes(0, 1))
    np.testing.assert_array_equal(views.xz, volume.max(axis=1))


def test_each_searched_parameter_has_a_lower_envelope():
    aperture, aberration, weight = build_charts(build_result(np.empty(0)))
    assert aperture.curves[""] == [(1.1, 1.0), (1.3, 1.2)]
    assert (aberration.marker, aberration.x_label) == (-0.1, "waves")
    assert weight.x_axis == (1e-3, 1e-2, True)


@pytest.mark.parametrize(
    ("axis", "expected"),
    [
        (Axis(-0.2, 0.2, False), ["-0.2", "-0.1", "0", "0.1", "0.2"]),
        (Axis(0.5, 8, True), ["0.5", "1", "2", "5"]),
        (Axis(1e-4, 0.1, True), ["0.0001", "0.001", "0.01", "0.1"]),
        (Axis(1.0001, 1.0004, False), ["1.0001", "1.00015", "1.0002", "1.00025"]),
        (Axis(3, 3, False), ["3"]),
    ],
)
def test_ticks_are_round_numbers(axis, expected):
    assert [label for _, label in axis.list_ticks()][: len(expected)] == expected
