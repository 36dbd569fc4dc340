"""The Gaussian model of one iteration, in which frequencies are independent.

With capitals for spectra, the sharp image is X ~ N(R, V), and so the observed one is

    Y ~ N(K R, S),    S = |K|² V + σ²,    with the residual E = Y − K R.

V = v(angle) / |D|^(2p) is the spectrum of what the edges R leave unexplained. It is fitted to E
by sector, so that a scene's dominant directions carry less weight.

The kernel minimises Σ |E|² / S with S held fixed. The rest of the likelihood, which matches the
power spectrum alone, is left out: it attributes the scene's own spectrum to the kernel.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from blurfit.arrays import Image
from blurfit.estimation.freeform.fourier import HalfSpectrum, Shape, compute_gradient_power
from blurfit.operators._numba import compile_kernel

SPECTRAL_EXPONENT = 1.15  # p
SECTOR_COUNT = 16
SECTOR_PRIOR_COUNT = 100  # frequencies' worth of evidence that a sector's variance is unchanged


class GaussianModel:
    """Holds V for a periodic grid. Its results are overwritten by the next call."""

    def __init__(self, shape: Shape) -> None:
        gradient_power = compute_gradient_power(shape)
        gradient_power[0, 0] = np.inf
        self.integrator = 1 / gradient_power  # (DᵀD)⁻¹
        self.gradient_variance = 1.0  # v, without its dependence on the angle
        self._variance = (self.integrator**SPECTRAL_EXPONENT).ravel()
        frequencies = fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1])
        angles = np.arctan2(*frequencies, dtype=np.float32).ravel()
        sectors = np.rint(angles * (SECTOR_COUNT / np.pi)).astype(np.int8) % SECTOR_COUNT
        self._sectors = sectors.astype(np.uint8)
        self._gradient, self._posterior = np.zeros((2, *gradient_power.shape), np.complex64)
        self._curvature = np.zeros_like(gradient_power)
        self._misfit, self._information = np.zeros((2, gradient_power.size), np.float32)

    def score_kernel(
        self, spectra: tuple[HalfSpectrum, ...], noise: float, *, by_sector: bool
    ) -> tuple[HalfSpectrum, Image]:
        """Return the gradient and curvature in K for `spectra` = (Y, R, K), and refit V."""
        gradient, curvature = self._gradient, self._curvature
        outputs = gradient.ravel(), curvature.ravel(), self._misfit, self._information
        observed, mean, response = map(np.ravel, spectra)
        _score_frequencies(observed, mean, response, self._variance, np.float32(noise), *outputs)
        gradient[0, 0], curvature[0, 0] = 0, curvature[0, 1]  # the kernel's sum is fixed
        # Both sums vanish where the image is all noise, and V then stays as it is.
        ratio = float((self._misfit.sum() + 1) / (self._information.sum() + 1))
        self._variance *= ratio
        self.gradient_variance *= ratio
        if by_sector:
            sums = np.full((2, SECTOR_COUNT), SECTOR_PRIOR_COUNT, np.float32)
            _rescale_sectors(
                self._misfit / ratio, self._information, self._sectors, sums, self._variance
            )
        return gradient, curvature

    def compute_posterior(
        self, spectra: tuple[HalfSpectrum, ...], noise: float
    ) -> tuple[HalfSpectrum, float]:
        """Return the mean R + V K̄ E / S, and the fraction of the prior variance that remains."""
        observed, mean, response = map(np.ravel, spectra)
        remaining = _update_frequencies(
            observed, mean, response, self._variance, np.float32(noise), self._posterior.ravel()
        )
        return self._posterior, remaining


@compile_kernel
def _score_frequencies(
    observed: HalfSpectrum,
    mean: HalfSpectrum,
    response: HalfSpectrum,
    variance: Image,
    noise: np.float32,
    gradient: HalfSpectrum,
    curvature: Image,
    misfit: Image,
    information: Image,
) -> None:
    """Write −R̄ E / S, the Fisher information of K, and the terms of a scoring step on log V."""
    for i in range(len(observed)):
        k, r = response[i], mean[i]
        residual = observed[i] - k * r
        power = k.real * k.real + k.imag * k.imag
        precision = np.float32(1) / (power * variance[i] + noise)
        gain = variance[i] * precision
        product = r.conjugate() * residual
        gradient[i] = complex(-product.real * precision, -product.imag * precision)
        curvature[i] = (r.real * r.real + r.imag * r.imag) * precision + power * gain * gain
        information[i] = power * gain * power * gain
        squared_residual = residual.real * residual.real + residual.imag * residual.imag
        misfit[i] = information[i] * squared_residual * precision


@compile_kernel
def _rescale_sectors(
    misfit: Image, information: Image, sectors: NDArray[np.uint8], sums: Image, variance: Image
) -> None:
    for i in range(len(sectors)):
        sums[0, sectors[i]] += misfit[i]
        sums[1, sectors[i]] += information[i]
    for sector in range(sums.shape[1]):
        sums[0, sector] /= sums[1, sector]
    for i in range(len(sectors)):
        variance[i] *= sums[0, sectors[i]]


@compile_kernel
def _update_frequencies(
    observed: HalfSpectrum,
    mean: HalfSpectrum,
    response: HalfSpectrum,
    variance: Image,
    noise: np.float32,
    posterior: HalfSpectrum,
) -> float:
    """Write the posterior mean, and return the mean of σ² / S."""
    total = np.float32(0)
    for i in range(len(observed)):
        k, r = response[i], mean[i]
        precision = np.float32(1) / ((k.real * k.real + k.imag * k.imag) * variance[i] + noise)
        step, gain = k.conjugate() * (observed[i] - k * r), variance[i] * precision
        posterior[i] = complex(r.real + gain * step.real, r.imag + gain * step.imag)
        total += precision
    return float(total * noise / len(observed))
