import numpy as np

from blurfit import Blur, psf, solvers
from tests.support import compute_psnr, load_photograph


def test_plug_and_play_beats_the_best_wiener_filter_with_hidden_pixels(rng):
    clean, blur = load_photograph(size=96), Blur(psf.gaussian(2.0))
    kept = rng.random(clean.shape) < 0.8
    y = np.where(kept, rng.normal(blur(clean), 0.01), 0.5)
    linear = [solvers.wiener(y, kept, blur, lam=lam).image for lam in np.logspace(-3, -1, 5)]
    restored = solvers.plug_and_play(y, kept, blur, lam=1e-5).image
    assert compute_psnr(restored, clean) > max(compute_psnr(x, clean) for x in linear) + 0.5
