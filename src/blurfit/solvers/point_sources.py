"""The solver of `restore` for stars and beads, on a sky, a galaxy or any other extended light."""

from functools import partial

import numpy as np

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur
from blurfit.psf import fwhm
from blurfit.quantities import Positive
from blurfit.solvers.extended_light import deconvolve_above_floor, denoise_bands
from blurfit.solvers.fit import Fit
from blurfit.solvers.iteration import prepare_initial_image
from blurfit.solvers.smoothing import smooth_gaussian
from blurfit.solvers.source_separation import STEP_COUNT, separate_sources
from blurfit.solvers.traits import SolverTraits, declare_traits
from blurfit.solvers.variational import points

MIN_WIDTH = 1.5  # px
BEAM_WIDTH = 0.45  # in FWHMs; finer structure than this comes from errors in the PSF
HALO_CONCENTRATION = 0.2  # a source with this concentration is rendered half as a halo
FWHM_PER_SIGMA = 2.355

# `stars` bounds the effect of a wrong PSF, so hold-out scores PSFs and λ with a plain sparse fit.
_fit_points = partial(points, tol=0, max_iterations=40)


@declare_traits(SolverTraits(has_point_prior=True, predictor=_fit_points))
def stars(y: Image, kept: Mask, blur: Blur, *, lam: Positive) -> Fit:
    """Restore point sources on their local background, which is denoised and deconvolved too.

    Flux is conserved. Sources are rendered at 0.45 of the PSF's FWHM. The photon noise is estimated
    from y, and the iteration count is fixed, so that neighbouring tiles agree.

    Parameters
    ----------
    y : ndarray
        The observed image, linear in intensity.
    kept : ndarray of bool
        True at the pixels that are data.
    blur : Blur
        The operator K, with the kernel k.
    lam : float
        The least response of the matched filter Kᵀ that is a source, as in `points`. The noise sd
        σ sets a threshold of 4σ‖k‖ anyway. The noise term of the extended light's Wiener filter is
        scaled by √(½ + 5λ / σ‖k‖), so a larger λ also smooths more.

    Returns
    -------
    Fit
        The restored image and the iteration count of the sources' fit.

    Examples
    --------
    >>> from blurfit import Blur, psf
    >>> blur, x = Blur(psf.gaussian(2.0)), np.full((64, 64), 100.0)
    >>> x[32, 32] += 1e5
    >>> y = np.random.default_rng(0).poisson(blur(x))
    >>> restored = stars(y, np.ones(y.shape, bool), blur, lam=0.1).image
    >>> bool(restored.max() > 3 * y.max() and restored.min() > 95)
    True
    """
    y, kept = prepare_initial_image(y, kept, lam), np.asarray(kept, bool)
    width = max(fwhm(blur.kernel), MIN_WIDTH)
    sources, extended, noise_sd = separate_sources(y, kept, blur, width, float(lam))
    strength = np.sqrt(0.5 + float(5 * lam / np.linalg.norm(blur.kernel)) / noise_sd)
    denoised = denoise_bands(extended, kept, noise_sd, width, strength)
    background = deconvolve_above_floor(denoised, noise_sd, blur, width)
    return Fit(background + _render_sources(sources, width), STEP_COUNT)


def _render_sources(sources: Image, width: float) -> Image:
    """Return the sources under a narrow beam, or at the full `width` beside a far brighter one.

    There they fit the PSF's error, and a narrow beam would show them as a ring.
    """
    scales = max(width / 4, 0.6), 1.2 * width
    near, far = (scale**2 * smooth_gaussian(sources, scale).clip(0) for scale in scales)
    concentration = np.divide(near, far, out=np.ones_like(near), where=far > near)  # 1 if isolated
    halo = sources * (1 - concentration**2) / (1 + (concentration / HALO_CONCENTRATION) ** 2)
    sigma = width / FWHM_PER_SIGMA
    return smooth_gaussian(sources - halo, BEAM_WIDTH * sigma) + smooth_gaussian(halo, sigma)
