"""What a figure or table function is given: one experiment's part of the stored tables."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from blurfit.analysis.columns import REPETITION_AXES
from blurfit.analysis.metrics import add_derived_metrics
from blurfit.analysis.sensitivity import compute_sensitivity_indices
from blurfit.arrays import Image
from blurfit.config.columns import get_column_name
from blurfit.config.definition import Options
from blurfit.pipeline.layout import Layout


@dataclass
class Results:
    layout: Layout
    experiment: str
    axes: list[str]  # the columns of the settings that it sweeps
    options: Options = field(default_factory=Options)

    @cached_property
    def trials(self) -> pd.DataFrame:
        return self._read_own_rows("trials").dropna(axis=1, how="all")

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return self._read_own_rows("estimates").dropna(axis=1, how="all")

    @cached_property
    def images(self) -> dict[str, Image]:
        """The planes of the experiment's first search."""
        return self.read_images(self.list_image_searches()[0])

    @cached_property
    def sensitivity_indices(self) -> pd.DataFrame:
        """The indices of the design, for each combination of the other swept settings."""
        design, rows = self.options.design, add_derived_metrics(self.estimates)
        if design is None:
            raise ValueError(f"the experiment {self.experiment!r} has no design")
        factors = {get_column_name(name): name for name in design.factors}
        by = [a for a in self.axes if a not in (*REPETITION_AXES, *factors, "design_point")]
        rows = rows.reindex(columns=list(dict.fromkeys([*rows, *design.metrics])))
        tables = [
            compute_sensitivity_indices(own, design.method, list(factors), design.metrics).assign(
                **dict(zip(by, settings, strict=True))
            )
            for settings, own in (
                rows.groupby(by, sort=False, dropna=False) if by else [((), rows)]
            )
        ]
        return pd.concat(tables, ignore_index=True).replace({"factor": factors})

    def table(self, name: str) -> pd.DataFrame:
        """A whole table, with every experiment's rows."""
        return pd.read_parquet(self.layout.locate_table(name))

    def list_image_searches(self) -> list[str]:
        """Return the `search_id` of each search that kept its images."""
        return list(self._read_own_rows("images", columns=["search_id"])["search_id"].unique())

    def read_images(self, search_id: str) -> dict[str, Image]:
        """Return one search's `observed`, `restored` and other planes, with any channels last."""
        planes = {}
        for row in self._read_own_rows("images", ("search_id", "==", search_id)).to_dict("records"):
            plane = np.reshape(row["pixels"], (-1, row["width"], row.get("channels", 1)))
            planes[row["panel"]] = plane[..., 0] if plane.shape[-1] == 1 else plane
        return planes

    def _read_own_rows(self, name: str, *filters: Any, columns: Any = None) -> pd.DataFrame:
        own = [("experiment", "==", self.experiment), *filters]
        return pd.read_parquet(self.layout.locate_table(name), columns=columns, filters=own)
