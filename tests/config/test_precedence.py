"""Which setting wins, and that none is ignored or misread."""

import os
from pathlib import Path

import numpy as np
import pytest
import tifffile

from blurfit.config.keys import SettingError
from blurfit.config.restore_options import compose_restore_options
from blurfit.config.studies import compose_study
from blurfit.pipeline.plan import plan_study
from tests.support import run_blurfit


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "own/study").mkdir(parents=True)
    return tmp_path


def list_cases(text, *overrides):
    Path("own/study/mine.yaml").write_text(text or "set: {}")
    study = compose_study("config_dir=own", "study=mine", *overrides)
    plan_study(study)
    return [pair for experiment in study.experiments.values() for pair in experiment.cases]


def test_the_command_line_wins_over_a_named_group():
    text = "sweep: {camera: {good: {noise.sd: 0.005}, poor: {noise.sd: 0.03, noise: jpeg}}}"
    assert [case.noise.values["sd"] for _, case in list_cases(text, "noise.sd=0.1")] == [0.1, 0.1]
    swept = list_cases(text, "noise.sd=0.1,0.2")
    assert [case.noise.values["sd"] for _, case in swept] == [0.1, 0.2, 0.1, 0.2]


def test_a_later_layer_wins_over_a_sweep_and_takes_its_label():
    text = "sweep: {noise.sd: [0.1, 0.2]}\nexperiments: {a: {sweep: {g: {x: {noise.sd: 0.3}}}}}"
    ((labels, case),) = list_cases(text)
    assert (labels, case.noise.values) == ({"g": "x", "image": "astronaut"}, {"sd": 0.3})


def test_a_users_defaults_are_the_lowest_layer(working_directory):
    (working_directory / "own/config.yaml").write_text("set: {noise: {sd: 0.04}, size: 32}")
    ((_, case),) = list_cases("set: {size: 48}")
    assert (case.noise.values["sd"], case.size) == (0.04, 48)


@pytest.mark.parametrize("name", ["1.10", "0", "2027_01_07", "1e3", "true"])
def test_a_name_is_text(name):
    assert compose_study("study=custom", f"name={name}").directory.as_posix() == f"results/{name}"


def test_an_integer_keyword_has_an_integer_range():
    ((_, case),) = list_cases("", "solver.max_iterations={low:4,high:40}")
    assert case.solver.values["max_iterations"]["integer"]


def test_every_family_can_be_the_true_blur_and_a_home_path_is_expanded(working_directory):
    tifffile.imwrite("a.tif", np.ones((3, 3)))
    assert len(list_cases("", "blur=box,airy,moffat,elliptical,disc,motion")) == 6
    ((_, case),) = list_cases("", "psf=measured", "psf.file=~/a.tif")
    assert case.psf.values["file"] == str(working_directory / "a.tif")


def test_a_sample_and_a_directory_of_one_name_are_ambiguous(working_directory):
    (working_directory / "camera").mkdir()
    tifffile.imwrite("camera/a.tif", np.ones((32, 32)))
    with pytest.raises(SettingError, match="both a bundled sample and your"):
        list_cases("", "image=camera")
    assert list_cases("", "image=./camera")[0][0]["image"] == "a.tif"
    Path(os.fsdecode(b"camera/caf\xe9.tif")).touch()
    with pytest.raises(SettingError, match=r"caf.*not valid UTF-8"):
        list_cases("", "image=./camera")


@pytest.mark.parametrize(
    ("text", "overrides", "message"),
    [
        ("", "experiment=nope", "experiment 'nope' is not known"),
        ("", "observed=true noise.sd=0.1", "noise.sd has no effect"),
        ("", "observed=true blur.sigma=1.0,2.0", "blur.sigma has no effect"),
        ("", "psf=truth psf.sigma=3", "psf.sigma"),
        ("", "criterion=auto search=grid", "search has no effect"),
        ("", "refit=false restorer=wiener restorer.lam=1.0", "restorer has no effect"),
        ("", "alignment=koehler", "alignment has no effect"),
        ("", "seed.x=1", "seed.x"),
        ("", "criterion=gcv solver=tv", "works only with blurfit.solvers.wiener"),
        ("", "criterion=oracle observed=true", "needs a ground truth"),
        ("", "psf.sigma=5000", "psf.sigma=5000"),
        ("", "psf.sigma.high=5000", "psf.sigma=5000"),
        ("", "search=continuous search.tol=0.2", "search.tol: 0.2"),
        ("", "replicate=range(1,3,0)", r"range\(1,3,0\)"),
        ("", "criterion=gcv,sure baseline=gvc", "did you mean gcv"),
        ("", "figure_width=wide", "figure_width"),
        ("sweep: [noise.sd]", "", "sweep must be lines"),
        ("sweep: {a: {x: {size: 9}}, size: [32]}", "", "both a and size set size"),
        ("figures: {../../x: blurfit.plots.general.plot_sensitivity}", "", "names a file"),
        ("tables: {trials: blurfit.pipeline.tables.summarise_sweep}", "", "tables/trials twice"),
        ("experiments: {1.10: {}}", "", "in quotes"),
        ("design: {factors: {noise.ds: [0.1, 0.2]}}", "", "did you mean noise.sd"),
        ("design: {factors: {noise.sd: [0.1, 0.2]}}", "noise.sd=0.3", "factor of the design"),
        ("design: {factors: {noise.sd: [0.1, 0.2]}, metrics: [pnsr]}", "", "did you mean psnr"),
        ("design: {factors: {noise.sd: [0.1, 0.2]}, samples: 10000000}", "", "limit"),
    ],
)
def test_a_setting_that_cannot_take_effect_is_refused(text, overrides, message):
    with pytest.raises(SettingError, match=message):
        list_cases(text, *overrides.split())


def test_a_kernel_that_does_not_sum_to_one_is_refused(working_directory):
    (working_directory / "own/psf").mkdir()
    (working_directory / "own/flat_psf.py").write_text("def build(side):\n    return [[1] * side]")
    (working_directory / "own/psf/flat.yaml").write_text("_target_: flat_psf.build\nside: [3, 5]")
    with pytest.raises(SettingError, match="must sum to 1; got 3"):
        list_cases("", "psf=flat")


def test_a_plug_ins_resources_reach_only_its_own_jobs(working_directory):
    (working_directory / "own/solver").mkdir()
    resources = "defaults: [tv, _self_]\nresources: {threads: 4, mem_mb: 8000, gpus: 1}"
    (working_directory / "own/solver/big.yaml").write_text(resources)
    planned = plan_study(
        compose_study("config_dir=own", "study=custom", "size=32", "solver=tv,big")
    )
    requests = {
        tasks[0].case.solver.option: planned.plan.jobs[job].resources
        for job, tasks in planned.tasks_by_job.items()
    }
    assert (requests["big"].threads, requests["big"].mem_mb, requests["big"].gpus) == (4, 8000, 1)
    assert (requests["tv"].threads, requests["tv"].gpus) == (1, 0)


def test_restore_refuses_settings_that_it_cannot_apply(working_directory):
    with pytest.raises(SettingError, match="limit"):
        compose_restore_options(["criterion=gcv", "psf.sigma.points=1000000000"], None)
    with pytest.raises(SettingError, match="only a study"):
        compose_restore_options(["psf=truth"], None)
    tifffile.imwrite("a.tif", np.ones((64, 64)))
    output = run_blurfit(
        working_directory, "restore", "a.tif", "-o", "out", "solver.l1=0.5", status=2
    )
    assert "'solver.l1' is not known" in output
