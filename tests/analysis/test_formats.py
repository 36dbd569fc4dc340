import numpy as np
import pandas as pd
import pytest

from blurfit.analysis import formats
from tests.support import compile_latex

SPECIAL_TEXT = [r"50% of a_b & $c$ #1 {x} \input{y} ~^", "[a] <b> | *c*", "σ ± λ² − Ω café a--b"]


@pytest.fixture
def summary():
    table = pd.DataFrame({"noise_sd": [0.005] * 3 + [0.02] * 3, "method": ["oracle", "a", "b"] * 2})
    table["psnr"] = [31, 30.126, 29.5, 27, 25, 26]
    table["psnr_ci_low"], table["psnr_ci_high"] = table["psnr"] - 0.25, table["psnr"] + 0.25
    table["seconds"] = [0.1, 2, 1, 0.1, 2, np.nan]
    table.attrs["best_within"] = ["noise_sd"]
    return table


def test_latex_has_units_intervals_fixed_digits_and_the_best_in_bold(summary):
    assert formats.format_latex(summary).splitlines()[1:7] == [
        r"\toprule",
        r"Noise sd & Method & PSNR (dB) & Time (s) \\",
        r"\midrule",
        r"$0.005$ & oracle & $31.00 \pm 0.25$ & $0.10$ \\",
        r"$0.005$ & a & $\mathbf{30.13 \pm 0.25}$ & $2.00$ \\",
        r"$0.005$ & b & $29.50 \pm 0.25$ & $\mathbf{1.00}$ \\",
    ]


def test_markdown_marks_the_best_of_each_group(summary):
    assert formats.format_markdown(summary).endswith("| 0.020 | b | **26.00 ± 0.25** |  |\n")


def test_maths_is_text_unless_the_table_asks_for_it():
    table = pd.DataFrame({r"$\ell_1$ norm": [2e-7, 1e-7], "name": ["$x^2$ & y", "z"]})
    assert r"\$x\textasciicircum{}2\$ \& y" in formats.format_latex(table)
    table.attrs = {"math": True, "best": {r"$\ell_1$ norm": "min"}}
    latex = formats.format_latex(table)
    assert r"$\ell_1$ norm & Name" in latex
    assert r"$x^2$ \& y" in latex
    assert r"$\mathbf{1.000\times10^{-7}}$ & z" in latex


def test_text_is_not_a_spreadsheet_formula_or_markup():
    table = pd.DataFrame({"=a": ["=1+1", "<b>|"], "b": [-1.5, 2]})
    assert formats.format_csv(table) == "'=a,b\n'=1+1,-1.5\n<b>|,2.0\n"
    assert r"| \<b\>\| | 2.0 |" in formats.format_markdown(table)


@pytest.mark.latex
def test_special_characters_compile_and_stay_text(tmp_path, summary):
    names = pd.DataFrame({"image": SPECIAL_TEXT, "a%": [np.inf, 1e-9, -2], "p_value": [1e-9, 1, 0]})
    floats = [
        formats.format_latex_float("table", formats.format_latex(table), SPECIAL_TEXT[0], label)
        for label, table in {
            "a": names,
            "b": summary,
            "c": summary[:0],
            "d": pd.DataFrame(),
        }.items()
    ]
    text = compile_latex(tmp_path, "".join(floats))
    for expected in (
        "50% of a",
        "& $c$ #1 {x} \\input{y}",
        "[a] <b> | *c*",
        "a--b",
        "30.13 ± 0.25",
    ):
        assert expected in text
