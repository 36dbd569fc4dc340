"""Opening a finished study, from its directory or its archive. This runs none of its code."""

import zipfile
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import pandas as pd

from blurfit.io.storage import read_json, read_table
from blurfit.pipeline.layout import PROVENANCE_NAME


@dataclass(frozen=True)
class StoredStudy:
    """The results of a study.

    Attributes
    ----------
    provenance : dict
        The settings, method definitions, input checksums, plug-in source and versions.
    tables : dict of str to DataFrame
        Every table by name, such as `trials`, `estimates` and `paired_comparison`.
    figures : dict of str to Path
        Every figure's PNG by name.
    """

    provenance: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    figures: dict[str, Traversable]

    @property
    def trials(self) -> pd.DataFrame:
        """One row per candidate and mask."""
        return self.tables["trials"]

    @property
    def estimates(self) -> pd.DataFrame:
        """One row per search."""
        return self.tables["estimates"]

    def __repr__(self) -> str:
        name = self.provenance["study"]
        return f"<study {name}: tables {list(self.tables)}, figures {list(self.figures)}>"


def load_study(path: str | Path) -> StoredStudy:
    """Open a study's results.

    Parameters
    ----------
    path : str or Path
        The study's directory, such as ``results/paper``, or a file from ``blurfit archive``.

    Returns
    -------
    StoredStudy
        Its `trials`, `estimates`, other `tables`, `figures` and `provenance`.

    Examples
    --------
    >>> study = load_study("results/paper")  # doctest: +SKIP
    >>> study.estimates.groupby("method")["psnr"].mean()  # doctest: +SKIP
    """
    root = open_study(path)
    tables = {
        name: read_table(file) for name, file in _list_files(root / "tables", ".parquet").items()
    }
    return StoredStudy(
        read_json(root / PROVENANCE_NAME), tables, _list_files(root / "figures", ".png")
    )


def open_study(path: str | Path) -> Traversable:
    """Return the root of a study's directory or archive, or raise a ValueError."""
    path = Path(path).expanduser()
    root = zipfile.Path(path) if path.is_file() and zipfile.is_zipfile(path) else path
    if not (root / PROVENANCE_NAME).is_file():
        raise ValueError(
            f"{path} is not a study's directory or archive: it has no {PROVENANCE_NAME}"
        )
    return root


def _list_files(directory: Traversable, suffix: str) -> dict[str, Traversable]:
    files = sorted(directory.iterdir(), key=lambda file: file.name) if directory.is_dir() else []
    visible = (file for file in files if file.name.endswith(suffix) and file.name[0] != ".")
    return {file.name.removesuffix(suffix): file for file in visible}
