"""Writing rows as a table that `read_table` opens, without pandas, which is slow to import."""

import json
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from blurfit.io.storage import build_table_attributes, write_bytes


def write_rows(path: Path, rows: list[dict[str, Any]], required_column: str) -> None:
    """Write a column for each key. With no rows, the table has only `required_column`."""
    names = dict.fromkeys(name for row in rows for name in row) or [required_column]
    columns = [_build_column([row.get(name) for row in rows]) for name in names]
    metadata = {"PANDAS_ATTRS": json.dumps(build_table_attributes())}  # where pandas keeps `attrs`
    sink = pa.BufferOutputStream()  # pyarrow refuses non-UTF-8 paths
    parquet.write_table(pa.Table.from_arrays(columns, list(names), metadata=metadata), sink)
    write_bytes(path, sink.getvalue().to_pybytes())


def _build_column(values: list[Any]) -> pa.Array:
    """Return `pa.array(values)`, from buffers if possible, since that function imports pandas."""
    types = {type(value) for value in values if value is not None}
    if types & {bool, np.bool_} or not all(issubclass(t, Real) for t in types):
        if types != {str}:
            return pa.array(values)
        encoded = [(value or "").encode(errors="replace") for value in values]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        data_type, buffers = pa.string(), [offsets, b"".join(encoded)]
    else:
        is_integral = types and all(issubclass(t, Integral) for t in types)
        numbers = np.array([0 if v is None else v for v in values], "i8" if is_integral else "f8")
        data_type, buffers = pa.from_numpy_dtype(numbers.dtype), [numbers]
    validity = np.packbits(np.array([v is not None for v in values], bool), bitorder="little")
    return pa.Array.from_buffers(data_type, len(values), [*map(pa.py_buffer, [validity, *buffers])])
