import numpy as np

from blurfit import Blur, psf, solvers
from tests.support import compute_psnr, load_photograph


def test_sure_let_beats_the_best_wiener_filter():
    clean, blur = load_photograph(), Blur(psf.gaussian(2.0))
    y = blur(clean) + 0.01 * np.random.default_rng(0).standard_normal(clean.shape)
    linear = [solvers.wiener(y, y > -9, blur, lam=lam).image for lam in np.logspace(-3, -1, 9)]
    assert compute_psnr(solvers.sure_let(y, y > -9, blur).image, clean) > max(
        compute_psnr(x, clean) for x in linear
    )
