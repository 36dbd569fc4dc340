"""Studies and restorations on a real Slurm: see .ci/slurm-local.sh."""

import os
import re
import shlex
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
import tifffile

from blurfit import read_table
from tests.support import build_command, drop_time_columns, run_blurfit

pytestmark = pytest.mark.slurm

SLURM = ("--slurm", "--", "--slurm-status-command", "squeue", "--slurm-no-account")
RUN = ("run", "--config-dir", "my config", "study=mine")


def query_jobs(fields, *options):
    command = ["squeue", "--noheader", "--states=all", f"--format={fields}", *options]
    return subprocess.check_output(command, text=True).splitlines()


def test_slurm_gives_the_local_tables_after_a_cancelled_job(tmp_path):
    run = subprocess.Popen(
        build_command("run", "study=smoke", "name=cluster", *SLURM), cwd=tmp_path
    )
    while not (running := subprocess.check_output(["squeue", "-h", "-t", "R", "-o", "%i"]).split()):
        assert run.poll() is None
        time.sleep(0.2)
    subprocess.run(["scancel", running[0]], check=True)
    assert run.wait(600) == 0
    assert b"CANCELLED" in subprocess.check_output(["squeue", "-h", "-t", "all", "-o", "%T"])
    run_blurfit(tmp_path, "run", "study=smoke")
    for name in ("trials", "estimates", "lemmas"):
        local, cluster = (
            drop_time_columns(read_table(tmp_path / f"results/{s}/tables/{name}.parquet"))
            for s in ("smoke", "cluster")
        )
        pd.testing.assert_frame_equal(local, cluster, check_exact=True)


def test_a_driver_in_a_batch_job_requests_a_plug_ins_resources(project, tmp_path_factory):
    solver = project.config / "solver/logged.yaml"
    solver.write_text(solver.read_text() + "\nresources: {threads: 2, mem_mb: 3000, gpus: 1}")
    scratch = tmp_path_factory.mktemp("scratch")
    driver = shlex.join(build_command(*RUN, f"results_dir={scratch}", *SLURM))
    submit = ["sbatch", "--wait", "--parsable", "--mem=2G", "--output=driver.log", "--wrap", driver]
    process = subprocess.run(submit, cwd=project.directory, capture_output=True, timeout=600)
    assert process.returncode == 0, (project.directory / "driver.log").read_text()
    assert len(read_table(scratch / "mine/tables/trials.parquet")) == 6
    (job,) = (job for job in query_jobs("%i") if int(job) > int(process.stdout))
    details = subprocess.check_output(["scontrol", "show", "job", job], text=True)
    for request in ("NumCPUs=2 ", "MinMemoryNode=3000M ", r"TresPerJob=gres.gpu.1\b"):
        assert re.search(request, details), details


def test_a_killed_drivers_jobs_are_cancelled_by_the_next_run(project):
    (project.directory / "hang").touch()
    run = subprocess.Popen(
        build_command(*RUN, *SLURM), cwd=project.directory, start_new_session=True
    )
    while not (project.directory / "hanging").exists():
        assert run.poll() is None
        time.sleep(0.2)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    (orphan,) = query_jobs("%i", "--states=running")
    (project.directory / "hang").unlink()
    assert "Cancelling 1 Slurm jobs" in run_blurfit(project.directory, *RUN, *SLURM)
    assert query_jobs("%T", f"--jobs={orphan}") == ["CANCELLED"]
    assert len(project.read_table("trials")) == 6


def test_restore_resumes_after_its_driver_is_killed(project):
    output = project.directory / "out {x} $(touch expanded) %j"
    (project.directory / "images/notes.png").write_text("not an image")
    (project.config / "solver/logged.yaml").write_text("_target_: plug_in.logged\nlam: 0.004")
    settings = ("--config-dir", "my config", "solver=logged", "psf=gaussian", "psf.sigma=1")
    restore = ("restore", "-o", output, *settings)
    run_blurfit(project.directory, *restore, "images/c.png", *SLURM)
    (project.directory / "hang").touch()
    command = build_command(*restore, "images", *SLURM)
    run = subprocess.Popen(command, cwd=project.directory, start_new_session=True)
    while not (project.directory / "hanging").exists():
        assert run.poll() is None
        time.sleep(0.2)
    printed = run_blurfit(project.directory, *restore, "images", *SLURM, status=2)
    assert "another run is using" in printed
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    (orphan,) = query_jobs("%i", "--states=running")
    (project.directory / "hang").unlink()
    printed = run_blurfit(project.directory, *restore, "images", *SLURM, status=1)
    assert query_jobs("%T", f"--jobs={orphan}") == ["CANCELLED"]
    assert "2 of 3 files" in printed
    assert re.findall("^blurfit: (.*?):", printed, re.MULTILINE) == ["images/notes.png"]
    assert {path.name for path in output.glob("[!.]*")} == {"=a&$b_", "c"}
    assert not (project.directory / "expanded").exists()
    run_blurfit(project.directory, "restore", "-o", "local", *settings, "images/c.png")
    local, cluster = (d / "c/restored.tif" for d in (project.directory / "local", output))
    np.testing.assert_array_equal(tifffile.imread(local), tifffile.imread(cluster))


def test_restore_requests_follow_the_size_of_each_batch(tmp_path):
    tifffile.imwrite(tmp_path / "stack.tif", np.zeros((16, 1024, 1024), "u1"), compression="zlib")
    for name in "abc":
        np.save(tmp_path / f"{name}.npy", np.zeros((64, 64)))
    earlier = set(query_jobs("%i %m %l"))
    run_blurfit(tmp_path, "restore", ".", "-o", "out", "batch_seconds=60", *SLURM)
    requests = sorted(line.split()[1:] for line in set(query_jobs("%i %m %l")) - earlier)
    assert requests == [["2738M", "23:00"], ["900M", "6:00"]]
    assert len(list(tmp_path.glob("out/*/report.html"))) == 4
