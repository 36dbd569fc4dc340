"""`blurfit restore --slurm` on Snakemake's local executor; see also pipeline/test_slurm.py."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
import tifffile
from astropy.io import fits
from PIL import Image

from blurfit.cli.cluster import receipts
from blurfit.cli.cluster.estimates import estimate_megabytes, estimate_seconds
from blurfit.cli.cluster.plan import Settings
from blurfit.cli.cluster.settings import resolve_settings
from blurfit.cli.restore import restore_files
from blurfit.io.images import read_shapes
from tests.support import load_photograph

LOCAL_DRIVER = """
from blurfit.cli import main
from blurfit.cli.cluster import driver
driver.build_slurm_flags = lambda _: ["--cores", "1", "--retries", "1"]
driver.cancel_orphaned_jobs = lambda _: None
main.main()
"""
PLUG_IN = """
import os, signal
from pathlib import Path

def copy(y, kept, blur, *, lam: float):
    if y.shape[0] > 150 and Path("crash").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    return y
"""
PLUG_IN_SETTINGS = ("--config-dir", "config", "solver=copy", "psf=gaussian", "psf.sigma=1")


def run_batches(directory, *arguments, status):
    command = [sys.executable, "-c", LOCAL_DRIVER, "restore", "in", "-o", "out", "--slurm"]
    process = subprocess.run([*command, *arguments], cwd=directory, capture_output=True, text=True)
    assert process.returncode == status, process.stderr
    return process.stderr


def list_results(output):
    return sorted(path.name for path in output.glob("[!.]*"))


def test_only_unfinished_and_changed_files_are_restored_again(tmp_path):
    (tmp_path / "config/solver").mkdir(parents=True)
    (tmp_path / "config/solver/copy.yaml").write_text("_target_: plug_in.copy\nlam: 0.1")
    (tmp_path / "config/plug_in.py").write_text(PLUG_IN)
    (inputs := tmp_path / "in").mkdir()
    odd = "{x} $(touch expanded) 'é' " + os.fsdecode(b"\xe9") * (sys.platform == "linux")
    for name, side in [("a", 64), ("large", 200), (odd, 64)]:
        np.save(inputs / f"{name}.npy", load_photograph(size=side))
    tifffile.imwrite(inputs / "a.tif", load_photograph(size=72))
    (inputs / "bad.tif").write_text("not an image")
    (tmp_path / "crash").touch()
    printed = run_batches(tmp_path, *PLUG_IN_SETTINGS, status=1)
    assert "5 of 5 files" in printed and "in 1 jobs" in printed
    assert re.search(r"in/bad.tif: not a PNG.*\n.*in/large.npy: its process crashed.*\n\Z", printed)
    assert list_results(tmp_path / "out") == ["a", "a-2", odd]
    assert (tmp_path / "out/a-2/restored_native.tif").exists()

    (tmp_path / "crash").unlink()
    (inputs / "bad.tif").unlink()
    np.save(inputs / "a.npy", load_photograph(size=64).T)
    before = (tmp_path / "out/a/restored.tif").read_bytes()
    assert "2 of 4 files" in run_batches(tmp_path, *PLUG_IN_SETTINGS, status=0)
    assert "0 of 4 files" in run_batches(tmp_path, *PLUG_IN_SETTINGS, status=0)
    assert "4 of 4 files" in run_batches(tmp_path, "--", "--dry-run", status=0)
    assert list_results(tmp_path / "out") == ["a", "a-2", "a-3", "large", odd]
    assert (tmp_path / "out/a/restored.tif").read_bytes() == before
    assert not (tmp_path / "expanded").exists()


def test_a_result_is_current_while_its_input_and_files_are_unchanged(tmp_path):
    (path := tmp_path / "a.tif").write_text("first")
    (directory := tmp_path / "out/a-2").mkdir(parents=True)
    (directory / "restored.tif").write_text("result")
    receipts.write_receipt(directory, receipts.describe_input(path), "settings", diverged=False)

    def has_result(path, settings_hash="settings"):
        return bool(receipts.ResultIndex(tmp_path / "out", settings_hash).find_result(path))

    (tmp_path / "moved").mkdir()
    moved, renamed = (tmp_path / name for name in ("moved/a.tif", "a.tiff"))
    for copy in moved, renamed:
        shutil.copy(path, copy)
    assert has_result(path) and has_result(moved)
    assert not has_result(path, "other settings") and not has_result(renamed)
    status = path.stat()
    path.write_text("other")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not has_result(path)
    (directory / "restored.tif").write_text("res")
    assert not has_result(moved)


def test_settings_are_compared_by_value_and_by_file_content(tmp_path):
    def hash_settings(*overrides):
        return resolve_settings(Settings(list(overrides), None, None)).hash

    for name in "ab":
        np.save(tmp_path / f"{name}.npy", np.ones((3, 3)))
    original = hash_settings(f"psf.file={tmp_path}/a.npy", "solver.lam=0.1")
    assert hash_settings("solver.lam=0.1", f"psf.file={tmp_path}/b.npy") == original
    assert hash_settings(f"psf.file={tmp_path}/a.npy", "solver.lam=0.2") != original
    np.save(tmp_path / "a.npy", np.eye(3))
    assert hash_settings(f"psf.file={tmp_path}/a.npy", "solver.lam=0.1") != original


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.tif", tifffile.imwrite),
        ("a.npy", np.save),
        ("a.fits", fits.writeto),
        ("a.mat", lambda path, array: scipy.io.savemat(path, {"a": array})),
        ("a.png", lambda path, array: Image.fromarray(array).save(path)),
        ("a.jpg", lambda path, array: Image.fromarray(array).save(path)),
    ],
)
def test_shapes_come_from_the_header(name, write, tmp_path):
    write(tmp_path / name, np.zeros((20, 30), "u1"))
    assert read_shapes(tmp_path / name) == [((20, 30), "YX")]
    assert read_shapes(tmp_path / "absent.tif") == []


def test_a_stack_of_separate_pages_is_estimated_as_a_volume():
    volume, pages = [((64, 2048, 2048), "ZYX")], [((2048, 2048), "YX")] * 64
    series = [((64, 2048, 2048), "TYX")]
    assert 4200 < estimate_megabytes(pages) == estimate_megabytes(volume) < 8000
    pages_seconds, volume_seconds, series_seconds = (
        estimate_seconds(shapes, has_search=True, has_criterion=False)
        for shapes in (pages, volume, series)
    )
    assert pages_seconds == volume_seconds > 3 * series_seconds


def test_a_directory_stands_for_its_image_files_in_a_local_run(tmp_path, capsys):
    (tmp_path / "empty.tif").mkdir()
    for name in "a.npy", "B.NPY", ".hidden.npy", "notes.txt":
        with (tmp_path / name).open("wb") as file:
            np.save(file, np.zeros((8, 8)))
    paths = [tmp_path / "empty.tif", tmp_path, tmp_path / "a.npy"]
    assert restore_files(paths, tmp_path / "out", {}, None) == 1
    assert list_results(tmp_path / "out") == ["B", "a"]
    error, note = capsys.readouterr().err.splitlines()
    assert "holds no image file" in error and "skipping 2" in note
