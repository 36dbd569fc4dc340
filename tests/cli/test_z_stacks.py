import json

import numpy as np
import pytest
import tifffile

from blurfit import psf
from tests.support import VOXEL_SIZE, run_blurfit, simulate_volume

SPACING = dict(zip(("PhysicalSizeZ", "PhysicalSizeY", "PhysicalSizeX"), VOXEL_SIZE, strict=True))


def read_result(directory):
    summary = json.loads((directory / "result.json").read_text(encoding="utf-8"))
    return tifffile.imread(directory / "restored.tif"), summary


def test_an_ome_stack_is_restored_in_three_dimensions_per_time_point(tmp_path):
    volumes = [simulate_volume(seed=seed) for seed in (0, 1)]
    observed, truth = (np.stack(arrays, axis=1) for arrays in list(zip(*volumes, strict=True))[:2])
    metadata = SPACING | {"axes": "ZTYX", "Channel": {"EmissionWavelength": 520}}
    tifffile.imwrite(tmp_path / "a.tif", observed, ome=True, metadata=metadata)
    run_blurfit(tmp_path, "restore", "a.tif", "-o", "out")
    restored, summary = read_result(tmp_path / "out/a")
    assert summary["psf"]["family"] == "widefield" and summary["psf"]["wavelength"] == 0.52
    assert summary["psf"]["numerical_aperture"] == pytest.approx(1.35, rel=0.05)
    assert np.std(restored - truth) < 0.5 * np.std(observed - truth)
    run_blurfit(tmp_path, "restore", "a.tif", "-o", "again", "--like", "out/a")
    assert np.array_equal(read_result(tmp_path / "again/a")[0], restored)
    run_blurfit(tmp_path, "restore", "a.tif", "-o", "planes", "dimensions=2")
    assert np.ndim(read_result(tmp_path / "planes/a")[1]["recipe"]["kernel"]) == 2


def test_a_bead_stack_is_resampled_to_the_given_voxel_size(tmp_path):
    observed, truth, _ = simulate_volume()
    bead = psf.widefield(1.35, 0.52, 1.518, voxel_size=np.divide(VOXEL_SIZE, 2), depth=29)
    metadata = {key: step / 2 for key, step in SPACING.items()} | {"axes": "ZYX"}
    bead = np.random.default_rng(0).poisson(100 + 2e4 * bead / bead.max()).astype(np.uint16)
    tifffile.imwrite(tmp_path / "bead.tif", bead, ome=True, metadata=metadata)
    np.save(tmp_path / "a.npy", observed)
    settings = "psf.file=bead.tif", "voxel_size=[0.3,0.1,0.1]", "solver.lam=4e-4"
    assert "resampled by 0.5" in run_blurfit(tmp_path, "restore", "a.npy", "-o", "out", *settings)
    assert np.std(read_result(tmp_path / "out/a")[0] - truth) < 0.5 * np.std(observed - truth)


def test_time_is_never_taken_for_z(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", simulate_volume()[0], imagej=True, metadata={"axes": "TYX"}
    )
    output = run_blurfit(tmp_path, "restore", "a.tif", "-o", "out", "psf=widefield", status=1)
    assert "requires a z-stack" in output
