"""What the rows of a study say: their random draws, labels and failures."""

import numpy as np
import pytest

from blurfit import Blur, psf

SETTINGS = "set: {image: images, psf: truth, solver: logged, solver.lam: 0.002}\n"
TABLE = "tables: {count: drawing.count}\n"


def run_study(project, text, *overrides, status=0):
    project.write_files({"study/mine.yaml": SETTINGS + text + TABLE})
    project.count_solves(*overrides, status=status)
    return project.read_table("estimates")


def read_noise_fields(project):
    rows = project.read_table("images").set_index(["search_id", "panel"])["pixels"]
    return np.array([rows[key, "observed"] - rows[key, "blurred"] for key in rows.index.unique(0)])


def test_images_and_replicates_have_independent_noise_which_methods_share(project):
    run_study(project, "sweep: {replicate: [0, 1], criterion.masks: [1, 2]}\n", "keep_images=true")
    correlations = np.corrcoef(read_noise_fields(project))
    np.testing.assert_allclose(correlations, np.kron(np.eye(4), np.ones((2, 2))), atol=0.06)


def test_shared_draws_are_those_of_the_published_notebooks(project):
    estimates = run_study(
        project, "sweep: {replicate: [0, 1]}\n", "keep_images=true", "draws=shared"
    )
    expected = 0.01 * np.random.default_rng(0).standard_normal(64 * 64)
    np.testing.assert_allclose(read_noise_fields(project), np.tile(expected, (4, 1)), atol=1e-6)
    assert estimates["score"].nunique() == 4  # the masks differ


def test_a_replicate_redraws_a_searchs_own_proposals(project):
    sweep = "sweep: {replicate: [0, 1], criterion.masks: [1, 2]}\n"
    settings = "solver.lam={low:0.001,high:0.01}", "search=bayesian", "search.max_evaluations=2"
    run_study(project, sweep, *settings, "image=images/c.png")
    first = project.read_table("trials").drop_duplicates("search_id")
    assert list(first.groupby("replicate")["solver_lam"].nunique()) == [1, 1]
    assert first["solver_lam"].nunique() == 2


@pytest.mark.parametrize("name", ["scene", "blur", "psnr", "noise_sd"])
def test_a_group_may_have_the_name_of_a_column(name, project):
    groups = f"  {name}: {{a: {{noise.sd: 0.002}}, b: {{noise.sd: 0.1}}}}\n"
    estimates = run_study(project, f"sweep:\n{groups}  criterion: [oracle, holdout]\n")
    assert set(estimates[f"{name}_label"]) == {"a", "b"}
    assert set(estimates["noise_sd"]) == {0.002, 0.1}
    np.testing.assert_allclose(estimates["db_lost"], 0, atol=1e-9)
    assert set(estimates["true_width"]) == {2}


def test_labels_describe_what_was_computed(project):
    text = (
        "experiments:\n  groups:\n    sweep:\n"
        "      source: {a: {image: coins}, b: {image: coins}, c: {image: images/c.png}}\n"
        "  flags: {sweep: {refit: [true, false]}, tables: {other: drawing.count}}\n"
    )
    project.write_files(
        {"study/mine.yaml": SETTINGS + text.replace("    sweep", f"    {TABLE}    sweep")}
    )
    project.count_solves("size=100")
    estimates = project.read_table("estimates")
    groups = estimates.query("experiment == 'groups'")[["source", "image", "size"]]
    assert groups.to_numpy().tolist() == [
        ["a", "coins", 100],
        ["b", "coins", 100],
        ["c", "c.png", 64],
    ]
    assert estimates["refit"].dtype == "boolean"
    assert estimates["refit"].sum() == 2


def test_a_noise_function_may_overwrite_its_input(project):
    code = "def add(x, rng, *, sd):\n    x += sd * rng.standard_normal(x.shape)\n    return x"
    project.write_files({"in_place.py": code, "noise/in_place.yaml": "_target_: in_place.add"})
    run_study(project, "sweep: {noise: [gaussian, in_place]}\n")
    risks = project.read_table("trials").groupby("image")["predictive_risk"]
    assert list(risks.nunique()) == [1, 1]


def test_a_search_with_no_result_is_a_row_and_only_all_of_them_are_an_error(project):
    (project.directory / "nan").touch()
    estimates = run_study(project, "sweep: {solver.lam: [0.002, 0.004]}\n")
    assert list(estimates["error"].notna()) == [False, True, False, True]
    assert list(estimates["psnr"].isna()) == [False, True, False, True]
    run_study(project, "", "solver.lam=0.004", status=1)


def test_the_general_figures_and_summary_count_failures(project):
    (project.directory / "nan").touch()
    sweep = "sweep: {solver.lam: [0.004, [0.001, 0.002, 0.004]], noise.sd: [0.01, 0.02]}"
    project.write_files({"study/mine.yaml": SETTINGS + sweep})
    project.count_solves("keep_images=true")
    summary = project.read_table("mine_summary")
    assert (summary["failures"].sum(), summary["failed_trials"].sum()) == (4, 8)


def test_colour_is_kept_on_request(project):
    run_study(project, "", "image=astronaut", "size=40", "colour=true", "keep_images=true")
    rows = project.read_table("images").set_index("panel")
    clean, blurred = (rows["pixels"][name].reshape(40, 40, 3) for name in ("clean", "blurred"))
    np.testing.assert_allclose(blurred[..., 2], Blur(psf.gaussian(2.0))(clean[..., 2]), atol=1e-5)
    assert set(rows["channels"]) == {3}
    restored = rows["pixels"]["restored"].reshape(clean.shape)
    assert restored.mean(axis=(0, 1)) == pytest.approx(clean.mean(axis=(0, 1)), abs=0.002)


def test_a_design_finds_the_factor_that_matters(project):
    design = (
        "design:\n  samples: 32\n  metrics: [input_psnr]\n  factors:\n"
        "    noise.sd: {low: 0.01, high: 0.3, log: true}\n    criterion.masks: {low: 1, high: 2}\n"
    )
    estimates = run_study(project, design, "image=images/c.png", "criterion.fill=zeros")
    assert list(estimates["design_point"]) == list(range(32 * 4))
    assert estimates["criterion_masks"].value_counts(normalize=True)[2] == pytest.approx(
        0.5, abs=0.1
    )
    indices = project.read_table("sensitivity_indices").set_index("factor")["total_order"]
    assert dict(indices) == pytest.approx({"noise.sd": 1, "criterion.masks": 0}, abs=0.15)
    assert (project.results / "figures/mine_indices.pdf").exists()


def test_a_baseline_covers_every_experiment_that_has_it(project):
    methods = "sweep: {method: {soft: {solver.lam: 0.01}, light: {solver.lam: 0.002}}}"
    text = f"experiments:\n  a: {{{methods}}}\n  b: {{{methods}, set: {{noise.sd: 0.02}}}}\n"
    text = text.replace("a: {", "a: {tables: {a: drawing.count}, ").replace(
        "b: {", "b: {tables: {b: drawing.count}, "
    )
    project.write_files({"study/mine.yaml": SETTINGS + text})
    project.count_solves("baseline=soft", "metrics=[nrmse]")
    table = project.read_table("paired_comparison").set_index(["experiment", "metric"])
    estimates = project.read_table("estimates").query("experiment == 'b'")
    means = estimates.groupby("method")["psnr"].mean()
    assert table["mean_difference"]["b", "psnr"] == pytest.approx(means["light"] - means["soft"])
    assert table["win_rate"]["a", "nrmse"] == table["win_rate"]["a", "psnr"] == 1
