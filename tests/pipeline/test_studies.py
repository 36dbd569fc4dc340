"""Whole studies, as a user runs them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import tifffile

from blurfit import psf, read_table
from tests.support import (
    load_photograph,
    run_blurfit,
    simulate_observation,
)

ROOT = Path(__file__).parents[2]


def read_study_table(directory, study, name):
    return read_table(directory / "results" / study / "tables" / f"{name}.parquet")


def test_the_smoke_study_makes_every_figure_and_a_report(tmp_path):
    assert "solves" in run_blurfit(tmp_path, "run", "study=smoke", "--dry-run")
    assert not (tmp_path / "results/smoke/tables").exists()
    assert str(tmp_path / "results/smoke") in run_blurfit(
        tmp_path, "run", "study=smoke", "--report"
    )
    figures = {path.name for path in (tmp_path / "results/smoke/figures").iterdir()}
    names = [f"tierney_figure{n}" for n in range(1, 7)] + [f"xue_figure{n}" for n in range(2, 6)]
    assert figures >= {f"{name}.{kind}" for name in names for kind in ("pdf", "png")}
    assert "Figure 1" in (tmp_path / "results/smoke/report.html").read_text()
    trials = read_study_table(tmp_path, "smoke", "trials")
    first = trials.query("experiment == 'lambda'").nsmallest(1, "score")
    assert set(trials.query("experiment == 'width'")["solver_lam"]) == set(first["solver_lam"])
    assert first[["holdout_fraction", "predictive_risk", "image_mse"]].gt(0).all(axis=None)
    assert len(read_study_table(tmp_path, "smoke", "comparison")) == 12


def test_the_documented_plug_in_runs(tmp_path):
    run_blurfit(tmp_path, "run", "--config-dir", ROOT / "docs/example", "study=lucy")
    low_noise, high_noise = read_study_table(tmp_path, "lucy", "estimates")["solver_steps"]
    assert low_noise > high_noise
    assert (tmp_path / "results/lucy/figures/lucy_sensitivity.png").exists()
    pages = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("studies", "tutorial"))
    for path in (ROOT / "docs/example").rglob("*.*"):
        assert path.suffix == ".pyc" or path.read_text() in pages


def test_snakemake_alone_runs_a_directory_of_observed_images(tmp_path):
    (tmp_path / "mine").mkdir()
    for sigma in (1.5, 2.5):
        y = simulate_observation(load_photograph("astronaut"), psf.gaussian(sigma))[0]
        tifffile.imwrite(tmp_path / "mine" / f"${sigma}$.tif", y.astype("f4"))
    settings = ["study=custom", "image=mine", "observed=true", "criterion=gcv"]
    snakemake = [sys.executable, "-m", "snakemake", "--cores", "all", "-s", ROOT / "Snakefile"]
    subprocess.run([*snakemake, "--config", *settings], cwd=tmp_path, check=True)
    estimates = read_study_table(tmp_path, "custom", "estimates")
    assert list(estimates["psf_sigma"]) == pytest.approx([1.5, 2.5], rel=0.12)
    assert "psnr" not in estimates


@pytest.mark.reproduction
def test_the_paper_is_reproduced(tmp_path):
    run_blurfit(tmp_path, "run")
    reference = read_study_table(tmp_path, "paper", "tierney_reference")
    assert len(reference) == 37
    assert reference["score_error"].abs().max() < 1e-3
    assert reference["image_mse_error"].abs().max() < 5e-3
    joint = (
        read_study_table(tmp_path, "paper", "estimates")
        .query("experiment == 'joint'")
        .set_index("search")
    )
    assert joint["score"]["continuous"] <= joint["score"]["grid"]
    assert joint["trials"]["continuous"] <= joint["trials"]["grid"] / 4


@pytest.mark.packaging
def test_an_install_from_git_runs_in_any_directory(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    scripts, environment = tmp_path / "env/bin", {**os.environ, "PYTHONPATH": ""}
    install = [
        scripts / "pip",
        "install",
        "-q",
        "-c",
        ROOT / "constraints.txt",
        f"git+{ROOT.as_uri()}",
    ]
    subprocess.run(install, env=environment, check=True)
    run = [scripts / "blurfit", "run", "study=smoke", "experiment=width", "--report"]
    subprocess.run(run, cwd=tmp_path, env=environment, check=True)
    assert len(read_study_table(tmp_path, "smoke", "trials")) == 8
