"""The render job: call figure and table functions on the stored tables, and write their files."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd

from blurfit.analysis import formats
from blurfit.config.definition import Definition
from blurfit.io.storage import read_json, write_atomically, write_bytes, write_table
from blurfit.pipeline.jobs.context import JobContext, JobResult
from blurfit.pipeline.provenance import read_definitions
from blurfit.pipeline.results import Results
from blurfit.pipeline.specs import Product, RenderSpec


def run_job(spec: RenderSpec, context: JobContext) -> JobResult:
    layout, files = context.layout, []
    definitions = read_definitions(read_json(layout.provenance))
    for product in spec.products:
        context.set_activity(f"while making {product.name}")
        paths = layout.locate_product(product.kind, product.name)
        results = [
            Results(layout, name, definition.axes, definition.options)
            for name, definition in definitions.items()
            if _is_covered(product, name, definition)
        ]
        if product.kind == "figures":
            _write_figure(product, results[0], paths)
        else:
            _write_table(product, results, paths)
        files += paths
    return JobResult(files)


def _is_covered(product: Product, experiment: str, definition: Definition) -> bool:
    if product.option:
        return bool(getattr(definition.options, product.option))
    return experiment == product.experiment


def _write_figure(product: Product, results: Results, paths: list[Path]) -> None:
    """Write the PDF and the PNG, a LaTeX float, and the caption as text."""
    from blurfit.plots.style import use_style  # slow to import, and tables do not need it

    pdf, png, *text_paths = paths
    with use_style(results.options.figure_width):
        figure = resolve_name(product.target)(results)
        for path, metadata in (pdf, {"CreationDate": None}), (png, {}):
            with write_atomically(path) as partial:
                figure.savefig(partial, metadata=metadata)
            figure.set_layout_engine("none")  # it is laid out now, and that is half the time
    environment = "figure*" if results.options.figure_width == "page" else "figure"
    content = rf"\includegraphics{{figures/{pdf.name}}}"
    latex = formats.format_latex_float(environment, content, product.caption, f"fig:{product.name}")
    _write_texts(text_paths, [latex, product.caption + "\n"])


def _write_table(product: Product, results: list[Results], paths: list[Path]) -> None:
    """Write Parquet, CSV, Markdown, a LaTeX `tabular`, and a LaTeX float with the caption."""
    parquet, *text_paths = paths
    tables = {own.experiment: resolve_name(product.target)(own) for own in results}
    table, *others = tables.values()
    if others:
        table = pd.concat(tables, names=["experiment"]).reset_index(0).reset_index(drop=True)
    tabular = formats.format_latex(table)
    latex = formats.format_latex_float("table*", tabular, product.caption, f"tab:{product.name}")
    texts = [formats.format_csv(table), formats.format_markdown(table), tabular, latex]
    write_table(parquet, table)
    _write_texts(text_paths, texts)


def _write_texts(paths: Sequence[Path], texts: Sequence[str]) -> None:
    for path, text in zip(paths, texts, strict=True):
        write_bytes(path, text.encode())
