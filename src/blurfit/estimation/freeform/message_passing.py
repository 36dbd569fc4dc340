"""The kernel at one scale, by approximate message passing.

Maximising over the sharp image x favours "no blur" (Levin, Weiss, Durand and Freeman, 2009,
"Understanding and evaluating blind deconvolution algorithms"), so x is integrated out. As in
Rangan, Schniter and Fletcher (2019, "Vector approximate message passing"), its sparse prior is
replaced by a Gaussian whose mean gradient r comes from a denoiser. Each iteration

1. takes a Newton step on the kernel's marginal likelihood under that Gaussian;
2. computes the posterior mean x, which has a fraction a of the prior variance v left;
3. denoises q = (D x − a r) / (1 − a), whose error variance is v a / (1 − a), to give the next r;
4. replaces hidden pixels, and the margin that makes the grid periodic, with those of k * x.

The noise variance includes an allowance for model error. Its sd starts at the root mean square
gradient, so that only strong edges count, and falls geometrically.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from blurfit.arrays import Image, Mask
from blurfit.estimation.freeform.edge_denoiser import denoise_gradients
from blurfit.estimation.freeform.fourier import Shape, transform_window
from blurfit.estimation.freeform.kernel_update import update_kernel
from blurfit.estimation.freeform.likelihood import GaussianModel

WARM_UP_ITERATIONS = 3  # with the kernel fixed
PENALTY_EXPONENT = 0.25  # ½ for independent errors, but those of a scene are correlated
DAMPING = 0.8  # of r
INPAINTING_MOMENTUM = 0.7
MIN_VARIANCE = 1e-9  # of v; it collapses where the noise and r explain the whole image
PADDING_FRACTION = 0.7  # of the kernel's size


class Schedule(NamedTuple):
    """The settings that differ between the coarse and the fine stage."""

    iteration_count: int
    model_error: float  # the final allowance, as a fraction of the root mean square gradient
    neighbour_weight: float  # c of the denoiser
    sparsity: float  # λ of the kernel's prior, times the pixel count to PENALTY_EXPONENT


def fit_kernel(y: Image, kept: Mask, kernel: Image, noise_sd: float, schedule: Schedule) -> Image:
    """Return the kernel after `schedule`, in the same window as the initial `kernel`."""
    observed, known = _extend_periodically(y, kept, kernel.shape)
    shape, pixel_count = observed.shape, int(kept.sum())
    pixel_weights, hidden = known / np.float32(max(pixel_count, 1)), 1 - known
    contrast = math.sqrt(np.vdot((_compute_gradients(observed) ** 2).mean(axis=0), pixel_weights))
    if not contrast or not np.ptp(y[kept]):
        return kernel
    # In these units, white noise with the variance of the gradients has unit power.
    observed = (observed - observed.mean()) / (contrast * math.sqrt(pixel_count))
    model, response = GaussianModel(shape), transform_window(kernel, shape)
    predicted = previous = fft.irfft2(fft.rfft2(observed) * np.abs(response) ** 2, shape)
    observed *= known
    penalty = schedule.sparsity / pixel_count**PENALTY_EXPONENT
    edges = np.zeros((2, *shape), np.float32)
    for iteration in range(-WARM_UP_ITERATIONS, schedule.iteration_count):
        allowance = schedule.model_error ** (max(iteration, 0) / schedule.iteration_count)
        noise = (noise_sd / contrast) ** 2 + allowance**2
        extrapolated = predicted + INPAINTING_MOMENTUM * (predicted - previous)
        spectrum = fft.rfft2(observed + hidden * extrapolated)
        mean = fft.rfft2(_apply_gradient_adjoint(edges)) * model.integrator
        mean[0, 0] = spectrum[0, 0]
        derivatives = model.score_kernel(
            (spectrum, mean, response), noise, by_sector=iteration >= 0
        )
        if model.gradient_variance < MIN_VARIANCE:
            break
        if iteration >= 0:
            kernel = update_kernel(kernel, *derivatives, shape, penalty)
            response = transform_window(kernel, shape)
        if iteration == schedule.iteration_count - 1:
            break
        posterior, remaining = model.compute_posterior((spectrum, mean, response), noise)
        previous, predicted = predicted, fft.irfft2(response * posterior, shape)
        remaining /= 2  # a gradient field has no curl, which fixes half of its components
        odds = remaining / (1 - remaining)
        extrinsic = _compute_gradients(fft.irfft2(posterior * (1 + odds), shape))
        extrinsic -= odds * edges
        error_variance = odds * model.gradient_variance / pixel_count
        update = denoise_gradients(
            extrinsic, error_variance, schedule.neighbour_weight, pixel_weights
        )
        edges += DAMPING * (update - edges)
    return kernel


def _extend_periodically(y: Image, kept: Mask, kernel_shape: Shape) -> tuple[Image, Image]:
    """Return y with a hidden margin that joins its opposite borders, and its mask as 0 and 1."""
    for axis, kernel_size in enumerate(kernel_shape):
        size = y.shape[axis]
        margin = fft.next_fast_len(size + int(PADDING_FRACTION * kernel_size) + 2, real=True) - size
        ramp = np.linspace(y.take(-1, axis), y.take(0, axis), margin + 2, axis=axis)
        y = np.concatenate([y, np.delete(ramp, [0, -1], axis)], axis, dtype=np.float32)
    known = np.zeros_like(y)
    known[: kept.shape[0], : kept.shape[1]] = kept
    return y, known


def _compute_gradients(image: Image) -> Image:
    """Return D x: the periodic forward differences along both axes, stacked."""
    gradients = np.empty((2, *image.shape), np.float32)
    for source, out in ((image, gradients[0]), (image.T, gradients[1].T)):
        np.subtract(source[1:], source[:-1], out=out[:-1])
        out[-1] = source[0] - source[-1]
    return gradients


def _apply_gradient_adjoint(gradients: Image) -> Image:
    """Return Dᵀ g."""
    image = -gradients[0] - gradients[1]
    for source, out in ((gradients[0], image), (gradients[1].T, image.T)):
        out[1:] += source[:-1]
        out[0] += source[-1]
    return np.asarray(image)
