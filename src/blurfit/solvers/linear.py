"""The Wiener solver: the restoration whose residual SURE and GCV measure."""

import numpy as np
from scipy import fft, sparse

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur
from blurfit.operators.spectrum import get_dct_frequencies
from blurfit.quantities import NonNegative
from blurfit.solvers.fit import Fit
from blurfit.solvers.iteration import prepare_initial_image


def wiener(y: Image, kept: Mask, blur: Blur, *, lam: NonNegative, nu: float = 2.0) -> Fit:
    """Minimise ‖M(Kx − y)‖² + λ Σ |ω|^ν x̂(ω)², with x̂ the cosine transform of x.

    That is one division when every pixel is kept and the kernel is symmetric in each axis.
    Otherwise the division preconditions conjugate gradients.

    Parameters
    ----------
    y : ndarray
        The observed image; its hidden pixels are the initial estimate.
    kept : ndarray of bool
        The mask M, true at the pixels that are data.
    blur : Blur
        The operator K.
    lam : float
        The regularisation parameter λ.
    nu : float
        The regulariser's exponent ν.

    Returns
    -------
    Fit
        The restored image and the iteration count.

    References
    ----------
    .. [1] F. Xue, L. Xue and J. Liu, "A family of risk estimators as criteria for PSF estimation:
       from SURE to GCV".

    Examples
    --------
    >>> from blurfit import Blur, psf
    >>> blur, x = Blur(psf.gaussian(1.5)), np.pad(np.ones((12, 12)), 10)
    >>> fit = wiener(blur(x), np.ones(x.shape, bool), blur, lam=1e-4)
    >>> bool(np.std(fit.image - x) < np.std(blur(x) - x))
    True
    """
    y = prepare_initial_image(y, kept, lam)
    rows, columns = map(get_dct_frequencies, y.shape)
    penalty = (lam * np.hypot.outer(rows, columns) ** nu).astype(np.float32)
    if blur.is_symmetric and kept.all():
        response = blur.compute_frequency_response(rows, columns).real.astype(np.float32)
        return Fit(_filter_dct(y, response / (response**2 + penalty + np.float32(1e-20))))
    power_response = (
        sum(np.abs(blur.compute_frequency_response(sign * rows, columns)) ** 2 for sign in (1, -1))
        / 2
    )
    inverse = (1 / (power_response + penalty + 1e-9)).astype(np.float32)
    curvature = blur.build_data_gradient(np.zeros_like(y), kept)
    iterates: list[None] = []
    x, _ = sparse.linalg.cg(
        sparse.linalg.LinearOperator(
            (y.size, y.size),
            lambda x: curvature(x) + _filter_dct(x.reshape(y.shape), penalty),
            dtype=np.float32,
        ),
        blur.adjoint(y * kept).ravel(),
        y.ravel(),
        M=sparse.linalg.LinearOperator(
            (y.size, y.size), lambda x: _filter_dct(x.reshape(y.shape), inverse), dtype=np.float32
        ),
        rtol=1e-6,
        maxiter=300,
        callback=lambda _: iterates.append(None),
    )
    return Fit(x.reshape(y.shape), len(iterates))


def _filter_dct(x: Image, gain: Image) -> Image:
    return np.asarray(fft.idctn(fft.dctn(x) * gain))
