import numpy as np
import pytest
from skimage.restoration import inpaint_biharmonic

from blurfit.operators import inpainting


@pytest.mark.parametrize("hidden", [0.2, 0.9])
def test_biharmonic_fill_matches_scikit_image(hidden, rng):
    y, kept = rng.random((70, 66)), rng.random((70, 66)) > hidden
    np.testing.assert_allclose(
        inpainting.inpaint_biharmonic(y, kept), inpaint_biharmonic(y, ~kept), atol=3e-3
    )
