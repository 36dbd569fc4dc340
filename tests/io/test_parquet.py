import numpy as np
import pandas as pd
import pytest

from blurfit import read_table
from blurfit.io.parquet import write_rows
from blurfit.io.storage import FORMAT_VERSION

ROWS = [
    {"stage": "flou é", "mask": np.int64(3), "score": np.inf, "width": 2, "is_last": False},
    {"mask": 2**60, "score": np.float32(0.5), "width": 2.5, "is_last": True, "sizes": [0.5, 1]},
    *({"stage": "", "mask": i, "score": np.nan, "is_last": True, "count": i} for i in range(9)),
]


@pytest.mark.parametrize("rows", [ROWS, []])
def test_rows_are_read_as_pandas_would_hold_them(rows, tmp_path):
    write_rows(tmp_path / "a.parquet", rows, "score")
    table = read_table(tmp_path / "a.parquet")
    expected = pd.DataFrame(rows or {"score": pd.Series(dtype=float)})
    pd.testing.assert_frame_equal(table.fillna({"sizes": 0}), expected.fillna({"sizes": 0}))
    assert table.attrs["format_version"] == FORMAT_VERSION
    assert table.attrs["versions"]["numpy"] == np.__version__
