"""The default figures and tables, on tables with the gaps that real studies have."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from blurfit.analysis.formats import format_latex
from blurfit.pipeline import tables
from blurfit.pipeline.layout import Layout
from blurfit.pipeline.results import Results
from blurfit.plots import general, sensitivity, trials

AXES = {"image": ["a", "$b_"], "noise_sd": [0.01, 0.1], "method": ["x", "y"]}
FIGURES = [
    general.plot_sensitivity,
    general.plot_restorations,
    sensitivity.plot_interactions,
    trials.plot_risk_curves,
    trials.plot_convergence,
]


def write_study(rng, failed_query=None, dropped=()):
    """Write the tables of a small sweep to the working directory, and return its `Results`."""
    estimates = pd.DataFrame(itertools.product(*AXES.values()), columns=list(AXES))
    estimates = estimates.assign(experiment="e", replicate=0, search_id=estimates.index.map(str))
    estimates["config"] = json.dumps(dict.fromkeys(["psf", "solver", "criterion", "replicate"]))
    estimates["scene"] = estimates["image"] + estimates["noise_sd"].astype(str)
    candidates = estimates.merge(pd.DataFrame({"solver_lam": [0.1, 1, 10]}), "cross")
    candidates["score"] = rng.random(len(candidates))
    images = estimates.merge(pd.DataFrame({"panel": ["clean", "observed", "restored"]}), "cross")
    images = images.assign(width=5, channels=3, pixels=list(rng.random((len(images), 60))))
    outcomes = ["score", "solver_lam", "psnr", "input_psnr", "width"]
    estimates[outcomes] = rng.random((len(estimates), len(outcomes)))
    if failed_query:
        estimates.loc[estimates.eval(failed_query), [*outcomes, "error"]] = [np.nan] * 5 + ["NaN"]
        candidates.loc[candidates.eval(failed_query), "score"] = np.nan
        images = images[~images.eval(failed_query)]
    layout = Layout(Path("study"))
    layout.locate_table("trials").parent.mkdir(parents=True)
    for name, table in {"estimates": estimates, "trials": candidates, "images": images}.items():
        table.drop(columns=list(dropped), errors="ignore").to_parquet(layout.locate_table(name))
    return Results(layout, "e", list(AXES))


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("failed_query", "dropped", "failures"),
    [("method == 'x'", (), 4), ("replicate == 0", (), 8), (None, ("psnr", "input_psnr"), 0)],
    ids=["one method fails", "every search fails", "no ground truth"],
)
def test_default_products_tolerate_missing_results(failed_query, dropped, failures, rng):
    results = write_study(rng, failed_query, dropped)
    for plot in FIGURES:
        plot(results).draw_without_rendering()
    assert r"\bottomrule" in format_latex(tables.tabulate_variance(results))
    summary = tables.summarise_sweep(results)
    assert summary["failures"].sum() == failures
    assert ("Failures" in format_latex(summary)) == bool(failures)


def test_restoration_grid_has_a_row_per_scene_and_keeps_colour(rng):
    results = write_study(rng)
    panels = general.plot_restorations(results).axes
    assert len(panels) == 4 * 4
    titles = [panel.get_title().split("\n")[0] for panel in panels[:4]]
    assert titles == ["a", "Observed", "x", "y"]
    expected = results.read_images("1")["restored"]
    assert expected.shape == (4, 5, 3)
    np.testing.assert_array_equal(panels[3].images[0].get_array(), expected)


def test_convergence_is_measured_against_the_best_method_on_the_same_problem(rng):
    results = write_study(rng)
    results.trials["score"] = np.where(results.trials["method"] == "x", 1.0, 1.5)
    (panel,) = trials.plot_convergence(results).axes
    assert {line.get_label(): line.get_ydata()[-1] for line in panel.lines} == {"x": 0, "y": 50}
