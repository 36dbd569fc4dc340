"""Writing results whole or not at all, and the version of their format."""

import io
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 3  # each only adds to the one before
NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "scikit-image", "pillow")
OTHER_LIBRARIES = ("pandas", "pyarrow", "hydra-core", "snakemake", "optuna", "salib", "matplotlib")


@cache
def get_library_versions() -> dict[str, str]:
    names = ("blurfit", *NUMERICAL_LIBRARIES, *OTHER_LIBRARIES)
    return {name: version(name) for name in names}


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write, which becomes `path` only once it is complete and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with write_atomically(path) as partial:
        partial.write_bytes(content)


def write_json(path: Path, content: dict[str, Any], indent: int | None = None) -> None:
    write_bytes(path, encode_json(content, indent))


def encode_json(content: dict[str, Any], indent: int | None = None) -> bytes:
    content = {"format_version": FORMAT_VERSION, **content}
    return json.dumps(content, indent=indent, default=_convert_scalar).encode()


def _convert_scalar(value: Any) -> Any:
    """Return a NumPy scalar as Python's."""
    if not hasattr(value, "item"):
        raise TypeError(f"a stored value must be a number or text; got {value!r}")
    return value.item()


def read_json(path: Traversable) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_bytes())
    _check_version(path, content)
    return content


def build_table_attributes() -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, "versions": get_library_versions()}


def write_table(path: Path, table: pd.DataFrame, **provenance: Any) -> None:
    table.attrs = build_table_attributes() | provenance
    with write_atomically(path) as partial:
        partial.write_bytes(table.to_parquet(index=False))  # pyarrow refuses non-UTF-8 paths


def read_table(path: str | Path | Traversable) -> pd.DataFrame:
    """Return a stored table, with its format version and library versions in `attrs`."""
    import pandas as pd  # slow to import, and workers do not need it

    table = pd.read_parquet(path if isinstance(path, str | Path) else io.BytesIO(path.read_bytes()))
    _check_version(path, table.attrs)
    return table


def _check_version(path: object, content: Any) -> None:
    found = content.get("format_version") if isinstance(content, dict) else None
    if found not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{path} has format version {found}; this blurfit reads 1 to {FORMAT_VERSION}"
        )
