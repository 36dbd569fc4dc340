"""The output files, warnings and exit status of `blurfit restore`."""

import base64
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image

from blurfit import Blur, Recipe, psf, read_table
from blurfit.cli.restore import restore_files
from blurfit.config.keys import SettingError
from blurfit.config.restore_options import compose_restore_options
from tests.support import build_command, compute_psnr, load_photograph, simulate_observation

Y, CLEAN = (1000 * a + 100 for a in simulate_observation(load_photograph("astronaut", 208)))
FIXED = ("psf=gaussian", "psf.sigma=2")


@pytest.fixture
def run(tmp_path):
    """Return a function that restores a file, and returns its result and directory."""

    def restore_file(name, *settings, like=None, status=0):
        output = tmp_path / ("again" if like else "out")
        options = compose_restore_options(list(settings), None) if settings else {}
        assert restore_files([tmp_path / name], output, options, like) == status
        (directory,) = output.iterdir()
        return json.loads((directory / "result.json").read_text()), directory

    return restore_file


def test_ome_channels_have_names_kernels_and_physical_widths(run, tmp_path, capsys):
    metadata = {"axes": "CYX", "PhysicalSizeX": 0.1, "PhysicalSizeY": 0.1}
    metadata["Channel"] = {"Name": ["DAPI", "<GFP>"]}
    tifffile.imwrite(tmp_path / "a.ome.tif", np.uint16([Y, 0 * Y + 7]), metadata=metadata)
    result, directory = run("a.ome.tif", "psf=gaussian")
    assert [channel["status"] for channel in result["channels"]] == ["restored", "constant"]
    assert result["physical"]["unit"] == "µm"
    assert result["physical"]["psf"]["sigma"] == pytest.approx(0.1 * result["psf"]["sigma"])
    assert "blur of DAPI" in capsys.readouterr().out
    assert "&lt;GFP&gt;" in (directory / "report.html").read_text()
    native, floats = (tifffile.imread(directory / f"restored{n}.tif") for n in ("_native", ""))
    assert native.dtype == np.uint16
    np.testing.assert_array_equal(native, floats.round().clip(0))
    kernels = tifffile.imread(directory / "psf.tif")
    np.testing.assert_allclose(kernels[0], result["recipe"]["kernel"], rtol=1e-6)
    assert kernels[1].max() == 1


def test_each_science_image_is_restored_without_its_flagged_pixels(run, tmp_path):
    damaged, flags = Y.copy(), np.zeros(Y.shape, "i2")
    damaged[90:93, 90:93], flags[90:93, 90:93] = 30_000, 4
    extensions = [(damaged, "SCI", 1), (flags, "DQ", 1), (Y[:100], "SCI", 2)]
    hdus = [fits.ImageHDU(data, name=name, ver=ver) for data, name, ver in extensions]
    fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(tmp_path / "a.fits")
    result, directory = run("a.fits", *FIXED)
    assert [image["name"] for image in result["images"]] == ["SCI,1", "SCI,2"]
    assert set(read_table(directory / "trials.parquet")["image"]) == {0, 1}
    first, second = (fits.getdata(directory / "restored.fits", "SCI", ver) for ver in (1, 2))
    good = flags == 0
    assert compute_psnr(first[good], CLEAN[good]) > compute_psnr(Y, CLEAN) + 2
    assert compute_psnr(second, CLEAN[:100]) > compute_psnr(Y[:100], CLEAN[:100]) + 2
    assert (first[~good] == 30_000).all()
    _, again = run("a.fits", like=directory)
    np.testing.assert_array_equal(fits.getdata(again / "restored.fits", "SCI", 2), second)


@pytest.mark.parametrize("settings", [(), ("criterion=gcv",)])
def test_oversampled_psf_file_is_resampled(settings, run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    header = fits.Header({"CDELT1": -0.1 / 3600, "CDELT2": 0.1 / 3600})
    fits.writeto(tmp_path / "a.fits", Y, header)
    fits.writeto(tmp_path / "psf.fits", psf.gaussian(8.0), fits.Header({"PIXELSCL": 0.025}))
    result, directory = run("a.fits", "psf.file=~/psf.fits", *settings)
    assert psf.spread(tifffile.imread(directory / "psf.tif")) == pytest.approx(2, rel=0.02)
    assert any("resampled by 0.25" in warning for warning in result["warnings"])
    assert result["physical"]["fwhm"] == pytest.approx(0.471, rel=0.02)


def test_native_png_has_the_full_depth_and_alpha(run, tmp_path):
    stored = np.dstack([50 * Y, 40 * Y, 30 * Y, 60 * Y.T]).astype("u2")
    imagecodecs.imwrite(tmp_path / "a.png", stored)
    _, directory = run("a.png", *FIXED)
    native = imagecodecs.imread(directory / "restored_native.png")
    np.testing.assert_array_equal(native[..., 3], stored[..., 3])
    assert compute_psnr(native[..., 0] / 50, CLEAN) > compute_psnr(Y, CLEAN) + 2


def test_report_has_no_location(run, tmp_path):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (48.0, 51.0, 29.0), 18: "Secret datum"}
    Image.fromarray((Y / 5).astype("u1")).save(tmp_path / "a.jpg", exif=exif)
    _, directory = run("a.jpg", *FIXED)
    assert b"Secret datum" in (directory / "restored_native.jpg").read_bytes()
    page = (directory / "report.html").read_text()
    embedded = [base64.b64decode(text) for text in re.findall(r'base64,([^"]+)', page)]
    assert len(embedded) == 6
    assert not any(b"Secret datum" in content for content in [page.encode(), *embedded])


