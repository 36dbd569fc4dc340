"""A table as CSV, Markdown or LaTeX. In each, a user's text stays text.

A table's `attrs` can hold these options:

    best         {column: "max" or "min"}: the best value is bold; known metrics need no entry
    best_within  the columns whose rows compete with each other; by default, all rows do
    math         if true, text between dollar signs is LaTeX mathematics
    latex_omits  the columns to leave out of the LaTeX table, so that it fits a page
"""

import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blurfit.analysis.columns import describe_column, get_label

GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
MATH_SYMBOLS = {char: unicodedata.name(char).split()[-1].replace("MD", "MBD") for char in GREEK}
MATH_SYMBOLS = {
    c: "\\" + (n.lower() if c.islower() else n.title()) for c, n in MATH_SYMBOLS.items()
}
MATH_SYMBOLS |= {"−": "-", "±": r"\pm", "×": r"\times", "≤": r"\le", "≥": r"\ge", "∞": r"\infty"}
TEXT_COMMANDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum"}
TEXT_COMMANDS |= {"<": "less", ">": "greater", "|": "bar"}
LATEX_ESCAPES = str.maketrans(
    {char: rf"\ensuremath{{{command}}}" for char, command in MATH_SYMBOLS.items()}
    | {char: rf"\text{name}{{}}" for char, name in TEXT_COMMANDS.items()}
    | {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[*`"}
)
IN_METRIC_UNITS = ("mean_difference", "mu_star", "sigma")  # their unit is in the column `metric`


class _Column(NamedTuple):
    header: str
    cells: pd.Series  # of text
    is_numeric: bool
    is_best: pd.Series


def format_csv(table: pd.DataFrame) -> str:
    """Return every column at full precision, with text that looks like a formula quoted."""

    def escape_formula(value: Any) -> Any:
        is_formula = isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
        return f"'{value}" if is_formula else value

    quoted = table.map(escape_formula).rename(columns=escape_formula)
    return str(quoted.to_csv(index=False, lineterminator="\n"))


def format_markdown(table: pd.DataFrame) -> str:
    """Return a pipe table with units, mean ± interval and the best values in bold."""
    escape = _build_escaper(
        table, lambda text: re.sub(r"([\\`*\[\]<>|$&~]|\b_|_\b)", r"\\\1", text)
    )
    columns = _format_columns(table)
    cells = [c.cells if c.is_numeric else c.cells.map(escape) for c in columns]
    cells = [
        text.mask(c.is_best, "**" + text + "**") for text, c in zip(cells, columns, strict=True)
    ]
    rules = ["--:" if column.is_numeric else ":--" for column in columns]
    rows = [[escape(column.header) for column in columns], rules, *zip(*cells, strict=True)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def format_latex(table: pd.DataFrame) -> str:
    """Return a booktabs `tabular` with units, mean ± interval and the best values in bold."""
    escape = _build_escaper(table, escape_latex)
    columns = _format_columns(table, table.attrs.get("latex_omits", ()))
    cells = [
        list(map(_format_latex_number, c.cells, c.is_best, strict=True))
        if c.is_numeric
        else c.cells.map(escape)
        for c in columns
    ]
    rows = [[escape(column.header) for column in columns], *zip(*cells, strict=True)]
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    alignment = "".join("r" if column.is_numeric else "l" for column in columns) or "l"
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def format_latex_float(environment: str, content: str, caption: str, label: str) -> str:
    """Return a `figure` or `table` float. Content that is wider than the line is scaled to fit."""
    body = (
        rf"\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{{content.strip()}}}"
    )
    parts = [body, rf"\caption{{{escape_latex(caption)}}}\label{{{label}}}"]
    ordered = [parts[1], r"\medskip", body] if environment.startswith("table") else parts
    lines = [rf"\begin{{{environment}}}", r"\centering\small", *ordered, rf"\end{{{environment}}}"]
    return "\n".join(lines) + "\n"


def escape_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", unicodedata.normalize("NFC", text).translate(LATEX_ESCAPES))


def _build_escaper(table: pd.DataFrame, escape: Callable[[str], str]) -> Callable[[str], str]:
    """Return `escape` for one line, skipping `$...$` if the table asks for mathematics."""

    def escape_line(text: str) -> str:
        line = " ".join(text.split())
        parts = re.split(r"(\$[^$]+\$)", line) if table.attrs.get("math") else [line]
        return "".join(part if index % 2 else escape(part) for index, part in enumerate(parts))

    return escape_line


def _format_latex_number(text: str, is_best: bool) -> str:
    text = re.sub(r"e([+-]\d+)", lambda match: rf"\times10^{{{int(match[1])}}}", text)
    text = text.replace("±", r"\pm").replace("inf", r"\infty").replace(" [", r"\ [")
    return text and (rf"$\mathbf{{{text}}}$" if is_best else f"${text}$")


def _format_columns(table: pd.DataFrame, omitted: Any = ()) -> list[_Column]:
    """Return the columns as text, with each interval merged into the column of its value."""
    table = table.reset_index(drop=True).rename(columns=str)
    prefixes = {name: "" if name == "mean_difference" else f"{name}_" for name in table}
    ends = {name: [f"{prefix}ci_low", f"{prefix}ci_high"] for name, prefix in prefixes.items()}
    ends = {name: pair for name, pair in ends.items() if set(pair) <= set(table)}
    merged = {end for pair in ends.values() for end in pair}
    columns = []
    for name in (name for name in table if name not in merged and name not in omitted):
        values, is_numeric = table[name], table[name].dtype.kind in "iuf"
        if not is_numeric:
            cells = values.map(get_label if name in ("metric", "factor") else str, "ignore")
        elif name in IN_METRIC_UNITS and "metric" in table:
            cells = pd.Series("", table.index)
            for metric, rows in table.groupby("metric"):
                cells[rows.index] = _format_numbers(rows[[name, *ends.get(name, ())]], metric)
        else:
            cells = pd.Series(_format_numbers(table[[name, *ends.get(name, ())]], name))
        is_best = _find_best(table, name) if is_numeric else pd.Series(False, table.index)
        text = cells.astype(object).fillna("").astype(str)
        columns.append(_Column(get_label(name), text, is_numeric, is_best))
    return columns


def _format_numbers(numbers: pd.DataFrame, quantity: str) -> list[str]:
    """Return the first column with one precision, and the interval in the other two, if any."""
    array = numbers.to_numpy(float, na_value=np.nan)
    if quantity.startswith("p_value"):
        return ["" if np.isnan(p) else "<0.001" if p < 1e-3 else f"{p:.3f}" for p in array[:, 0]]
    decimals = describe_column(quantity).decimals
    style = _choose_number_format(array) if decimals is None else f"z.{decimals}f"
    bounded = array[np.isfinite(array).all(axis=1)]
    is_symmetric = np.allclose(bounded[:, 0], bounded.mean(axis=1), rtol=1e-9, atol=1e-12)

    def format_cell(value: float, low: float = math.nan, high: float = math.nan) -> str:
        if math.isnan(value) or math.isnan(high - low):
            return "" if math.isnan(value) else f"{value:{style}}"
        if is_symmetric:
            return f"{value:{style}} ± {high - value:{style}}"
        return f"{value:{style}} [{low:{style}}, {high:{style}}]"

    return [format_cell(*row) for row in array.tolist()]


def _choose_number_format(array: np.ndarray) -> str:
    """Return a format with two digits of the typical interval, or else four of the typical value.

    Values that are exact with fewer digits, such as settings, get no more.
    """
    array = np.where(np.isfinite(array), array, np.nan)
    values, half_widths = (
        np.abs(a[np.isfinite(a) & (a != 0)]) for a in (array[:, 0], np.ptp(array, axis=1) / 2)
    )
    if half_widths.size:
        decimals = 1 - math.floor(math.log10(np.median(half_widths)))
        return f"z.{max(decimals, 0)}f" if decimals <= 6 else "z.3e"
    exponent = math.floor(math.log10(np.median(values))) if values.size else 0
    exact = (
        n for n in range(max(4 - exponent, 1)) if np.allclose(values.round(n), values, 1e-9, 0)
    )
    return f"z.{next(exact, max(3 - exponent, 0))}f" if -3 <= exponent < 9 else "z.3e"


def _find_best(table: pd.DataFrame, name: str) -> pd.Series:
    """Return where a column is best among its competitors. An oracle does not compete."""
    default = {1: "max", -1: "min"}.get(describe_column(name).direction)
    if not (best := table.attrs.get("best", {}).get(name, default)):
        return pd.Series(False, table.index)
    labels = table.filter(["method", "criterion"]).astype(str)
    is_oracle = labels.map(lambda label: str(label).startswith("oracle")).any(axis=1)
    values = table[name].astype(float).mask(is_oracle)
    keys = [table[key] for key in table.attrs.get("best_within", ())] or np.zeros(len(table))
    groups = values.groupby(keys, dropna=False)
    return (values == groups.transform(best)) & (groups.transform("nunique") > 1)
