import subprocess
import sys

import pytest

from blurfit.config.binding import build_method
from blurfit.config.keys import SettingError, list_options
from blurfit.config.signatures import validate_arguments
from blurfit.config.studies import compose_study
from blurfit.pipeline.plan import plan_study
from blurfit.search.space import list_grid_points
from blurfit.selection import bind_voxel_size, extract_prefixed_parameters, split_space


def list_cases(*overrides):
    experiments = compose_study(*overrides).experiments.values()
    return [case for experiment in experiments for _, case in experiment.cases]


@pytest.mark.parametrize("group", ["psf", "noise", "solver", "criterion", "search"])
def test_every_option_builds(group):
    names = sorted(set(list_options(group, None)) - {"auto", "measured", "freeform"})
    cases = list_cases("study=custom", f"{group}={','.join(names)}")
    assert [getattr(case, group).option for case in cases] == names
    for method in map(build_method, cases):
        family = bind_voxel_size(method.psf, (0.2, 0.1, 0.1))
        fixed, ranges = split_space(method.space)
        parameters = extract_prefixed_parameters("psf", fixed | list_grid_points(ranges)[-1])
        assert family(**parameters).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("solver.tol=abc", "solver.tol"),
        ("solver.lamda=1", "did you mean solver.lam"),
        ("nosie.sd=1", "nosie.sd"),
        ("criterion=gvc", "did you mean gcv"),
        ("criterion.holdout_fraction=1.5", "criterion.holdout_fraction"),
        ("criterion.fill=zero", "criterion.fill"),
        ("psf.sigma=[-1,2]", "psf.sigma"),
        ("psf.size=18", "psf.size"),
        ("psf.sigma.low=99", "psf.sigma"),
        ("noise.sd=0,01", "write 0.01"),
        ("image=nowhere.png", "image"),
        ("name=../elsewhere", "name"),
        ("psf=measured", "psf.file"),
        ("replicate=range(300000)", "limit"),
        ("psf.sigma.points=9000000", "limit"),
    ],
)
def test_a_bad_setting_is_named_before_any_job(override, message):
    with pytest.raises(SettingError, match=message):
        plan_study(compose_study("study=custom", override))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("psf.sgima=2", "did you mean psf.sigma"),
        ("solver.lam=abc", "solver.lam: 'abc' should be a valid number"),
        ("psf.sigma=-1", "greater than 0"),
        ("borders=wrap", "'mirror' or 'crop'"),
    ],
)
def test_a_misspelt_setting_is_reported_before_snakemake_is_imported(override, message):
    arguments = [sys.executable, "-X", "importtime", "-m", "blurfit", "run", override]
    process = subprocess.run(arguments, capture_output=True, text=True)
    assert process.returncode == 2
    assert message in process.stderr
    assert "snakemake" not in process.stderr


def compose_yaml(directory, content):
    (directory / "study").mkdir(exist_ok=True)
    (directory / "study/mine.yaml").write_bytes(content.encode())
    return list_cases(f"config_dir={directory}", "study=mine")


def test_yaml_with_bom_crlf_and_nested_keys_is_equivalent(tmp_path):
    clean = compose_yaml(tmp_path, "set:\n  solver.lam: 0.001\nsweep:\n  noise.sd: [0.01, 0.02]\n")
    saved = "\ufeffset:\r\n  solver: {lam: 1e-3}\r\nsweep:\r\n  noise:\r\n    sd: [1e-2, .02]\r\n"
    assert compose_yaml(tmp_path, saved) == clean
    assert len(clean) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("set:\n  noise.sd: 0,01", "noise.sd.*point"),
        ("sweep:\n  noise.sd: [0,01, 0,02]", "noise.sd.*point"),
        ("sweeep:\n  noise.sd: [1]", "did you mean sweep"),
        ("sweep:\n  noise.sd: 0.1", "noise.sd must be a list"),
        ("set: [unclosed", "mine.yaml"),
        ("", "mine.yaml is empty"),
    ],
)
def test_a_bad_study_file_is_explained(content, message, tmp_path):
    with pytest.raises(SettingError, match=message):
        compose_yaml(tmp_path, content)


@pytest.mark.parametrize("header", ["", "from __future__ import annotations"])
@pytest.mark.parametrize("target", ["solve", "preset"])
def test_a_plug_in_may_name_types_that_only_a_checker_imports(
    header, target, tmp_path, monkeypatch
):
    name = f"hinted{len(header)}"
    (tmp_path / f"{name}.py").write_text(
        f"{header}\nfrom blurfit.quantities import Count\n"
        "def solve(y: Plane, kept, blur, *, steps: Count, mode: Mode) -> Plane: ...\n"
        "from functools import partial\npreset = partial(solve, steps=2)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    values = {"steps": 3, "mode": "fast"}
    assert validate_arguments("solver", f"{name}.{target}", values) == values
    with pytest.raises(SettingError, match="greater than 0"):
        validate_arguments("solver", f"{name}.{target}", values | {"steps": 0})
