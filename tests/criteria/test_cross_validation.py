from functools import partial

import numpy as np
import pytest
from scipy import ndimage

from blurfit import Blur, criteria, psf

BLUR = Blur(psf.gaussian(1.2))


@pytest.mark.parametrize("guard", [0, 1])
@pytest.mark.parametrize("fill", ["biharmonic", "nearest", "zeros"])
def test_hidden_values_never_reach_the_solver(fill, guard, rng):
    observed = []

    def record_call(y, kept, blur):
        observed.append((y.copy(), kept.copy()))
        return y

    y, criterion = rng.random((40, 70)), partial(criteria.holdout, fill=fill, guard=guard)
    (first,) = criterion(y, y > -1, record_call)(BLUR)
    hidden = ~observed[0][1]
    (second,) = criterion(np.where(hidden, 99, y), y > -1, record_call)(BLUR)
    np.testing.assert_array_equal(observed[0][0], observed[1][0])
    assert second.value > 1000 * first.value
    assert hidden.mean() == pytest.approx(0.2, abs=0.05)
    assert hidden[ndimage.maximum_filter(first.scored, 2 * guard + 1)].all()
