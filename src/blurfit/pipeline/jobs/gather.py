"""The gather job: every solve job's rows, in the plan's order, as Parquet tables."""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blurfit.analysis.metrics import compute_regret, get_column
from blurfit.io.storage import read_json, read_table, write_json, write_table
from blurfit.pipeline import provenance
from blurfit.pipeline.jobs.context import JobContext, JobResult
from blurfit.pipeline.layout import Layout
from blurfit.pipeline.receipts import read_receipt
from blurfit.pipeline.specs import GatherSpec
from blurfit.pipeline.store import read_stored_file
from blurfit.psf import WIDTHS

# Present in every study, and empty where they do not apply.
LEADING_COLUMNS = {
    "trials": "experiment image method replicate holdout_fraction score standard_error "
    "predictive_risk image_mse iterations seconds error",
    "estimates": "experiment image method replicate holdout_fraction noise_sd score at_edge error",
    "images": "",
}
DERIVED_COLUMNS = ["width", "true_width", "width_error", "db_lost", "regret"]


def run_job(spec: GatherSpec, context: JobContext) -> JobResult:
    context.set_activity("while gathering the tables")
    layout, description = context.layout, spec.provenance
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in LEADING_COLUMNS}
    for job in spec.solve_jobs:
        results = read_json(layout.locate_output(job))["results"]
        if images := [row for result in results for row in _iter_image_rows(result, layout)]:
            parts["images"].append(pd.DataFrame(images))
        trials = [r["columns"] | row for r in results for row in r["trials"]]
        parts["trials"].append(pd.DataFrame(trials))
        parts["estimates"].append(pd.DataFrame([r["columns"] | r["estimate"] for r in results]))
    receipts = (read_receipt(layout, job) for job in spec.solve_jobs)
    imports = {name for receipt in receipts if receipt for name in receipt.imports}
    description = provenance.complete_description(description, imports)
    if spec.skipped_experiments:
        description = provenance.merge_stored(description, layout, spec.skipped_experiments)
        for name, frames in parts.items():
            frames += _read_kept_rows(layout.locate_table(name), spec.skipped_experiments)
    tables = {n: _concatenate_frames(parts[n], n) for n in parts if parts[n] or n != "images"}
    axes = {name: d.axes for name, d in provenance.read_definitions(description).items()}
    tables["estimates"] = _compare_with_truth(tables["estimates"], axes)
    for name, job in spec.simulation_jobs.items():
        tables[name] = pd.DataFrame(read_json(layout.locate_output(job))["rows"])
    if "images" not in tables:
        layout.locate_table("images").unlink(missing_ok=True)
    for name, table in tables.items():
        attributes = {key: description[key] for key in ("study", "overrides")}
        write_table(layout.locate_table(name), table, **attributes)
    copies = [layout.provenance, layout.reported_provenance]
    for path in copies:
        write_json(path, description, indent=2)
    return JobResult([*map(layout.locate_table, tables), *copies])


def _iter_image_rows(result: dict[str, Any], layout: Layout) -> Iterator[dict[str, Any]]:
    if name := result["estimate"].pop("images", None):
        problem, _, file = name.partition("/")
        if not problem.isalnum() or not (content := read_stored_file(layout.store / problem, file)):
            raise FileNotFoundError(f"{layout.store / name} is missing or damaged")
        for panel, plane in np.load(io.BytesIO(content)).items():
            shape = {"width": plane.shape[1], "channels": np.atleast_3d(plane).shape[2]}
            yield result["columns"] | shape | {"panel": panel, "pixels": plane.ravel()}


def _read_kept_rows(path: Path, experiments: list[str]) -> list[pd.DataFrame]:
    """Return other experiments' rows. If the table is damaged, a whole run brings them back."""
    with suppress(OSError, ValueError):
        table = read_table(path)
        table.attrs = {}
        if len(rows := table[table["experiment"].isin(experiments)]):
            return [rows.dropna(axis=1, how="all")]
    return []


def _concatenate_frames(frames: list[pd.DataFrame], name: str) -> pd.DataFrame:
    table, first = (
        pd.concat(frames or [pd.DataFrame()], ignore_index=True),
        LEADING_COLUMNS[name].split(),
    )
    table = table.reindex(columns=[*first, *sorted(set(table.columns) - set(first))])
    for column in table.columns[table.dtypes.eq(object)].drop("pixels", errors="ignore"):
        if pd.api.types.infer_dtype(values := table[column].infer_objects()) == "boolean":
            values = values.astype("boolean" if values.hasnans else bool)
        elif values.dtype == object:  # Parquet needs one type per column
            values = values.map(str, na_action="ignore").astype("str")
        table[column] = values
    for column in table.filter(regex="^(psf|solver|blur|noise)_file$"):
        table[column] = table[column].map(provenance.strip_directories, na_action="ignore")
    return table.astype({"error": "str"}) if "error" in table else table


def _compare_with_truth(estimates: pd.DataFrame, axes: dict[str, list[str]]) -> pd.DataFrame:
    """Add the estimate of the family's width, its relative error, and the losses to oracles."""
    columns = {name: pd.Series(np.nan, estimates.index) for name in ("width", "true_width")}
    is_same_family = get_column(estimates, "blur") == get_column(estimates, "psf_family")
    for name in WIDTHS:
        estimate, truth = (
            pd.to_numeric(get_column(estimates, f"{key}_{name}"), "coerce")
            for key in ("psf", "blur")
        )
        columns["width"] = columns["width"].fillna(estimate)
        columns["true_width"] = columns["true_width"].fillna(truth.where(is_same_family))
    columns["width_error"] = columns["width"] / columns["true_width"] - 1
    oracles = estimates[get_column(estimates, "criterion") == "oracle"]
    if "psnr" in estimates and len(oracles):
        named = oracles[oracles["method"] == "oracle"]  # the reference, if there are several
        best = [rows.groupby("scene")["psnr"].max() for rows in (named, oracles)]
        columns["db_lost"] = (
            estimates["scene"].map(best[0].combine_first(best[1])) - estimates["psnr"]
        )
    if (regret := compute_regret(estimates, axes)).notna().any():
        columns["regret"] = regret
    return estimates.drop(columns=DERIVED_COLUMNS, errors="ignore").assign(**columns)
