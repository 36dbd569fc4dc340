"""Nothing lost and nothing stale, through the real command line."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest

import blurfit
from blurfit import read_table
from tests.pipeline.project import Project
from tests.support import (
    build_command,
)

RUN = ("run", "--config-dir", "my config", "study=mine")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, uses_snakemake=True)


def test_only_what_changed_is_recomputed(project):
    assert project.count_solves() == 6
    assert (
        read_table(project.directory / "results/mine/tables/trials.parquet").attrs["format_version"]
        == 3
    )
    shutil.rmtree(project.directory / ".snakemake")
    assert project.count_solves() == 0
    assert "Nothing to be done" in project.output
    first = project.read_tables()[0]
    assert project.count_solves("solver.lam=[0.001,0.002,0.004,0.008]") == 2
    assert len(project.read_tables()[0]) == 8
    assert project.count_solves("noise.sd=0.02") == 6
    assert project.count_solves() == 0
    pd.testing.assert_frame_equal(project.read_tables()[0], first)


def test_edits_to_our_own_code(project, monkeypatch):
    root, copy = Path(blurfit.__file__).parents[2], project.directory / "checkout"
    for name in ("src", "config", "workflow"):
        shutil.copytree(root / name, copy / name)
    shutil.copy(root / "Snakefile", copy)
    monkeypatch.setenv("PYTHONPATH", str(copy / "src"))
    project.count_solves()
    for edited, expected in (
        (["plots/style.py", "criteria/smoother.py"], 0),
        (["operators/inpainting.py"], 6),
    ):
        for name in edited:
            with (copy / "src/blurfit" / name).open("a") as source:
                source.write("EDITED = True\n")
        assert project.count_solves() == expected


def test_tables_ignore_cores_and_batch_size(project):
    project.count_solves("--", "--cores", "1")
    assert project.count_solves("name=split", "batch_seconds=0.007") == 6
    assert len(list((project.directory / "results/split/work/solved").iterdir())) > 4
    project.assert_same_as("split")


def test_a_killed_run_resumes_and_a_second_run_is_refused(project):
    (project.directory / "hang").touch()
    environment = os.environ | {"SOLVE_SECONDS": "2.1"}  # longer than the interval between flushes
    run = subprocess.Popen(
        build_command(*RUN), cwd=project.directory, env=environment, start_new_session=True
    )
    try:
        while not (project.directory / "hanging").exists():
            assert run.poll() is None
            time.sleep(0.1)
        assert project.count_solves(status=2) == 0
        assert "another run" in project.output
    finally:
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    (project.directory / "hang").unlink()
    assert project.count_solves() == 4
    project.count_solves("name=uninterrupted")
    project.assert_same_as("uninterrupted")


def test_a_failed_trial_is_a_row_and_is_tried_again(project):
    (project.directory / "nan").touch()
    assert project.count_solves() == 6
    for detail in ("2 searches", "image==a&$b_.png", "NaN"):
        assert detail in project.output
    trials, estimates = project.read_tables()
    assert list(trials.dropna(subset="error")["solver_lam"]) == [0.004, 0.004]
    assert list(estimates["failed_trials"]) == [1, 1]
    assert estimates["score"].notna().all()
    (project.directory / "nan").unlink()
    assert project.count_solves() == 2
    assert project.read_tables()[0]["error"].isna().all()


def test_a_study_with_no_result_ends_with_one_line(project):
    (project.directory / "nan").touch()
    project.count_solves("solver.lam=0.004", status=1)
    assert project.output.endswith("blurfit: no search has a result\n")


def test_a_segmentation_fault_names_its_case(project):
    (project.directory / "crash").touch()
    project.count_solves(status=1)
    assert "crashed or was killed in experiment mine, image==a&$b_.png" in project.output


def test_an_interrupt_prints_one_line(project):
    (project.directory / "hang").touch()
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    run = subprocess.Popen(
        build_command(*RUN), cwd=project.directory, start_new_session=True, **options
    )
    while not (project.directory / "hanging").exists():
        assert run.poll() is None
        time.sleep(0.1)
    os.killpg(run.pid, signal.SIGINT)
    output = run.communicate(timeout=60)[0]
    assert run.returncode == 130
    assert output.partition("done\n")[2].count("blurfit") == 1
    assert output.endswith("done\nblurfit: interrupted\n")
    (project.directory / "hang").unlink()
    assert project.count_solves() == 4


def test_a_dry_run_writes_nothing_and_counts_what_remains(project):
    assert project.count_solves("--dry-run") == 0
    assert "about 6 solves" in project.output
    assert {path.name for path in project.directory.iterdir()} == {
        "my config",
        "images",
        "solves.log",
    }
    (project.directory / "random.py").write_text("raise SystemExit('imported')")
    project.count_solves("--report")
    project.count_solves("--dry-run", "solver.lam=[0.001,0.002,0.004,0.008]")
    assert "about 2 solves" in project.output
    assert (project.results / "report.html").exists()
    project.count_solves("solver.lam=0.001")
    assert not (project.results / "report.html").exists()


def test_a_full_disk_leaves_nothing_half_written(project):
    """A limit on file size fails a write part of the way through, as a full disk does."""
    project.count_solves()
    project.write_image("c.png", "coffee")
    full = subprocess.run(
        build_command(*RUN),
        cwd=project.directory,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)),
    )
    assert full.returncode == 1
    assert "too large" in full.stderr
    assert not list(project.directory.rglob(".partial-*"))
    assert not list(project.directory.rglob("*.npz"))
    assert project.count_solves() == 3
