"""Results that released versions stored still open."""

from pathlib import Path

import pandas as pd
import pytest

from blurfit import Recipe, psf, read_table
from tests.support import compute_psnr, load_photograph, simulate_observation

RELEASED = Path(__file__).parents[1] / "released"


def test_a_newer_format_is_refused(tmp_path):
    table = pd.DataFrame({"score": [1.0]})
    table.attrs["format_version"] = 99
    table.to_parquet(tmp_path / "t.parquet")
    with pytest.raises(ValueError, match="format version 99"):
        read_table(tmp_path / "t.parquet")


@pytest.mark.parametrize(("name", "shape"), [("format1", (24, 19)), ("format2", (22, 21))])
def test_a_released_result_opens_and_applies(name, shape):
    assert read_table(RELEASED / name / "trials.parquet").shape == shape
    y, clean = simulate_observation(load_photograph("astronaut", 112), psf.gaussian(1.3))
    restored = Recipe.load(RELEASED / name / "result.json").apply(y)
    assert compute_psnr(restored, clean) > compute_psnr(y, clean) + 2


def test_a_released_study_opens():
    tables = {
        path.stem: read_table(path) for path in RELEASED.glob("format2/study/tables/*.parquet")
    }
    lengths = {name: len(table) for name, table in tables.items()}
    assert lengths == {"trials": 4, "estimates": 2, "custom_summary": 2}
    assert {table.attrs["format_version"] for table in tables.values()} == {2}
