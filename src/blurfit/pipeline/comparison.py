"""What differs between two runs of a study."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from blurfit.pipeline.stored_study import StoredStudy

# Processors with other vector units differ in float32's last digits, which iterations amplify.
RELATIVE_TOLERANCE = 1e-3
IGNORED_COLUMNS = r"seconds|^scene$|^config$"  # times, and what follows from the provenance
MAX_VALUE_LENGTH = 70


def compare_provenance(first: Any, second: Any, key: str = "") -> Iterator[str]:
    """Yield a line for each setting, input, plug-in or version that differs."""
    if isinstance(first, dict) and isinstance(second, dict):
        for name in dict.fromkeys([*first, *second]):
            if name != "source":  # its checksum stands for it
                path = f"{key}.{name}" if key else name
                yield from compare_provenance(first.get(name), second.get(name), path)
    elif first != second:
        yield f"{key}: {_format_value(first)} → {_format_value(second)}"


def compare_tables(first: StoredStudy, second: StoredStudy) -> Iterator[str]:
    """Yield a line for each table, group of rows or column that differs, times aside."""
    for name in dict.fromkeys([*first.tables, *second.tables]):
        if name not in first.tables or name not in second.tables:
            yield f"{name}: only in the {'first' if name in first.tables else 'second'}"
        else:
            lines = _compare_frames(first.tables[name], second.tables[name])
            yield from (f"{name}: {line}" for line in lines)


def _compare_frames(first: pd.DataFrame, second: pd.DataFrame) -> Iterator[str]:
    first, second = (
        _index_rows(t.drop(columns=t.filter(regex=IGNORED_COLUMNS))) for t in (first, second)
    )
    for label, own, other in ("first", first, second), ("second", second, first):
        if count := len(own.index.difference(other.index)):
            yield f"{count:,} rows only in the {label}"
        if names := [str(name) for name in own if name not in other]:
            yield f"columns only in the {label}: {', '.join(names)}"
    first, second = first.align(second, join="inner")
    for name in first:
        before, after = first[name], second[name]
        if count := int((is_changed := ~_match_values(before, after)).sum()):
            before, after = before[is_changed], after[is_changed]
            if before.dtype.kind in "iuf" and after.dtype.kind in "iuf":
                change = f"mean {before.mean():.4g} → {after.mean():.4g}"
                change += f", at most by {(after - before).abs().max():.3g}"
            else:
                change = f"such as {_format_value(before.iloc[0])} → {_format_value(after.iloc[0])}"
            yield f"{name} differs in {count:,} of {len(first):,} rows: {change}"


def _index_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table indexed by search, if it has one, and by position within that."""
    search = table["search_id"] if "search_id" in table else pd.Series("", table.index)
    return table.set_index([search.rename("key"), search.groupby(search).cumcount()])


def _match_values(first: pd.Series, second: pd.Series) -> np.ndarray:
    if first.dtype.kind in "iuf" and second.dtype.kind in "iuf":
        a, b = first.to_numpy(float, na_value=np.nan), second.to_numpy(float, na_value=np.nan)
        return np.isclose(a, b, RELATIVE_TOLERANCE, 0, equal_nan=True)
    if first.name == "pixels":
        pairs = zip(first, second, strict=True)
        return np.array([a.shape == b.shape and np.allclose(a, b, 0, 1e-2, True) for a, b in pairs])
    return np.asarray(first.astype(str).fillna("") == second.astype(str).fillna(""))


def _format_value(value: Any) -> str:
    text = "absent" if value is None else " ".join(str(value).split())
    return text if len(text) <= MAX_VALUE_LENGTH else f"{text[:MAX_VALUE_LENGTH]}…"
