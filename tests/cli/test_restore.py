"""`blurfit restore` on files."""

import json
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from astropy.io import fits

from blurfit import Range, Recipe, criteria, psf, read_table, search, select
from blurfit.io import images
from tests.support import compute_psnr, load_photograph, run_blurfit, simulate_observation


@pytest.fixture
def blurred(tmp_path):
    y, clean = simulate_observation(load_photograph("astronaut", 208))
    tifffile.imwrite(tmp_path / "a.tif", (1000 * y).astype("f4"))
    return 1000 * y, 1000 * clean


def read_result(directory):
    return json.loads((directory / "result.json").read_text())


def test_a_batch_continues_after_errors_and_overwrites_nothing(blurred, tmp_path):
    odd = "x=1, 'é' $HOME <b>.TIF"
    (tmp_path / odd).write_bytes((tmp_path / "a.tif").read_bytes())
    (tmp_path / "notes.png").write_text("not a image")
    (tmp_path / "out/a").mkdir(parents=True)
    (tmp_path / "out/a/restored.tif").write_text("precious")
    fits.writeto(tmp_path / "a.fits", blurred[0], fits.Header({"CRVAL1": 12.5}))
    names = ["notes.png", "a.tif", "gone.png", odd, "a.fits"]
    printed = run_blurfit(tmp_path, "restore", *names, "-o", "out", "psf=gaussian", status=1)
    errors = [line for line in printed.splitlines() if line.startswith("blurfit:")]
    assert [line.split(": ")[1] for line in errors] == ["notes.png", "gone.png"]
    assert (tmp_path / "out/a/restored.tif").read_text() == "precious"
    assert fits.getheader(tmp_path / "out/a-3/restored.fits")["CRVAL1"] == 12.5
    directory = tmp_path / "out" / odd[:-4]
    restored, result = tifffile.imread(directory / "restored.tif"), read_result(directory)
    assert restored.dtype == np.float32
    assert compute_psnr(restored, blurred[1]) > compute_psnr(*blurred) + 2
    assert result["psf"] == {"family": "gaussian", "sigma": pytest.approx(2, rel=0.08)}
    assert (
        result["intervals"]["sigma"][0] < result["psf"]["sigma"] < result["intervals"]["sigma"][1]
    )
    assert set(read_table(directory / "trials.parquet")["stage"]) == {"blur", "choice", "weight"}
    page = (directory / "report.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert page.count("<img") == page.count('src="data:') == 6

    np.testing.assert_array_equal(
        Recipe.load(directory / "result.json").apply(blurred[0].astype("f4")), restored
    )
    run_blurfit(tmp_path, "restore", "a.tif", "-o", "again", "--like", directory)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "again/a/restored.tif"), restored)


def test_each_channel_gets_its_own_blur(tmp_path):
    planes = [
        simulate_observation(load_photograph("astronaut", 230), psf.gaussian(s, size=25))[0]
        for s in (1.5, 3)
    ]
    tifffile.imwrite(tmp_path / "c.ome.tif", np.float32(planes), metadata={"axes": "CYX"})
    run_blurfit(tmp_path, "restore", "c.ome.tif", "-o", "out", "psf=gaussian")
    widths = [
        channel["psf"]["sigma"] for channel in read_result(tmp_path / "out/c.ome")["channels"]
    ]
    assert widths == pytest.approx([1.5, 3], rel=0.12)
    assert images.read_image(tmp_path / "out/c.ome/restored.tif").axes == "CYX"


def test_a_measured_psf_is_read_from_a_file(blurred, tmp_path):
    tifffile.imwrite(tmp_path / "my bead.tif", (5e4 * psf.gaussian(2.0)[1:]).astype("f4"))
    run_blurfit(tmp_path, "restore", "a.tif", "-o", "out", "psf.file=my bead.tif")
    assert read_result(tmp_path / "out/a")["psf"]["family"] == "measured"
    assert (
        compute_psnr(tifffile.imread(tmp_path / "out/a/restored.tif"), blurred[1])
        > compute_psnr(*blurred) + 2
    )


def test_a_published_method_is_unchanged(blurred, tmp_path):
    run_blurfit(tmp_path, "restore", "a.tif", "-o", "out", "criterion=gcv")
    space = {"psf_sigma": Range(0.5, 8, 9, True), "solver_lam": Range(1e-6, 10, 5, True)}
    expected = select(blurred[0], space, criterion=criteria.gcv, search=search.scan_and_refine)
    assert read_result(tmp_path / "out/a")["psf"]["sigma"] == pytest.approx(
        expected.best["psf_sigma"], rel=2e-3
    )


def test_the_default_command_imports_no_slow_library_that_it_does_not_need(blurred, tmp_path):
    run_blurfit(tmp_path, "restore", "a.tif", "-o", "out")  # which compiles the kernels, if need be
    command = [sys.executable, "-X", "importtime", "-m", "blurfit", "restore", "a.tif", "-o", "out"]
    log = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numba" in imported
    slow = {"matplotlib", "pandas", "hydra", "astropy", "numba.np.linalg", "numpy.f2py.f2py2e"}
    assert not imported & slow
