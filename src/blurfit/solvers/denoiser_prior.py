"""Plug-and-play deconvolution: a denoiser stands in for the penalty's proximal operator."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur
from blurfit.quantities import Count, Positive
from blurfit.solvers.fit import Fit
from blurfit.solvers.iteration import prepare_initial_image

DENOISER_SD_RANGE = (0.1, 0.02)  # of the first and last iterations, on a 0-1 scale
CG_ITERATIONS = 15


def _denoise_non_local_means(image: Image, sd: float) -> Image:
    from skimage.restoration import denoise_nl_means  # slow to import

    return np.asarray(denoise_nl_means(image, patch_size=5, patch_distance=4, h=sd))


def plug_and_play(
    y: Image,
    kept: Mask,
    blur: Blur,
    *,
    lam: Positive,
    iterations: Count = 8,
    denoiser: Callable[[Image, float], Image] = _denoise_non_local_means,
) -> Fit:
    """Alternate a least-squares step with a denoiser, by half-quadratic splitting.

    For a noise level s that falls geometrically from 0.1 to 0.02::

        x = argmin ‖M(Kx − y)‖² + (λ/s²) ‖x − z‖²
        z = denoiser(x, s)

    Parameters
    ----------
    y : ndarray
        The observed image, on a 0-1 scale; its hidden pixels are the initial estimate.
    kept : ndarray of bool
        The mask M, true at the pixels that are data.
    blur : Blur
        The operator K.
    lam : float
        The regularisation parameter λ.
    iterations : int
        The number of calls to the denoiser.
    denoiser : callable
        ``(image, sd) -> image``; by default, scikit-image's non-local means.

    Returns
    -------
    Fit
        The restored image and the iteration count.

    Examples
    --------
    >>> from blurfit import Blur, psf
    >>> blur, x = Blur(psf.gaussian(1.5)), np.pad(np.ones((12, 12)), 10)
    >>> fit = plug_and_play(blur(x), np.ones(x.shape, bool), blur, lam=1e-5)
    >>> bool(np.std(fit.image - x) < np.std(blur(x) - x))
    True
    """
    z = prepare_initial_image(y, kept, lam)
    apply_normal_matrix = blur.build_data_gradient(np.zeros_like(z), kept)
    back_projection = blur.adjoint(z * kept)
    for sd in np.geomspace(*DENOISER_SD_RANGE, iterations).tolist():
        coupling = lam / sd**2
        operator = sparse.linalg.LinearOperator(
            (z.size, z.size),
            lambda x, coupling=coupling: apply_normal_matrix(x).ravel() + coupling * x,
            dtype=np.float32,
        )
        x, _ = sparse.linalg.cg(
            operator, (back_projection + coupling * z).ravel(), z.ravel(), maxiter=CG_ITERATIONS
        )
        z = np.asarray(denoiser(x.reshape(z.shape), sd), np.float32)
    return Fit(z, iterations)
