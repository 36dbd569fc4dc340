"""Multi-Wiener SURE-LET deconvolution (Xue, Luisier and Blu, 2013)."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur
from blurfit.operators.spectrum import estimate_noise_sd
from blurfit.quantities import Positive
from blurfit.solvers.fit import Fit
from blurfit.solvers.iteration import prepare_initial_image

GREY_LEVELS = 255  # the published constants assume this scale
WIENER_LAMBDAS = (1e-4, 1e-3, 1e-2)
THRESHOLDS = (4, 9)
LEVELS = 3


def sure_let(
    y: Image, kept: Mask, blur: Blur, *, noise_sd: Positive | None = None, periodic: bool = False
) -> Fit:
    """Combine 57 thresholded Wiener restorations with the coefficients that minimise SURE.

    Parameters
    ----------
    y : ndarray
        The observed image, on a 0-1 scale. The method has no mask, so hidden pixels count as data.
    kept : ndarray of bool
        Used only to crop a hidden margin.
    blur : Blur
        The operator K.
    noise_sd : float, optional
        The noise's standard deviation; by default, estimated from y.
    periodic : bool
        Whether y has periodic borders. If not, it is extended until it does.

    Returns
    -------
    Fit
        The restored image and the iteration count.

    References
    ----------
    .. [1] F. Xue, F. Luisier and T. Blu, "Multi-Wiener SURE-LET deconvolution", IEEE Transactions
       on Image Processing 22(5), 2013.

    Examples
    --------
    >>> from blurfit import Blur, psf
    >>> blur, x = Blur(psf.gaussian(1.5)), np.pad(np.ones((12, 12)), 10)
    >>> fit = sure_let(blur(x), np.ones(x.shape, bool), blur)
    >>> bool(np.std(fit.image - x) < np.std(blur(x) - x))
    True
    """
    y = prepare_initial_image(y, kept, 0)
    if not (kept[[0, -1]].any(axis=1).all() and kept[:, [0, -1]].any(axis=0).all()):
        # A hidden margin would count as data too, and its initial values are not blurred.
        (top, bottom), (left, right) = (np.flatnonzero(kept.any(axis=a))[[0, -1]] for a in (1, 0))
        inside = np.s_[top : bottom + 1, left : right + 1]
        fit = sure_let(y[inside], kept[inside], blur, noise_sd=noise_sd, periodic=periodic)
        y[inside] = fit.image
        return Fit(y)
    sd = max(GREY_LEVELS * (estimate_noise_sd(y) if noise_sd is None else noise_sd), 1e-2)
    frame = GREY_LEVELS * (y if periodic else _pad_periodic(_pad_periodic(y, blur).T, blur).T)
    shape = frame.shape
    rows, columns = 2 * np.pi * fft.fftfreq(shape[0]), 2 * np.pi * fft.rfftfreq(shape[1])
    # The real FFT holds half of the frequencies; this weighs them as the whole.
    counts = np.where((columns == 0) | np.isclose(columns, np.pi), 1, 2) / frame.size
    response, observed = blur.compute_frequency_response(rows, columns), fft.rfft2(frame)
    ramps = [np.abs(w) / np.pi * n / (n - 1) for w, n in zip((rows, columns), shape, strict=True)]
    roughness = np.add.outer(*(t * (2 - t) for t in ramps)) ** 2

    def build_wiener_filter(weight: float) -> np.ndarray:
        gain = response.conj() / (np.abs(response) ** 2 + weight * sd**2 * roughness)
        return np.asarray(gain, np.complex64)

    reference = build_wiener_filter(1e-5)
    spectra, divergences = [], []
    for gain in map(build_wiener_filter, WIENER_LAMBDAS):
        restored, overlap = gain * observed, (gain * reference.conj()).real * counts
        for band, scale, is_detail in _iter_haar_bands(rows, columns):
            energy = band.real**2 + band.imag**2
            leverage = scale * float(np.vdot(overlap, energy))
            if not is_detail:
                spectra.append(scale * energy * restored)
                divergences.append(frame.size * leverage)
                continue
            detail = fft.irfft2(band * restored, shape)
            detail_sd = sd * float(np.vdot(np.abs(gain) ** 2 * counts, energy)) ** 0.5
            for threshold in THRESHOLDS:
                a = np.minimum(np.square(np.square(detail / (threshold * detail_sd))), 50)
                decay = np.exp(-a)
                spectra.append(scale * band.conj() * fft.rfft2(detail * (1 - decay)))
                divergences.append(float(np.sum(1 + (4 * a - 1) * decay)) * leverage)

    gram = _compute_gram_matrix([*spectra, reference * observed], counts) / frame.size
    targets = gram[:-1, -1] - sd**2 * np.array(divergences) / frame.size
    weights = np.linalg.solve(gram[:-1, :-1] + 0.05 * np.eye(len(spectra)), targets)
    combined = sum(float(a) * spectrum for a, spectrum in zip(weights, spectra, strict=True))
    return Fit(fft.irfft2(combined, shape)[: y.shape[0], : y.shape[1]] / GREY_LEVELS)


def _iter_haar_bands(rows: Image, columns: Image) -> Iterator[tuple[np.ndarray, float, bool]]:
    """Yield undecimated Haar filters, their synthesis scale and whether they are detail bands."""
    row_low, column_low = np.ones(rows.size), np.ones(columns.size)
    for level in range(1, LEVELS + 1):
        (row_low, row_high), (column_low, column_high) = (
            [low * (1 + sign * np.exp(1j * w * 2 ** (level - 1))) / 2**0.5 for sign in (1, -1)]
            for low, w in ((row_low, rows), (column_low, columns))
        )
        for pair in (row_low, column_high), (row_high, column_low), (row_high, column_high):
            yield np.outer(*(factor.astype(np.complex64) for factor in pair)), 4.0**-level, True
    yield np.outer(row_low, column_low).astype(np.complex64), 4.0**-LEVELS, False


def _compute_gram_matrix(spectra: list[np.ndarray], counts: Image) -> Image:
    """Return the inner products by Parseval's theorem, in float64: they are ill-conditioned."""
    gram = np.zeros((len(spectra), len(spectra)))
    for row in range(len(spectra[0])):
        block = (np.array([spectrum[row] for spectrum in spectra]) * np.sqrt(counts)).view(float)
        gram += block @ block.T
    return gram


def _pad_periodic(y: Image, blur: Blur) -> Image:
    """Return y with rows that fade from the mirror image of its bottom into that of its top."""
    extra = fft.next_fast_len(len(y) + 2 * max(blur.radii) + 16, real=True) - len(y)
    mirrored = np.pad(y, [(extra, extra), (0, 0)], "symmetric")
    phase = np.linspace(0, np.pi / 2, extra, dtype=np.float32)[:, None]
    fade = np.sin(phase) ** 2
    return np.vstack([y, (1 - fade) * mirrored[-extra:] + fade * mirrored[:extra]])
