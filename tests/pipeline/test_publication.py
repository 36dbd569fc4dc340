"""From a study to a compiled PDF."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from blurfit import read_table
from tests.support import compile_latex, run_blurfit, run_pdflatex

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.latex
def test_the_tutorial_ends_in_a_pdf(tmp_path):
    shutil.copytree(DOCS / "example", tmp_path / "example")
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL)
    (_, *arguments), *latex_commands = map(shlex.split, "".join(blocks).splitlines())
    run_blurfit(tmp_path, *arguments)
    for _, source in latex_commands:
        text = " ".join(run_pdflatex(tmp_path, source).split())

    tables = tmp_path / "results/tutorial/tables"
    paired = read_table(tables / "paired_comparison.parquet").query("metric == 'psnr'")
    assert paired["method"].tolist() == ["lucy", "smooth_tv"]
    assert paired["image_count"].tolist() == [6, 6]
    assert paired["mean_difference"].iloc[1] > 0.3
    assert f"{paired['mean_difference'].iloc[1]:.2f} ±" in text
    total = read_table(tables / "sensitivity_indices.parquet").set_index("factor")["total_order"]
    assert total.idxmin() == "criterion.holdout_fraction"
    assert "Table 2 compares the solvers, and Figure 1 shows" in text
    assert "Total order" in text


@pytest.mark.latex
def test_every_figure_and_table_of_the_smoke_study_compiles(tmp_path):
    run_blurfit(tmp_path, "run", "study=smoke")
    study = tmp_path / "results/smoke"
    floats = sorted([*study.glob("figures/*.tex"), *study.glob("tables/*.float.tex")])
    inputs = "".join(rf"\input{{{path.relative_to(tmp_path)}}}\clearpage" for path in floats)
    text = compile_latex(tmp_path, r"\graphicspath{{results/smoke/}}" + inputs)
    assert f"Figure {len(list(study.glob('figures/*.pdf')))}:" in text
    assert f"Table {len(list(study.glob('tables/*.csv')))}:" in text