def test_large_offset_keeps_every_level(run, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", (Y / 5 + 2**31).astype("u4"))
    _, directory = run("a.tif", "psf=gaussian")
    for name in ("restored.tif", "restored_native.tif"):
        restored = 5 * (tifffile.imread(directory / name) - 2.0**31)
        assert compute_psnr(restored, CLEAN) > compute_psnr(Y, CLEAN) + 2
    assert np.ptp(Image.open(directory / "restored.png")) > 200


def test_clipping_of_scientific_data_is_named(run, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", (Y / Y.max() * 32767).astype("i2"))
    assert "clips" in run("a.tif", *FIXED)[0]["warnings"][-1]


def test_divergence_is_an_error_and_its_result_cannot_be_reused(run, tmp_path, capsys):
    tifffile.imwrite(tmp_path / "a.tif", Y)
    result, directory = run("a.tif", "psf=gaussian", "psf.sigma=8", status=1)
    assert result["status"] == "diverged"
    assert "diverged" in capsys.readouterr().err
    with pytest.raises(SettingError, match="diverged"):
        run("a.tif", like=directory)
    (directory / "result.json").write_text(json.dumps(result | {"status": "restored"}))
    assert run("a.tif", like=directory, status=1)[0]["status"] == "diverged"


@pytest.mark.parametrize("change", [{"recipe": None}, {"channels": 3}, {"intervals": None}])
def test_damaged_result_is_refused_before_any_image(change, run, tmp_path):
    stored = {"format_version": 2, "psf": {"family": None}, "intervals": {}, "fwhm": None}
    stored["recipe"] = Recipe(Blur([[1]])).as_dict()
    (tmp_path / "result.json").write_text(json.dumps(stored | change))
    with pytest.raises(SettingError, match="not a usable result"):
        run("absent.tif", like=tmp_path)


@pytest.mark.parametrize("shape", [(1, 10_000), (10_000, 1), (1, 1), (3, 70_000)])
def test_degenerate_shape_is_returned_unchanged(shape, run, tmp_path, rng):
    tifffile.imwrite(tmp_path / "a.tif", stored := rng.random(shape, "f4"))
    result, directory = run("a.tif")
    assert result["status"] == "too_small"
    np.testing.assert_array_equal(tifffile.imread(directory / "restored_native.tif"), stored)


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such names")
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_any_file_name_works_in_any_output_encoding(encoding, tmp_path):
    names = [os.fsdecode(b"caf\xe9"), "細胞"]
    for name in names:
        np.save(tmp_path / f"{name}.npy", Y[:8, :8])
    command = build_command("restore", *(f"{name}.npy" for name in names), "-o", names[0])
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    result = json.loads((tmp_path / names[0] / names[0] / "result.json").read_bytes())
    assert result["input"] == "caf\ufffd.npy"


def test_termination_while_writing_leaves_no_partial_directory(run, tmp_path, monkeypatch):
    np.save(tmp_path / "a.npy", Y[:8, :8])
    (stale := tmp_path / "out" / f".partial-{32 * 'a'}").mkdir(parents=True)
    os.utime(stale, (0, 0))
    terminate = lambda *_: signal.raise_signal(signal.SIGTERM)  # noqa: E731
    monkeypatch.setattr("blurfit.cli.export.write_report", terminate)
    with pytest.raises(SystemExit, match="143"):
        run("a.npy")
    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("has_tag", [False, True])
def test_lowest_float64_is_a_fill_value(has_tag, run, tmp_path):
    stored, lowest = Y.copy(), float(np.finfo(float).min)
    stored[90:110, 90:110] = lowest
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[(42113, "s", 0, str(lowest))] * has_tag)
    result, directory = run("a.tif", *FIXED)
    assert result["masked"]["missing"] == 400 / Y.size
    native = tifffile.imread(directory / "restored_native.tif")
    np.testing.assert_array_equal(native == lowest, stored == lowest)


@pytest.mark.parametrize("version", [1, 2])
def test_result_of_an_earlier_format_is_reused(version, run, tmp_path):
    like = Path(__file__).parents[1] / f"released/format{version}"
    tifffile.imwrite(tmp_path / "a.tif", Y)
    result, directory = run("a.tif", like=like)
    assert (result["format_version"], result["status"]) == (3, "restored")
    expected = Recipe.load(like / "result.json").apply(Y)
    np.testing.assert_array_equal(tifffile.imread(directory / "restored.tif"), expected)
