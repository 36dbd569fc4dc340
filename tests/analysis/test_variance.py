import itertools

import pandas as pd
import pytest

from blurfit.analysis.variance import decompose_variance

ROWS = pd.DataFrame(itertools.product([-1, 1], repeat=4), columns=["a", "b", "c", "replicate"])
ROWS["y"] = ROWS.eval("3 * a + 2 * b * c + a * b * c + replicate")


def test_fractions_are_those_of_the_orthogonal_terms():
    fractions = decompose_variance(ROWS, ["a", "b", "c"], "y").set_index("term")[
        "variance_fraction"
    ]
    expected = {"a": 9, "b × c": 4, "higher orders": 1, "replicates": 1}
    assert (15 * fractions).to_dict() == pytest.approx(dict.fromkeys(fractions.index, 0) | expected)


def test_fractions_sum_to_one_with_missing_cells():
    table = decompose_variance(ROWS.iloc[3:], ["a", "b", "c"], "y")
    assert table["variance_fraction"].sum() == pytest.approx(1)
