import numpy as np
import pytest

from blurfit.config.keys import list_options
from blurfit.config.studies import compose_study
from blurfit.pipeline.driver import Driver
from blurfit.pipeline.plan import plan_study
from blurfit.pipeline.session import Session


@pytest.mark.parametrize("study", list_options("study", None))
def test_every_study_plans(study, tmp_path):
    np.save(tmp_path / "a.npy", np.eye(64))
    (tmp_path / "manifest.csv").write_text("observed,truth\na.npy,a.npy\n")
    required = [f"dataset={tmp_path / 'manifest.csv'}"] * (study == "evaluation")
    assert plan_study(compose_study(f"study={study}", *required)).plan.renders


def test_a_short_dependency_has_priority_over_its_dependants():
    plan = plan_study(compose_study()).plan
    priority, jobs = Session(plan).critical_path_seconds, plan.jobs
    edges = [(job, dependency) for job in jobs for dependency in jobs[job].needs]
    assert any(jobs[dependency].seconds < jobs[job].seconds for job, dependency in edges)
    assert all(priority[dependency] > priority[job] for job, dependency in edges)


def test_the_paper_has_its_434_solves(tmp_path):
    study = compose_study(
        "experiment=width,images,holdout,holdout_width", f"results_dir={tmp_path}"
    )
    assert "about 434 solves" in Driver(study).describe_dry_run()
